{{- $monitoring := .Values.monitoring }}
{{- $operator := toString $monitoring.operator }}
{{- if or (eq $operator "true") (and (eq $operator "auto") (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1")) }}
{{- range $role := list "coordinator" "agent" }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "belay.metadata" (list $ (printf "-%s" $role)) | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "belay.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  podMetricsEndpoints:
    - port: http
      path: /actuator/prometheus
      interval: {{ $monitoring.interval }}
      scheme: {{ include "belay.scheme" $ }}
      authorization:
        credentials: { name: {{ include "belay.tokens" $ }}, key: read-only }
      {{- if $.Values.tls.enabled }}
      tlsConfig:
        serverName: {{ include "belay.name" $ }}{{ eq $role "agent" | ternary "-agent" (printf ".%s.svc" $.Release.Namespace) }}
        ca:
          secret: { name: {{ include "belay.tlsSecret" (list $ $role) }}, key: ca.crt }
      {{- end }}
      {{- if eq $role "agent" }}
      relabelings:
        - { action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance }
      {{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "belay.metadata" (list . "") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "belay.metadata" (list . "-dashboards") | nindent 2 }}
    grafana_dashboard: "1"
data: {{- (.Files.Glob "files/*.json").AsConfig | nindent 2 }}
{{- end }}
