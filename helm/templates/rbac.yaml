{{- $name := include "conductor.name" . }}
{{- $scheduler := dict "root" . "component" "scheduler" }}
{{- $account := include "conductor.componentName" $scheduler }}
{{- /* When partitions changes, the pods being replaced need their old Leases until the new ones are ready. */}}
{{- $role := lookup "rbac.authorization.k8s.io/v1" "Role" .Release.Namespace $account }}
{{- $before := dig "metadata" "annotations" "cron-conductor/partitions" .Values.partitions $role }}
{{- $leases := list }}
{{- range $count := list (int .Values.partitions) (int $before) | uniq }}
  {{- range $index := until $count }}
    {{- $leases = append $leases (ternary $name (printf "%s-%d-of-%d" $name $index $count) (eq $count 1)) }}
  {{- end }}
{{- end }}
# For every pod but the scheduler's. It is bound to no role.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "conductor.metadata" (dict "root" .) | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "conductor.metadata" $scheduler | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "conductor.metadata" $scheduler | nindent 2 }}
  annotations:
    cron-conductor/partitions: {{ int .Values.partitions | quote }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: {{ toJson $leases }}
    verbs: [get, update]
  # Kubernetes cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "conductor.metadata" $scheduler | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $account }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ .Release.Namespace | quote }}}
