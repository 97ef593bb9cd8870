apiVersion: v1
kind: ServiceAccount
metadata: {{- include "belay.metadata" (list . "") | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
automountServiceAccountToken: false
{{- if .Values.agent.failureDomainLabel }}
---
{{- /* The downward API does not give a node's labels. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "belay.clusterName" . }}
  labels: {{- include "belay.labels" . | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "belay.clusterName" . }}
  labels: {{- include "belay.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "belay.clusterName" . }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "belay.name" . }}, namespace: {{ quote .Release.Namespace }} }
{{- end }}
