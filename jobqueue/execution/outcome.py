"""How an execution ended."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Exit:
    """At most one of `code`, `signal` and `error` is set; none if it was stopped before it could start."""

    code: int | None = None
    signal: int | None = None
    error: str | None = None  # why it could not start, in plain words
    stopped: str | None = None  # the reason given to the first `stop` that took effect
    ran_as: str = ""  # the account's name; empty if it never started
    notes: tuple[str, ...] = ()  # what its owner should know, in plain words


class StartError(Exception):
    """The command could not be started. The message becomes `Exit.error`."""
