{{- if include "conductor.bundlesRedis" . }}
{{ include "conductor.server" (dict "root" . "component" "redis" "settings" .Values.redis "port" 6379 "folder" "/data") }}
          args: [redis-server, --dir, /data, --appendonly, "yes", --save, "", --requirepass, $(REDISCLI_AUTH)]
          env:
            {{- include "conductor.password" (dict "root" . "variable" "REDISCLI_AUTH" "key" "redis-password") | nindent 12 }}
          readinessProbe:
            exec:
              command: [sh, -c, redis-cli ping | grep -q PONG]
            periodSeconds: 3
            timeoutSeconds: 5
            failureThreshold: 5
{{- end }}
