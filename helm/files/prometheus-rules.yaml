# Also a rule file for a plain Prometheus. Installations are told apart by the namespace label.
groups:
  - name: cron-conductor
    rules:
      - alert: ConductorMetricsAbsent
        expr: absent(conductor_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Cron Conductor process is being scraped.
      - alert: ConductorNoLeader
        expr: max by (namespace) (conductor_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No scheduler is leading, so no job is being started.
      - alert: ConductorDatabaseDown
        expr: min by (namespace) (conductor_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A process cannot read the database. Its log says why.
      - alert: ConductorBrokerDown
        expr: max by (namespace) (conductor_broker_failing) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The leader cannot use the broker, so runs stay queued.
      - alert: ConductorSchedulingBehind
        expr: max by (namespace) (conductor_schedule_lag_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Scheduling is {{ $value | humanizeDuration }} behind.
      - alert: ConductorQueueUnserved
        expr: >-
          max by (namespace, queue) (conductor_queue_ready) > 0
          and max by (namespace, queue) (conductor_queue_workers) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker serves queue {{ $labels.queue }}, and runs are waiting on it.
      - alert: ConductorQueueBacklog
        expr: max by (namespace, queue) (conductor_queue_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A run has waited {{ $value | humanizeDuration }} on queue {{ $labels.queue }}.
      - alert: ConductorJobsStartLate
        expr: >-
          histogram_quantile(0.95,
            sum by (namespace, queue, le) (rate(conductor_run_lateness_seconds_bucket{kind="job"}[15m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One in twenty runs on queue {{ $labels.queue }} starts over a minute late.
      - alert: ConductorRunsLostOrMissed
        expr: sum by (namespace, state) (increase(conductor_runs_total{state=~"lost|missed"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Runs have been {{ $labels.state }} in the last 15 minutes.
      - alert: ConductorJobFailing
        expr: max by (namespace, job_id, name) (conductor_job_failures) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Job {{ $labels.name }} is failing ({{ $value }} in a row).
      - alert: ConductorTasksGivenUp
        expr: sum by (namespace, queue) (increase(conductor_runs_given_up_total{kind="task"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Tasks on queue {{ $labels.queue }} have become dead letters.
      - alert: ConductorCrontabErrors
        expr: max by (namespace) (conductor_crontab_errors) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A crontab has errors, so its changes are not in force.
      - alert: ConductorAlertsUndelivered
        expr: max by (namespace, destination) (conductor_message_age_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Messages for {{ $labels.destination }} have waited {{ $value | humanizeDuration }}.
      - alert: ConductorMessagesDropped
        expr: sum by (namespace, destination) (increase(conductor_deliveries_total{result="dropped"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Messages for {{ $labels.destination }} were dropped. The leader's log says why.
      - alert: ConductorAlertingBehind
        expr: max by (namespace) (conductor_alerting_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Alerting is {{ $value | humanizeDuration }} behind.
