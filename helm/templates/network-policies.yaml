{{- if .Values.networkPolicy.enabled }}
{{- $metrics := .Values.networkPolicy.metricsFrom }}
{{- $dashboard := .Values.networkPolicy.dashboardFrom }}
{{- $release := list (dict "podSelector" (dict "matchLabels" (include "conductor.selector" (dict "root" .) | fromYaml))) }}
{{- $rules := dict "scheduler" (list 9464 $metrics) "worker" (list 9464 $metrics) }}
{{- /* The dashboard serves its metrics on its one port. */}}
{{- $_ := set $rules "dashboard" (list 8080 (ternary list (concat $dashboard $metrics) (empty $dashboard))) }}
{{- if include "conductor.bundlesMysql" . }}{{ $_ := set $rules "mysql" (list 3306 $release) }}{{ end }}
{{- if include "conductor.bundlesRedis" . }}{{ $_ := set $rules "redis" (list 6379 $release) }}{{ end }}
{{- range $component, $rule := $rules }}
{{- $pods := dict "root" $ "component" $component }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "conductor.metadata" $pods | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "conductor.selector" $pods | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ first $rule }}}]
      {{- with last $rule }}
      from: {{ toJson . }}
      {{- end }}
{{- end }}
{{- end }}
