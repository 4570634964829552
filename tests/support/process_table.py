"""What the kernel says about processes."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path


def _living():
    """The parent of each process, leaving out zombies."""
    if not Path("/proc/self/stat").exists():
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
        rows = (line.split() for line in listing.splitlines())
        return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}
    parents = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            state, parent = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                parents[int(pid)] = int(parent)
    return parents


def is_running(pid):
    """Unlike signal 0, this does not count a dead process that nobody has reaped."""
    return pid in _living()


def is_awake(pid):
    """Whether any of its threads can still act. STOP reaches them only as each is next scheduled."""
    for path in Path("/proc", str(pid), "task").glob("*/stat"):
        with suppress(OSError):
            if path.read_bytes().rpartition(b")")[2].split()[:1] in ([b"R"], [b"S"]):
                return True
    return False


def descendants(pid):
    parents = _living()
    family = [pid]
    for member in family:
        family.extend(child for child, parent in parents.items() if parent == member)
    return family[1:]


def signal_family(pid, number):
    """Signal a process of ours and everything below it, and return them."""
    family = [pid, *descendants(pid)]
    for member in family:
        with suppress(ProcessLookupError):
            os.kill(member, number)
    return family
