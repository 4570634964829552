# An example for production: your own database, no Redis, a second pool, an Ingress and monitoring.
image:
  repository: registry.example.com/cron-conductor
timezone: Europe/Berlin
existingConfigMap: crontabs

database:
  existingSecret: conductor-database
broker:
  useDatabase: true
passwords:
  existingSecret: conductor-login
alerts:
  existingSecret: conductor-alerts

workers:
  default:
    autoscaling: {enabled: true}
  reports:
    image: {repository: registry.example.com/reports, tag: "41"}
    concurrency: 4
    drainTimeoutSeconds: 14400
    serviceAccountName: reports
    env:
      REPORT_BUCKET: nightly
      API_KEY: {secretKeyRef: {name: reports, key: api-key}}
    envFrom:
      - secretRef: {name: warehouse}
    volumes:
      - {name: exports, persistentVolumeClaim: {claimName: exports}}
    volumeMounts:
      - {name: exports, mountPath: /exports}
    resources:
      requests: {cpu: "1", memory: 4Gi}

dashboard:
  replicas: 2
ingress:
  enabled: true
  host: cron.example.com
  tlsSecret: cron-example-com

networkPolicy:
  enabled: true
  dashboardFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
serviceMonitor: {enabled: true}
prometheusRule: {enabled: true}
grafanaDashboard: {enabled: true}
