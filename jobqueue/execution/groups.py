"""Process groups: signalling one, and knowing when it is gone."""

import os
from contextlib import suppress

from jobqueue.execution.reaper import process_stats


def signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def group_is_alive(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    # The dead count as members until they are reaped, and in a container without an init that is never.
    try:
        name = str(group).encode()
        return any(stat[2] == name and stat[0] != b"Z" for _, stat in process_stats())
    except OSError:
        return True
