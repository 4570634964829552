{{/* Entries for a container's env. */}}

{{- define "conductor.password" -}}
- name: {{ .variable }}
  valueFrom:
    secretKeyRef: {name: {{ include "conductor.passwordsSecret" .root | quote }}, key: {{ .key }}}
{{- end }}

{{/* The passwords' variables start with CONDUCTOR_, so that no job is given them. */}}
{{- define "conductor.databaseEnv" -}}
{{- if include "conductor.bundlesMysql" . -}}
{{ include "conductor.password" (dict "root" . "variable" "CONDUCTOR_MYSQL_PASSWORD" "key" "mysql-password") }}
- name: CONDUCTOR_DATABASE
  value: mysql://conductor:$(CONDUCTOR_MYSQL_PASSWORD)@{{ include "conductor.name" . }}-mysql:3306/conductor
{{- else -}}
- name: CONDUCTOR_DATABASE
  valueFrom:
    secretKeyRef:
      name: {{ .Values.database.existingSecret | quote }}
      key: {{ .Values.database.existingSecretKey | quote }}
{{- end -}}
{{- end }}

{{- define "conductor.brokerEnv" -}}
{{- if and .Values.broker.useDatabase .Values.broker.existingSecret -}}
{{- fail "set broker.useDatabase or broker.existingSecret, not both" -}}
{{- else if .Values.broker.useDatabase -}}
- {name: CONDUCTOR_BROKER, value: database}
{{- else if .Values.broker.existingSecret -}}
- name: CONDUCTOR_BROKER
  valueFrom:
    secretKeyRef:
      name: {{ .Values.broker.existingSecret | quote }}
      key: {{ .Values.broker.existingSecretKey | quote }}
{{- else -}}
{{ include "conductor.password" (dict "root" . "variable" "CONDUCTOR_REDIS_PASSWORD" "key" "redis-password") }}
- name: CONDUCTOR_BROKER
  value: redis://:$(CONDUCTOR_REDIS_PASSWORD)@{{ include "conductor.name" . }}-redis:6379/0
{{- end -}}
{{- end }}

{{/* A scalar as text. Helm reads numbers as floats, and would print 1000000 as 1e+06. */}}
{{- define "conductor.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end -}}
{{- end }}

{{/* From a map of name to a value or a valueFrom. "$" is doubled, or Kubernetes would expand it. */}}
{{- define "conductor.env" -}}
{{- range $name, $value := . }}
{{- if kindIs "map" $value }}
- {name: {{ $name | quote }}, valueFrom: {{ toJson $value }}}
{{- else if not (kindIs "invalid" $value) }}
- {name: {{ $name | quote }}, value: {{ include "conductor.text" $value | replace "$" "$$" | toJson }}}
{{- end }}
{{- end }}
{{- end }}
