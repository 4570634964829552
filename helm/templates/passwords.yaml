{{- if not .Values.passwords.existingSecret }}
{{- $name := include "conductor.passwordsSecret" . }}
{{- $stored := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "conductor.metadata" (dict "root" . "name" $name) | nindent 2 }}
  annotations:
    # The database's volume outlives an uninstall, and would be of no use without its password.
    helm.sh/resource-policy: keep
data:
  {{- range list "dashboard-password" "mysql-password" "mysql-root-password" "redis-password" }}
  {{ . }}: {{ get $stored . | default (randAlphaNum 32 | b64enc) | quote }}
  {{- end }}
{{- end }}
