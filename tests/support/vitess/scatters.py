"""The store's functions that may read every shard, and what keeps each cheap. All others must name their shard."""

SCATTERS = {
    # Several times a second.
    "scheduling.upcoming": "a page of the index on due times",
    "outbox.at_stage": "a page of the outbox index",
    "claims.any_ready": "one row of the outbox index; only with --broker database",
    "claims.claim_ready": "a page of the outbox index; only with --broker database",
    # About once a second.
    "results.cancel_requests": "running runs only",
    "reaping._find": "live runs only",
    "nodes.list_nodes": "a row for each process",
    "alerts.next_events": "a page of the index on time",
    "alerts.running_since": "running runs only",
    "alerts.incidents_after": "a page of the jobs in trouble",
    # When crontabs change, or now and then.
    "loading._stored_page": "a page of the index on names",
    "loading.named_queues": "crontab jobs only",
    "sources.list_sources": "a row for each file",
    "retention.prune_runs": "a batch of the index on time",
    "retention.prune_table": "a batch of an index on time",
    "alerts.stale_messages": "a batch of undelivered alerts",
    "migrate.stored_revision": "one row",
    # When somebody looks.
    "access.find_token": "the index on digests, in a table of at most 5,000 rows",
    "access.create_token": "counts that table",
    "access.list_tokens": "reads that table",
    "access._sweep": "a batch of an index on expiry",
    "measures.job_health": "crontab jobs only",
    "measures.waiting_messages": "undelivered alerts only",
    "measures.oldest_event": "one row of an index",
    "queries.audit.list_entries": "a page of the index on time",
    "queries.backlog.queue_depths": "queued runs only",
    "queries.backlog.run_ready_since": "queued runs only",
    "queries.backlog.count_running": "running runs only",
    "queries.backlog.count_dead": "runs that ended badly, up to a limit",
    "queries.jobs.list_jobs": "crontab jobs only",
    "queries.jobs.troubled_jobs": "crontab jobs only",
    "queries.jobs.jobs_named": "the index on names",
    "queries.jobs.count_jobs": "crontab jobs only",
    "queries.jobs.earliest_due_time": "one row of the index on due times",
    "queries.runs.list_runs": "a page of the index on time or on state",
}
