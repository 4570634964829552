"""The watcher's program: sleep until the worker is gone, then kill the process groups that it was running.

This runs as a bare script, so it imports nothing of ours. Standard input is a socket that only the worker holds open,
and the argument is the descriptor of a table that the worker keeps current through shared memory.
"""

import os
import signal
import struct
import sys
import time
from collections.abc import Iterator

# The run that is being started and has no pid yet: since when, in seconds from boot, and its id. Then come the pids.
STARTING = struct.Struct("d248p")
SLOTS = 32_768
TABLE_SIZE = STARTING.size + 4 * SLOTS


def process_stats() -> Iterator[tuple[int, list[bytes]]]:
    """Each pid, with the fields of its /proc stat that follow the name. Raises OSError where there is no /proc."""
    for name in filter(str.isdigit, os.listdir("/proc")):
        if stat := _read(f"/proc/{name}/stat"):
            yield int(name), stat.rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:  # it has ended, or is not ours
        return b""


def _kill(group: int) -> None:
    try:
        os.killpg(group, signal.SIGKILL)
    except OSError:
        return


def _kill_unlisted(run_id: bytes, since: float) -> None:
    """The worker died between starting a shell and listing it, so find the shell by its age and its run id."""
    earliest = int(since * os.sysconf("SC_CLK_TCK")) - 1
    for pid, stat in process_stats():
        group, born = int(stat[2]), int(stat[19])
        if born >= earliest and b"CONDUCTOR_RUN_ID=" + run_id in _read(f"/proc/{pid}/environ").split(b"\0"):
            _kill(group)


def main() -> None:
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    while os.read(0, 1):
        pass
    table = os.pread(int(sys.argv[1]), TABLE_SIZE, 0)
    for group in filter(None, memoryview(table)[STARTING.size :].cast("i")):
        _kill(group)
    since, run_id = STARTING.unpack_from(table)
    if run_id:
        for pause in (0, 0.05, 0.5):  # a process in the middle of an exec shows no environment
            time.sleep(pause)
            _kill_unlisted(run_id, since)


if __name__ == "__main__":
    main()
