{{- if .Values.podDisruptionBudget.enabled }}
{{- $groups := list (dict "root" . "component" "scheduler") (dict "root" . "component" "dashboard") }}
{{- range $name, $_ := include "conductor.pools" . | fromJson }}
  {{- $groups = append $groups (dict "root" $ "component" "worker" "pool" $name) }}
{{- end }}
{{- range $groups }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "conductor.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # During a database outage no pod is ready, and that must not block a node drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "conductor.selector" . | nindent 6 }}
{{- end }}
{{- end }}
