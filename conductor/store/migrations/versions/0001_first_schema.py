"""The first schema."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, SmallInteger, Text

from conductor.store.migrations.steps import create_index, create_table
from conductor.store.tables.columns import BYTES, LONG_TEXT, code, key, required, words

revision = "0001"
down_revision = None


def upgrade() -> None:
    create_table(
        "audit",
        key("job_id", code(16)),
        key("at", BigInteger),
        key("id", code(24)),
        required("actor", words(200)),
        required("action", code(24)),
        required("detail", LONG_TEXT),
    )
    create_index("audit_by_time", "audit", "at", "job_id", "id")
    create_table(
        "controls",
        key("name", words(100)),
        required("value", LONG_TEXT),
    )
    create_table(
        "definitions",
        key("job_id", code(16)),
        key("id", code(32)),
        required("body", LONG_TEXT),
        required("created_at", BigInteger),
    )
    create_table(
        "events",
        key("job_id", code(16)),
        key("due_at", BigInteger),
        key("occurrence", Integer),
        key("attempt", Integer),
        key("state", code(12)),
        required("at", BigInteger),
        required("news", Boolean),
        required("mail", Boolean),
        required("streak", Integer),
    )
    create_index("events_by_time", "events", "at")
    create_table(
        "incidents",
        key("job_id", code(16)),
        required("opened_at", BigInteger),
        required("seen_at", BigInteger),
        required("kinds", Text),
        required("dead_tasks", BigInteger),
    )
    create_table(
        "jobs",
        key("id", code(16)),
        required("kind", code(8)),
        required("bucket", SmallInteger),
        required("created_at", BigInteger),
        required("parent_id", code(16)),
        required("name", words(200)),
        required("named", Boolean),
        required("file", Text),
        required("line", Integer),
        required("fingerprint", code(32)),
        required("definition_id", code(32)),
        required("options_json", Text),
        required("schedule", LONG_TEXT),
        required("expression", LONG_TEXT),
        required("timezone", words(100)),
        Column("next_due_at", BigInteger),
        required("settled_until", BigInteger),
        Column("retired_at", BigInteger),
        Column("paused_at", BigInteger),
        Column("paused_until", BigInteger),
        Column("paused_by", words(200)),
        Column("pause_note", Text),
        Column("last_state", code(12)),
        Column("last_success_run", code(32)),
        Column("last_success_at", BigInteger),
        Column("last_failure_run", code(32)),
        Column("last_failure_at", BigInteger),
        required("failures", Integer),
        required("skips", Integer),
        Column("payload", BYTES),
    )
    create_index("jobs_by_name", "jobs", "name", "id", "retired_at", "last_state", "skips")
    create_index("jobs_due", "jobs", "parent_id", "next_due_at")
    create_table(
        "leases",
        key("name", words(253)),
        required("holder", words(200)),
        required("seconds", Integer),
        required("version", code(24)),
    )
    create_table(
        "login_attempts",
        key("digest", code(64)),
        required("attempts", Integer),
        required("expires_at", BigInteger),
    )
    create_index("login_attempts_by_expiry", "login_attempts", "expires_at")
    create_table(
        "messages",
        key("destination", code(48)),
        key("created_at", BigInteger),
        key("id", code(24)),
        required("not_before", BigInteger),
        required("tries", Integer),
        required("body", LONG_TEXT),
    )
    create_index("messages_by_time", "messages", "created_at")
    create_table(
        "nodes",
        key("id", words(200)),
        required("role", code(12)),
        required("started_at", BigInteger),
        required("seen_at", BigInteger),
        required("report", LONG_TEXT),
    )
    create_table(
        "output",
        key("job_id", code(16)),
        key("due_at", BigInteger),
        key("occurrence", Integer),
        key("attempt", Integer),
        key("start_byte", BigInteger),
        required("end_byte", BigInteger),
        required("data", BYTES),
    )
    create_table(
        "requests",
        key("job_id", code(16)),
        key("id", code(32)),
        required("run", code(32)),
        required("at", BigInteger),
    )
    create_index("requests_by_time", "requests", "at")
    create_table(
        "runs",
        key("job_id", code(16)),
        key("due_at", BigInteger),
        key("occurrence", Integer),
        key("attempt", Integer),
        required("origin", code(8)),
        required("parent_id", code(16)),
        required("definition_id", code(32)),
        required("queue", words(64)),
        required("bucket", SmallInteger),
        required("state", code(12)),
        required("created_at", BigInteger),
        required("not_before", BigInteger),
        required("deadline", BigInteger),
        required("last_attempt", Integer),
        Column("slot", code(40)),
        Column("stage", code(8)),
        Column("offer_at", BigInteger),
        required("offers", Integer),
        Column("actor", words(200)),
        Column("cause", code(16)),
        Column("reason", Text),
        Column("blocked_by", code(50)),
        required("due_count", BigInteger),
        Column("range_end", BigInteger),
        Column("finished_at", BigInteger),
        Column("token", code(24)),
        Column("worker", words(200)),
        Column("started_at", BigInteger),
        Column("heartbeat_at", BigInteger),
        Column("cancel_reason", Text),
        Column("ran_as", words(200)),
        Column("exit_code", Integer),
        Column("exit_signal", Integer),
        Column("notes", Text),
        Column("output_bytes", BigInteger, nullable=False, server_default="0"),
        Column("retried", Boolean, nullable=False, server_default="0"),
        Column("dead", Boolean, nullable=False, server_default="0"),
    )
    create_index("runs_by_state", "runs", "state", "due_at", "job_id", "occurrence", "attempt")
    create_index("runs_by_time", "runs", "parent_id", "due_at", "job_id", "occurrence", "attempt")
    create_index("runs_outbox", "runs", "stage", "queue", "offer_at")
    create_index("runs_slot", "runs", "job_id", "slot", unique=True)
    create_table(
        "sessions",
        key("digest", code(64)),
        required("name", words(200)),
        required("role", code(12)),
        required("proof", code(64)),
        required("expires_at", BigInteger),
    )
    create_index("sessions_by_expiry", "sessions", "expires_at")
    create_table(
        "sources",
        key("id", code(32)),
        required("file", Text),
        Column("loaded_at", BigInteger),
        required("kept", Boolean),
        required("problems", LONG_TEXT),
    )
    create_table(
        "task_counts",
        key("job_id", code(16)),
        key("name", code(12)),
        required("total", BigInteger),
    )
    create_table(
        "tokens",
        key("name", code(64)),
        required("digest", code(64)),
        required("role", code(12)),
        required("created_at", BigInteger),
        required("created_by", words(200)),
        Column("expires_at", BigInteger),
        Column("used_at", BigInteger),
    )
    create_index("tokens_by_digest", "tokens", "digest")
