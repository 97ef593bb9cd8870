{{- if ne (empty .Values.tls.coordinatorSecret) (empty .Values.tls.agentSecret) }}
{{- fail "tls.coordinatorSecret and tls.agentSecret go together" }}
{{- end }}
{{- if and .Values.tls.enabled (not .Values.tls.coordinatorSecret) }}
{{- $name := include "belay.name" . }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- /* The agents have a key of their own, so that a node cannot pass for the coordinator. */}}
{{- $hosts := dict
      "coordinator" (list $name $service (printf "%s.svc" $service) (printf "%s.svc.cluster.local" $service))
      "agent" (list (printf "%s-agent" $name)) }}
{{- $data := dict }}
{{- range $role, $_ := $hosts }}
{{- $_ := set $data $role (lookup "v1" "Secret" $.Release.Namespace (include "belay.tlsSecret" (list $ $role))).data }}
{{- end }}
{{- if not (and $data.coordinator $data.agent) }}
{{- $authority := genCA (printf "%s authority" $name) 3650 }}
{{- range $role, $names := $hosts }}
{{- $made := genSignedCert (first $names) (list "127.0.0.1") (append $names "localhost") 3650 $authority }}
{{- $_ := set $data $role (dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) "ca.crt" (b64enc $authority.Cert)) }}
{{- end }}
{{- end }}
{{- range $role, $its := $data }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata: {{- include "belay.metadata" (list $ (printf "-%s-tls" $role)) | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
data: {{- toYaml $its | nindent 2 }}
{{- end }}
{{- end }}
