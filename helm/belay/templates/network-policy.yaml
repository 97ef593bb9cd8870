{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "belay.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "belay.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- /* The fabric is not encrypted, so only Belay's own pods reach it. */}}
    - from:
        - podSelector:
            matchLabels: {{- include "belay.selector" . | nindent 14 }}
    {{- with .Values.networkPolicy.from }}
    - from: {{ toJson . }}
      ports: [{ port: http }]
    {{- end }}
    {{- if and .Values.fabric.hostNetwork (not (contains "ipBlock" (toJson .Values.networkPolicy.from))) }}
    {{- /* Agents on the host's network call from their nodes' addresses, which no selector matches. */}}
    - ports: [{ port: http }]
    {{- end }}
{{- end }}
