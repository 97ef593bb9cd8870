{{- /* Every node mounts the store, so a class of node-local volumes, which cannot do that, is never bound to it. */}}
{{- $claims := list
      (dict "name" "store" "mode" "ReadWriteMany" "volume" .Values.store.volume "instead" .Values.store.s3.url)
      (dict "name" "catalog" "mode" "ReadWriteOnce" "volume" .Values.catalog.volume "instead" .Values.catalog.postgresql.url) }}
{{- range $claims }}
{{- if not (or .instead .volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "belay.metadata" (list $ (printf "-%s" .name)) | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [{{ .mode }}]
  {{- with .volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ quote .volume.size }} }
{{- end }}
{{- end }}
