"""Waiting for a condition, and finding a port."""

import fcntl
import os
import random
import socket
import tempfile
import time
from functools import cache
from pathlib import Path

# Below the range that kernels give to outgoing connections, so a port stays free while its server is down.
_PORTS = range(20_000, 32_000)
_taken = set()


def wait_for(condition, timeout=30, what=""):
    """Return the first true value of `condition()`, or fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or condition}; last saw {value!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


@cache
def _reservations():
    return os.open(Path(tempfile.gettempdir(), f"conductor-test-ports-{os.getuid()}"), os.O_RDWR | os.O_CREAT, 0o600)


def free_port():
    """A loopback port that no other test run is given for as long as this process lives."""
    chooser = random.SystemRandom()  # tests seed the shared generator
    for _ in range(1000):
        port = chooser.choice(_PORTS)
        if port in _taken:
            continue
        _taken.add(port)
        try:
            fcntl.lockf(_reservations(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            continue
        return port
    raise RuntimeError("no free loopback port")
