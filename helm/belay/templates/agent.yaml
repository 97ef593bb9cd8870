{{- $agent := .Values.agent }}
{{- $fabric := .Values.fabric }}
{{- $verbs := eq (include "belay.fabric" .) "verbs" }}
{{- $pool := include "belay.poolMebibytes" . }}
{{- $memory := printf "%dMi" (add $pool 768) }}
{{- $annotations := deepCopy $agent.podAnnotations }}
{{- with $fabric.rdma.network }}
{{- $_ := set $annotations "k8s.v1.cni.cncf.io/networks" . }}
{{- end }}
{{- if and $verbs (not $fabric.rdma.resource) (not $fabric.rdma.claimTemplate) }}
{{- fail "The verbs fabric needs a device: set fabric.rdma.resource or fabric.rdma.claimTemplate" }}
{{- end }}
{{- if and $fabric.hostNetwork $fabric.rdma.network }}
{{- fail "A pod on the host's network has no secondary one: set fabric.hostNetwork or fabric.rdma.network" }}
{{- end }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "belay.metadata" (list . "-agent") | nindent 2 }}
spec:
  {{- /* One at a time, so a replica's holder and its partner are never away together. */}}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 1 }
  minReadySeconds: 5
  selector:
    matchLabels: {{- include "belay.selector" . | nindent 6 }}
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels: {{- include "belay.labels" . | nindent 8 }}
        app.kubernetes.io/component: agent
      annotations: {{ toJson $annotations }}
    spec: {{- include "belay.serverPod" (list . "agent") | nindent 6 }}
      automountServiceAccountToken: {{ not (empty $agent.failureDomainLabel) }}
      {{- /* It may first spend a fifth of that time on saving the jobs that use VCs. */}}
      terminationGracePeriodSeconds: {{ add (div (mul $agent.flushSeconds 6) 5) 15 }}
      {{- if $fabric.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with $fabric.rdma.claimTemplate }}
      resourceClaims:
        - { name: rdma, resourceClaimTemplateName: {{ quote . }} }
      {{- end }}
      initContainers:
        {{- /* The kubelet makes a host path as root, and fsGroup does not apply to it. */}}
        - name: folders
          {{- include "belay.container" (list . "CHOWN") | nindent 10 }}
          command: [chown, "{{ int .Values.user }}:{{ int .Values.user }}", /run/belay, /var/lib/belay]
          resources:
            requests: { cpu: 10m }
            limits: { memory: 32Mi }
          volumeMounts:
            - { name: socket, mountPath: /run/belay }
            - { name: home, mountPath: /var/lib/belay }
      containers:
        - name: agent
          {{- if $verbs }}
          {{- /* A runtime gives IPC_LOCK only to root. setpriv leaves root, and takes that one capability along. */}}
          {{- include "belay.container" (list . "IPC_LOCK" "SETUID" "SETGID") | nindent 10 }}
          command:
            - setpriv
            - --reuid={{ int .Values.user }}
            - --keep-groups
            - --regid={{ int .Values.user }}
            - --inh-caps=-all,+ipc_lock
            - --ambient-caps=+ipc_lock
            - belay
          {{- else }}
          {{- include "belay.container" (list .) | nindent 10 }}
          {{- end }}
          args:
            - server
            - --coordinator={{ include "belay.url" . }}
            - --node=$(NODE_NAME)
            - --port={{ int $agent.port }}
            - --memory={{ $pool }}MiB
            - --fabric={{ include "belay.fabric" . }}
            - --belay.network.port={{ int $fabric.port }}
            - --belay.flush-on-exit={{ int $agent.flushSeconds }}s
            {{- with $fabric.rdma.devices }}
            - {{ printf "--device=%s" (join "," .) | quote }}
            {{- end }}
            {{- with $agent.failureDomainLabel }}
            - {{ printf "--belay.domain-label=%s" . | quote }}
            {{- end }}
            {{- if .Values.tls.enabled }}
            {{- /* No certificate made beforehand can name a pod's address. */}}
            - --belay.host=localhost
            {{- end }}
            {{- include "belay.arguments" . | nindent 12 }}
          env: {{- include "belay.env" (list . "node") | nindent 12 }}
            - { name: BELAY_SOCKET, value: /run/belay/agent.sock }
            - { name: BELAY_JAVA_OPTS, value: "-Xmx512m" }
            - name: NODE_NAME
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
          ports:
            - { name: http, containerPort: {{ int $agent.port }} }
            {{- if not $verbs }}
            - { name: datagrams, containerPort: {{ int $fabric.port }}, protocol: UDP }
            - { name: reads, containerPort: {{ int $fabric.port }}, protocol: TCP }
            {{- end }}
          resources:
            requests: { cpu: {{ quote $agent.cpu }}, memory: {{ $memory }} }
            limits:
              memory: {{ $memory }}
              {{- with $fabric.rdma.resource }}
              {{ quote . }}: 1
              {{- end }}
            {{- if $fabric.rdma.claimTemplate }}
            claims: [{ name: rdma }]
            {{- end }}
          {{- include "belay.server" . | nindent 10 }}
            - { name: socket, mountPath: /run/belay }
      volumes: {{- include "belay.volumes" (list . "agent") | nindent 8 }}
        - name: socket
          hostPath: { path: {{ quote $agent.socketPath }}, type: DirectoryOrCreate }
        - name: home
          hostPath: { path: {{ printf "%s-agent" $agent.socketPath | quote }}, type: DirectoryOrCreate }
