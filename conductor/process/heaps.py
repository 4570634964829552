"""Keeping a long-running process from holding on to memory that it has freed."""

import os
import platform

_M_ARENA_MAX = -8
_HEAPS = 2


def share_heaps() -> None:
    """Call it before threads start. An operator's own setting stands.

    glibc gives each thread a heap, and each heap stays as large as the most that its thread ever needed. So a process
    grows until every thread has met the largest page or batch. Python's threads take turns anyway, and can share.
    """
    is_set = "MALLOC_ARENA_MAX" in os.environ or "glibc.malloc.arena_max" in os.environ.get("GLIBC_TUNABLES", "")
    if not is_set and platform.libc_ver()[0] == "glibc":
        import ctypes

        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _HEAPS)
