{{- if not .Values.priorityClass.existingName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "belay.clusterName" . }}
  labels: {{- include "belay.labels" . | nindent 4 }}
value: {{ int .Values.priorityClass.value }}
description: Belay's servers, which must outlast the jobs that they save.
{{- end }}
