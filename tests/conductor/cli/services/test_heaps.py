"""The services' threads share two heaps, so that each thread does not hold on to memory of its own."""

import platform
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap for each thread")

HEAP = 64 << 20  # of addresses, which glibc reserves for each
SERVICES = {
    "up": (["tabs", "--listen", "127.0.0.1:0"], "crontabs_loaded"),
    "scheduler": (["tabs", "--broker", "database"], "crontabs_loaded"),
    "worker": (["--broker", "database"], "worker_started"),
    "dashboard": (["--listen", "127.0.0.1:0"], "dashboard_ready"),
}


def reserved(process):
    """The addresses that it has set aside and cannot write to yet. A worker hides its own map."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    size, data = (int(re.search(rf"{name}:\s+(\d+) kB", status)[1]) << 10 for name in ("VmSize", "VmData"))
    return size - data


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_has_two_heaps_unless_the_operator_asks_for_more(conductor, service):
    arguments, ready = SERVICES[service]
    conductor.write("tabs/jobs", "@daily true\n")
    for name in ("MALLOC_ARENA_MAX", "GLIBC_TUNABLES"):
        conductor.env.pop(name, None)
    started = []
    for number, env in enumerate([{}, {"MALLOC_ARENA_MAX": 5}, {"GLIBC_TUNABLES": "glibc.malloc.arena_max=4"}]):
        database = ["--database", f"sqlite:///{number}/runs.db"]
        conductor.run("db", "upgrade", *database)
        started.append(conductor.start(service, *arguments, *database, env=env))
    for process in started:
        process.wait_for_log(ready)
    ours, *asked = map(reserved, started)
    assert [round((each - ours) / HEAP) for each in asked] == [5 - 2, 4 - 2]
