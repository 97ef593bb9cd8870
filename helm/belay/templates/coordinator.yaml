{{- $postgresql := .Values.catalog.postgresql }}
{{- $replicas := int .Values.coordinator.replicas | default (empty $postgresql.url | ternary 1 2) }}
{{- if and (gt $replicas 1) (not $postgresql.url) }}
{{- fail "A second coordinator needs catalog.postgresql.url" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "belay.metadata" (list . "-coordinator") | nindent 2 }}
spec:
  replicas: {{ $replicas }}
  strategy:
    {{- /* An SQLite catalog has one user at a time. Jobs run on meanwhile. */}}
    type: {{ empty $postgresql.url | ternary "Recreate" "RollingUpdate" }}
  selector:
    matchLabels: {{- include "belay.selector" . | nindent 6 }}
      app.kubernetes.io/component: coordinator
  template:
    metadata:
      labels: {{- include "belay.labels" . | nindent 8 }}
        app.kubernetes.io/component: coordinator
      annotations: {{ toJson .Values.coordinator.podAnnotations }}
    spec: {{- include "belay.serverPod" (list . "coordinator") | nindent 6 }}
      automountServiceAccountToken: false
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "belay.selector" . | nindent 20 }}
                    app.kubernetes.io/component: coordinator
      containers:
        - name: coordinator
          {{- include "belay.container" (list .) | nindent 10 }}
          args:
            - server
            - --role=coordinator
            {{- with $postgresql.url }}
            - {{ printf "--catalog=%s" . | quote }}
            {{- end }}
            {{- include "belay.arguments" . | nindent 12 }}
          env: {{- include "belay.env" (list . "admin") | nindent 12 }}
            - { name: BELAY_URL, value: "{{ include "belay.scheme" . }}://localhost:7470" }
            - { name: BELAY_JAVA_OPTS, value: "-XX:MaxRAMPercentage=70" }
            - name: BELAY_NODE_TOKEN
              valueFrom: { secretKeyRef: { name: {{ include "belay.tokens" . }}, key: node } }
            - name: BELAY_READ_ONLY_TOKEN
              valueFrom: { secretKeyRef: { name: {{ include "belay.tokens" . }}, key: read-only } }
            {{- with $postgresql.existingSecret }}
            - name: BELAY_CATALOG_PASSWORD
              valueFrom: { secretKeyRef: { name: {{ quote . }}, key: password } }
            {{- end }}
          ports:
            - { name: http, containerPort: 7470 }
          resources: {{ toJson .Values.coordinator.resources }}
          {{- include "belay.server" . | nindent 10 }}
      volumes: {{- include "belay.volumes" (list . "coordinator") | nindent 8 }}
        - name: home
          {{- if $postgresql.url }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim:
            claimName: {{ .Values.catalog.volume.existingClaim | default (printf "%s-catalog" (include "belay.name" .)) }}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "belay.metadata" (list . "") | nindent 2 }}
spec:
  {{- /* A coordinator that stands by passes its callers on to the active one. */}}
  selector: {{- include "belay.selector" . | nindent 4 }}
    app.kubernetes.io/component: coordinator
  ports:
    - { name: http, port: 7470, targetPort: http }
{{- if gt $replicas 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "belay.metadata" (list . "-coordinator") | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "belay.selector" . | nindent 6 }}
      app.kubernetes.io/component: coordinator
{{- end }}
