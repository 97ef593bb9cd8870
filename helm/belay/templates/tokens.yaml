{{- if not .Values.tokens.existingSecret }}
{{- $known := (lookup "v1" "Secret" .Release.Namespace (include "belay.tokens" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata: {{- include "belay.metadata" (list . "-tokens") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
data:
  {{- range list "admin" "node" "read-only" }}
  {{ . }}: {{ get $known . | default (printf "belay_%s" (randAlphaNum 40) | b64enc) }}
  {{- end }}
{{- end }}
