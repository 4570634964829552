"""Each contender sets itself up to run `commands` at one minute, and yields that instant while it runs."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.stacks import STACKS, running
from tests.support.processes import Process
from tests.support.programs import find
from tests.support.servers import MariaDB, Redis

SLOTS = 8
JOB_ENVIRONMENT = {"PATH": "/usr/bin:/bin"}  # as small as cron's: a long PATH or a locale would slow each command
_CRON_BOOT = """
set -e
mount --bind cron.d /etc/cron.d; mount --bind /dev/null /etc/crontab; mount --bind pam.d /etc/pam.d
mount -t tmpfs tmpfs /var/spool; mkdir -p /var/spool/cron/crontabs; mount -t tmpfs tmpfs /run
exec "$0" -f -L 0
"""


def minute_after(seconds):
    return (int(time.time() + seconds) // 60 + 1) * 60


def crontab_lines(commands, when, user=""):
    return [f"{when.tm_min} {when.tm_hour} * * * {user} " + command.replace("%", "\\%") + "\n" for command in commands]


@contextmanager
def xargs(commands, folder):
    (folder / "commands").write_text("\0".join(commands))
    began = time.time()
    command = ["xargs", "-0", "-a", folder / "commands", "-n", "1", "-P", str(SLOTS), "/bin/sh", "-c"]
    with subprocess.Popen(command, env=JOB_ENVIRONMENT):
        yield began


@contextmanager
def conductor(stack, commands, folder):
    with running(stack, SLOTS) as system:
        due = minute_after(2 + len(commands) / 3000)
        system.load("".join(crontab_lines(commands, time.gmtime(due))))
        yield due


@contextmanager
def cron(commands, folder):
    """In private namespaces, so that it sees none of the machine's crontabs. It has no limit on runs at once."""
    for name in ("cron.d", "pam.d"):
        (folder / name).mkdir()
    kinds = ("auth", "account", "session")
    (folder / "pam.d/cron").write_text("".join(f"{kind} required pam_permit.so\n" for kind in kinds))
    due = minute_after(3)
    lines = crontab_lines(commands, time.localtime(due), "root")
    for start in range(0, len(lines), 1000):  # it refuses a longer file
        (folder / f"cron.d/part{start}").write_text('MAILTO=""\n' + "".join(lines[start : start + 1000]))
    command = ["unshare", "--mount", "--pid", "--kill-child", "sh", "-c", _CRON_BOOT, find("cron")]
    with closing(Process(command, folder / "cron.log", cwd=folder)):
        yield due


def _start_peer(exits, folder, name, *arguments):
    environment = os.environ | {"PLAN": str(folder / "plan"), "PYTHONPATH": str(Path(__file__).parents[1])}
    process = Process([sys.executable, "-m", *arguments], folder / f"{name}.log", cwd=folder, env=environment)
    return exits.enter_context(closing(process))


def _write_plan(folder, commands, due, broker="memory://", database=None):
    plan = {"commands": commands, "due": due, "slots": SLOTS, "broker": broker, "database": database}
    plan["environment"] = JOB_ENVIRONMENT
    (folder / "plan").write_text(json.dumps(plan))


@contextmanager
def celery(scheduler, commands, folder):
    with ExitStack() as exits:
        redis = exits.enter_context(Redis(durable=True))
        due = minute_after(6 + len(commands) / 500)
        _write_plan(folder, commands, due, broker=redis.url)
        program = ("celery", "-A", "benchmarks.peer_apps")
        quiet = ("--without-gossip", "--without-mingle", "--without-heartbeat")
        worker = _start_peer(exits, folder, "worker", *program, "worker", "-P", "threads", "-c", str(SLOTS), *quiet)
        _start_peer(exits, folder, "beat", *program, "beat", "-S", scheduler)
        worker.wait_for_log("[queues]")
        yield due


@contextmanager
def apscheduler(commands, folder):
    with ExitStack() as exits:
        database = exits.enter_context(MariaDB(durable=True)).new_database()
        due = minute_after(4 + len(commands) / 500)
        _write_plan(folder, commands, due, database=database)
        _start_peer(exits, folder, "apscheduler", "benchmarks.peer_apps").wait_for_log("ready", 300)
        yield due


CONTENDERS = {
    "xargs": ("xargs -P 8 (no scheduler)", xargs),
    **{stack: (f"Cron Conductor, {words}", partial(conductor, stack)) for stack, words in STACKS.items()},
    "cron": ("Debian cron", cron),
    "beat": ("Celery beat", partial(celery, "celery.beat.PersistentScheduler")),
    "redbeat": ("RedBeat", partial(celery, "redbeat.RedBeatScheduler")),
    "apscheduler": ("APScheduler, SQL store", apscheduler),
}
