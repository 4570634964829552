{{- $queues := list }}
{{- range include "conductor.pools" . | fromJson }}
  {{- if or .replicas .autoscaling.enabled }}{{ $queues = concat $queues .queues }}{{ end }}
{{- end }}
{{- /* It reaches the database as the dashboard does, so it runs where the dashboard may. */}}
{{- $pod := dict "root" . "component" "test" "settings" (pick .Values.dashboard "resources" "nodeSelector" "tolerations") }}
{{- with $queues }}
# Sends a harmless run through the scheduler, the broker and a worker of each queue.
apiVersion: v1
kind: Pod
metadata:
  {{- include "conductor.metadata" $pod | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "conductor.name" $ }}
  automountServiceAccountToken: false
  {{- include "conductor.podSpec" $pod | nindent 2 }}
  containers:
    - name: canary
      {{- omit (include "conductor.container" $pod | fromYaml) "command" | toYaml | nindent 6 }}
      command: [sh, -ec, 'for queue; do conductor canary --queue "$queue"; done', canary]
      args: {{ uniq . | toJson }}
      env:
        {{- include "conductor.databaseEnv" $ | nindent 8 }}
{{- end }}
