{{/*
A bundled server: a Service and a StatefulSet of one pod, up to its container's own fields.
Takes root, component, settings, port and folder (where its volume goes).
*/}}
{{- define "conductor.server" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "conductor.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "conductor.selector" . | nindent 4 }}
  ports:
    - {name: {{ .component }}, port: {{ .port }}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "conductor.metadata" . | nindent 2 }}
spec:
  serviceName: {{ include "conductor.componentName" . }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "conductor.selector" . | nindent 6 }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .settings.storage | quote }}}}
        {{- with .settings.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
  template:
    metadata:
      labels:
        {{- include "conductor.selector" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "conductor.name" .root }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      imagePullSecrets: {{ toJson .root.Values.imagePullSecrets }}
      nodeSelector: {{ toJson .settings.nodeSelector }}
      tolerations: {{ toJson .settings.tolerations }}
      # 999 is the server's own account in both official images.
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ .component }}
          image: {{ .settings.image | quote }}
          imagePullPolicy: IfNotPresent
          securityContext:
            {{- include "conductor.containerSecurity" . | nindent 12 }}
          resources: {{ toJson .settings.resources }}
          ports:
            - {name: {{ .component }}, containerPort: {{ .port }}}
          volumeMounts:
            - {name: data, mountPath: {{ .folder }}}
{{- end }}
