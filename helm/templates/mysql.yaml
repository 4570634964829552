{{- if include "conductor.bundlesMysql" . }}
{{ include "conductor.server" (dict "root" . "component" "mysql" "settings" .Values.mysql "port" 3306 "folder" "/var/lib/mysql") }}
          args:
            - mysqld
            # A sub-folder, since MySQL will not initialise beside a volume's lost+found.
            - --datadir=/var/lib/mysql/data
            # Nothing replicates from it, and a month of binary logs would fill the volume.
            - --skip-log-bin
            - --max-connections=500
          env:
            - {name: MYSQL_DATABASE, value: conductor}
            - {name: MYSQL_USER, value: conductor}
            - {name: MYSQL_ROOT_HOST, value: localhost}
            {{- include "conductor.password" (dict "root" . "variable" "MYSQL_PASSWORD" "key" "mysql-password") | nindent 12 }}
            {{- include "conductor.password" (dict "root" . "variable" "MYSQL_ROOT_PASSWORD" "key" "mysql-root-password") | nindent 12 }}
          # Over TCP, which is off while the image sets up. No liveness probe: a long recovery must not be cut short.
          readinessProbe:
            exec:
              command: [sh, -c, 'MYSQL_PWD="$MYSQL_PASSWORD" mysqladmin --host=127.0.0.1 --user=conductor ping']
            periodSeconds: 3
            timeoutSeconds: 5
            failureThreshold: 5
{{- end }}
