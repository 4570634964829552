"""Whether runs are traced. OpenTelemetry is imported only if they are."""

import os
from typing import TYPE_CHECKING

import structlog

if TYPE_CHECKING:
    from conductor.telemetry.spans import Tracer

log = structlog.get_logger()


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")


def tracer_from_environment() -> "Tracer | None":
    """A cluster may set these variables for every pod, so what we cannot honour is a warning and stops nothing."""
    is_off = (
        os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true" or os.environ.get("OTEL_TRACES_EXPORTER") == "none"
    )
    if is_off or not _setting("ENDPOINT"):
        return None
    if _setting("PROTOCOL") not in ("", "http/protobuf"):
        log.warning("traces_off", message="only OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf is supported")
        return None
    try:
        from conductor.telemetry.spans import Tracer

        return Tracer()
    except ImportError:
        log.warning("traces_off", message="an OTLP endpoint is set, but cron-conductor[otel] is not installed")
    except ValueError as error:
        log.warning("traces_off", message=f"an OTEL_* variable is wrong: {error}")
    return None
