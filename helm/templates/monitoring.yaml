{{- if .Values.serviceMonitor.enabled }}
{{- range list "scheduler" "worker" }}
{{- $pods := dict "root" $ "component" . }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "conductor.metadata" $pods | nindent 2 }}
spec:
  clusterIP: None
  # The metrics of a pod that is not ready are the ones most wanted.
  publishNotReadyAddresses: true
  selector:
    {{- include "conductor.selector" $pods | nindent 4 }}
  ports:
    - {name: http, port: 9464, targetPort: http}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "conductor.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "conductor.selector" (dict "root" .) | nindent 6 }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [scheduler, worker, dashboard]}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .Values.serviceMonitor.interval | quote }}}
{{- end }}

{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "conductor.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/prometheus-rules.yaml" | required "files/prometheus-rules.yaml is missing" | nindent 2 }}
{{- end }}

{{- if .Values.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "conductor.metadata" (dict "root" . "component" "grafana" "labels" .Values.grafanaDashboard.labels) | nindent 2 }}
data:
  cron-conductor.json: {{ .Files.Get "files/grafana-dashboard.json" | required "files/grafana-dashboard.json is missing" | toJson }}
{{- end }}
