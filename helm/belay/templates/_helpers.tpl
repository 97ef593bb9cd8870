{{- define "belay.name" -}}
{{- contains "belay" .Release.Name | ternary .Release.Name (printf "%s-belay" .Release.Name) | trunc 45 | trimSuffix "-" -}}
{{- end -}}

{{/* For what belongs to no namespace. */}}
{{- define "belay.clusterName" -}}
{{ .Release.Namespace }}-{{ include "belay.name" . }}
{{- end -}}

{{- define "belay.selector" -}}
app.kubernetes.io/name: belay
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "belay.labels" -}}
{{ include "belay.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end -}}

{{/* Takes the context and a suffix for the name. */}}
{{- define "belay.metadata" -}}
{{- $root := first . -}}
name: {{ include "belay.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "belay.labels" $root | nindent 2 }}
{{- end -}}

{{- define "belay.image" -}}
{{- $image := .Values.image -}}
{{ $image.repository }}{{ if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}
{{- end -}}

{{- define "belay.scheme" -}}
{{ .Values.tls.enabled | ternary "https" "http" }}
{{- end -}}

{{- define "belay.url" -}}
{{ include "belay.scheme" . }}://{{ include "belay.name" . }}.{{ .Release.Namespace }}.svc:7470
{{- end -}}

{{- define "belay.tokens" -}}
{{ .Values.tokens.existingSecret | default (printf "%s-tokens" (include "belay.name" .)) }}
{{- end -}}

{{/* Takes the context and a role. */}}
{{- define "belay.tlsSecret" -}}
{{- $root := first . -}}
{{ get $root.Values.tls (printf "%sSecret" (last .)) | default (printf "%s-%s-tls" (include "belay.name" $root) (last .)) }}
{{- end -}}

{{- define "belay.fabric" -}}
{{- $fabric := .Values.fabric -}}
{{ if ne $fabric.kind "auto" }}{{ $fabric.kind }}{{ else if or $fabric.rdma.resource $fabric.rdma.claimTemplate }}verbs{{ else }}sockets{{ end }}
{{- end -}}

{{- define "belay.poolMebibytes" -}}
{{- $pool := .Values.agent.pool -}}
{{ mul (regexFind "[0-9]+" $pool | atoi) (get (dict "Mi" 1 "Gi" 1024 "Ti" 1048576) (regexFind "[A-Z]i" $pool)) }}
{{- end -}}
