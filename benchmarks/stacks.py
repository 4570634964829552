"""Cron Conductor as real processes on private, durable servers, and the commands that time themselves."""

import os
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import psutil

from benchmarks.distance import at_a_distance
from tests.support.kafka import Kafka
from tests.support.processes import Conductor
from tests.support.servers import MariaDB, MySQL, PostgreSQL, Redis
from tests.support.vitess.cluster import Vitess

STACKS = {
    "redis": "MariaDB and Redis",
    "embedded": "embedded (SQLite)",
    "postgresql": "PostgreSQL alone",
    "mariadb": "MariaDB alone",
    "mysql": "MySQL and Redis",
    "vitess": "Vitess (two shards) and Redis",
    "kafka": "MariaDB and Kafka",
}
ON_REQUEST = ("mariadb", "mysql", "vitess", "kafka")  # left out of a race unless they are named
_DATABASES = {"postgresql": PostgreSQL, "mysql": MySQL}
_BROKERS = {"redis": Redis, "mysql": Redis, "vitess": Redis, "kafka": Kafka}


class System:
    def __init__(self, conductor, servers):
        self.conductor, self.servers = conductor, servers
        self.clocks = conductor.cwd / "clocks"
        self.clocks.touch()

    def load(self, crontab):
        """Returns once it is loaded."""
        scheduler = self.conductor.processes[-1]
        loads = scheduler.log.count("crontabs_loaded")
        self.conductor.write("tabs/benchmark", crontab)
        while scheduler.log.count("crontabs_loaded") == loads:
            assert scheduler.running, scheduler.log
            time.sleep(0.05)

    def timed_line(self, schedule, number=0):
        return f'{schedule} date "+\\%s.\\%N $CONDUCTOR_SCHEDULED_FOR {number}" >> {self.clocks}\n'

    def starts(self):
        """(due time, seconds late) by each command's own clock."""
        found = []
        for line in self.clocks.read_text().splitlines():
            clock, due, _number = line.split()
            due_at = datetime.fromisoformat(due).timestamp()
            found.append((due_at, float(clock) - due_at))
        return found

    def cpu_seconds(self):
        """By process, without the commands."""
        ours = {process.command[3]: [psutil.Process(process.pid)] for process in self.conductor.processes}
        below = [child for [process] in ours.values() for child in process.children(recursive=True)]
        ours["keepers"] = [child for child in below if _is_keeper(child)]
        for server in self.servers:
            parent = psutil.Process(server.pid)
            ours.setdefault(type(server).__name__, []).extend([parent, *parent.children(recursive=True)])
        return {name: sum(sum(each.cpu_times()[:2]) for each in family) for name, family in ours.items()}


def _is_keeper(process):
    """A command that has yet to execute its shell has the name too, but a session of its own."""
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        return process.name() == "cron-keeper" and process.pid != os.getsid(process.pid)
    return False


def _database(stack, exits):
    """Its URL and its servers. Vitess's shards have the program and the settings of plain MySQL, and GTIDs."""
    if stack == "vitess":
        vitess = exits.enter_context(Vitess(durable=True))
        return vitess.url, vitess.servers
    server = exits.enter_context(_DATABASES.get(stack, MariaDB)(durable=True))
    return server.new_database(), [server]


@contextmanager
def running(stack, slots=128, queues=1, distance=0, settings=None):
    """A system with no jobs yet. The last of its processes is the scheduler.

    `distance` is in milliseconds, and `settings` are variables for every process.
    """
    with ExitStack() as exits:
        conductor = exits.enter_context(Conductor(exits.enter_context(tempfile.TemporaryDirectory())))
        conductor.env |= {"CONDUCTOR_LISTEN": "127.0.0.1:0", **(settings or {})}
        conductor.write("tabs/benchmark", "# no jobs yet\n")
        scheduling, working = ["tabs", "--timezone", "UTC"], ["--concurrency", slots]
        working += [f"--queue={name}" for name in ("default", *range(1, queues))]
        servers = []
        if stack == "embedded":
            conductor.start("up", *scheduling, *working)
        else:
            url, servers = _database(stack, exits)
            conductor.env["CONDUCTOR_DATABASE"] = exits.enter_context(at_a_distance(url, distance)) if distance else url
            conductor.env["CONDUCTOR_BROKER"] = "database"
            if stack in _BROKERS:
                servers.append(exits.enter_context(_BROKERS[stack](durable=True)))
                conductor.env["CONDUCTOR_BROKER"] = servers[-1].url
            conductor.start("worker", *working)
            conductor.start("scheduler", *scheduling)
        exits.callback(conductor.close)
        conductor.processes[0].wait_for_log("worker_started")
        conductor.processes[-1].wait_for_log("crontabs_loaded")
        if stack == "kafka":
            time.sleep(20)  # a share group takes up to three heartbeats to start on a new topic
        yield System(conductor, servers)


def count_lines(path: Path):
    return path.read_bytes().count(b"\n")


def percentile(values, share):
    """The nearest rank."""
    return sorted(values)[max(0, round(share * len(values)) - 1)]


def milliseconds(lateness):
    figures = {"p50": percentile(lateness, 0.5), "p99": percentile(lateness, 0.99), "max": max(lateness)}
    return ", ".join(f"{name} {seconds * 1000:,.1f} ms" for name, seconds in figures.items())
