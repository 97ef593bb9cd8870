{{/* What the pods have in common. Each takes the context and a role, unless it says otherwise. */}}

{{- define "belay.pod" -}}
{{- $root := first . -}}
{{- $own := get $root.Values (last .) -}}
enableServiceLinks: false
imagePullSecrets: {{ toJson $root.Values.image.pullSecrets }}
nodeSelector: {{ toJson $own.nodeSelector }}
tolerations: {{ toJson $own.tolerations }}
securityContext:
  runAsUser: {{ int $root.Values.user }}
  runAsGroup: {{ int $root.Values.user }}
  fsGroup: {{ int $root.Values.user }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end -}}

{{/* Takes the context and the capabilities. With any, the container starts as root: other users are not given them. */}}
{{- define "belay.container" -}}
{{- $root := first . -}}
image: {{ include "belay.image" $root | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL], add: {{ toJson (rest .) }} }
  {{- if rest . }}
  runAsUser: 0
  {{- else }}
  runAsNonRoot: true
  {{- end }}
{{- end -}}

{{- define "belay.serverPod" -}}
{{- $root := first . -}}
{{ include "belay.pod" . }}
serviceAccountName: {{ include "belay.name" $root }}
priorityClassName: {{ $root.Values.priorityClass.existingName | default (include "belay.clusterName" $root) }}
{{- end -}}

{{/* Takes the context alone. */}}
{{- define "belay.arguments" -}}
{{- $s3 := .Values.store.s3 -}}
- --address=$(POD_IP)
- --server.address=0.0.0.0
- {{ printf "--store=%s" ($s3.url | default "/store") | quote }}
- --compression={{ .Values.store.compression }}
{{- with $s3.endpoint }}
- {{ printf "--belay.s3.endpoint=%s" . | quote }}
{{- end }}
{{- with $s3.region }}
- {{ printf "--belay.s3.region=%s" . | quote }}
{{- end }}
{{- if .Values.tls.enabled }}
- --belay.tls.certificate=/tls/tls.crt
- --belay.tls.key=/tls/tls.key
{{- end }}
{{- range $name, $value := .Values.settings }}
- {{ printf "--belay.%s=%s" $name (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
{{- end }}
{{- end -}}

{{/* Takes the context and the key of the pod's own token. */}}
{{- define "belay.env" -}}
{{- $root := first . -}}
- name: POD_IP
  valueFrom: { fieldRef: { fieldPath: status.podIP } }
- name: BELAY_TOKEN
  valueFrom: { secretKeyRef: { name: {{ include "belay.tokens" $root }}, key: {{ last . }} } }
{{- if $root.Values.tls.enabled }}
- { name: BELAY_CA, value: /tls/ca.crt }
{{- end }}
{{- end -}}

{{/* Takes the context alone. No probe looks at the store or the coordinator: a restart would cure neither. */}}
{{- define "belay.server" -}}
{{- $scheme := include "belay.scheme" . | upper -}}
startupProbe:
  httpGet: { path: /actuator/health/liveness, port: http, scheme: {{ $scheme }} }
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 300
livenessProbe:
  httpGet: { path: /actuator/health/liveness, port: http, scheme: {{ $scheme }} }
  timeoutSeconds: 10
  failureThreshold: 12
readinessProbe:
  httpGet: { path: /actuator/health/readiness, port: http, scheme: {{ $scheme }} }
  periodSeconds: 2
  timeoutSeconds: 5
{{- with .Values.store.s3.existingSecret }}
envFrom:
  - secretRef: { name: {{ quote . }} }
{{- end }}
volumeMounts:
  - { name: home, mountPath: /var/lib/belay }
  - { name: tmp, mountPath: /tmp }
  {{- if not .Values.store.s3.url }}
  - { name: store, mountPath: /store }
  {{- end }}
  {{- if .Values.tls.enabled }}
  - { name: tls, mountPath: /tls, readOnly: true }
  {{- end }}
{{- end -}}

{{- define "belay.volumes" -}}
{{- $root := first . -}}
- { name: tmp, emptyDir: {} }
{{- if not $root.Values.store.s3.url }}
- name: store
  persistentVolumeClaim:
    claimName: {{ $root.Values.store.volume.existingClaim | default (printf "%s-store" (include "belay.name" $root)) }}
{{- end }}
{{- if $root.Values.tls.enabled }}
- name: tls
  secret: { secretName: {{ include "belay.tlsSecret" . }}, defaultMode: 288 }
{{- end }}
{{- end -}}
