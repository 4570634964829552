"""Seeded random faults on a running system, then the checker. `make chaos` runs the long version.

Each part has a thread that draws its own faults, so they overlap. A seed fixes each thread's choices, not their timing.
"""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import func, select

from conductor.errors import DatabaseError
from conductor.store import migrate
from conductor.store.tables.jobs import runs
from tests.faults import chain_checker, host_targets, neighbours, targets
from tests.faults.backfill_requests import Menders
from tests.faults.story import real_now
from tests.faults.workload import Customers, Operator
from tests.support.vitess.cluster import Vitess

_NO_FAULTS = ("operator", "application", "menders")
_ON_SCHEDULE = runs.c.origin == "schedule", runs.c.attempt == 1
_BACKFILLED = runs.c.origin == "backfill"


@dataclass(frozen=True)
class Plan:
    seed: int
    jobs: int
    due_times: int  # faults go on until both of these are reached
    faults: int
    nodes: int = 2  # schedulers, and as many workers
    rest: float = 3  # mean seconds between two faults of a scheduler; other parts rest longer
    partitions: tuple[int, ...] = (1,)  # each start of a scheduler takes the next
    restarts_broker: bool = True
    commands: int = 4  # `#@task` lines, each with one recurring task at a time
    of_the_database: tuple[str, ...] = ()  # faults that must be among them
    calm: int = 3  # seconds after the last fault in which the quiet job must keep its due times
    patience: float = 900  # seconds in which the due times and faults must be reached


class Chaos:
    def __init__(self, system, stack, plan):
        self.system, self.stack, self.plan = system, stack, plan
        self.done = []  # (part, fault)
        self.missed = []  # those that had no effect that could be seen
        self._over = threading.Event()

    def run(self):
        """Returns the evidence, once the system has been mended and checked."""
        system, plan = self.system, self.plan
        migrate.upgrade(system.db)
        system.env["FAULT_MUST_STAND"] = "0.3"  # the crontab is edited too often for a removal ever to stand
        chain_checker.write_calendar(system)
        operator = Operator(system, random.Random(f"{plan.seed} jobs"), plan)
        workers, schedulers = self._start_nodes()
        system.wait_until_present(*(node.process for node in workers + schedulers))
        system.wait(system.ledger.read, "the first run")
        parts = [("scheduler", node, 1) for node in schedulers] + [("worker", node, 1.5) for node in workers]
        if isinstance(self.stack.database, Vitess):
            parts += [("database", targets.Keyspace(self.stack.database), 2)]
        elif self.stack.network:
            parts += [("database", host_targets.Pair(system, self.stack.database), 3.5)]
        else:
            parts += [("database", targets.Service(self.stack.database), 5)]
        parts += [("operator", operator, 0.2)]
        parts += [("application", Customers(system, random.Random(f"{plan.seed} tasks"), operator.commands), 0.2)]
        menders = Menders(system, random.Random(f"{plan.seed} backfills"), operator.lines)
        parts += [("menders", menders, 1.5)]
        if self.stack.broker:
            parts += [("broker", targets.Service(self.stack.broker, plan.restarts_broker), 4)]
            parts += [("messages", targets.Messages(system, self.stack.broker), 2)]
        else:
            parts += [("pool", targets.Service(self.stack.pool), 4)]
        with ThreadPoolExecutor(len(parts)) as threads:
            lanes = [threads.submit(self._torment, number, *part) for number, part in enumerate(parts)]
            deadline = time.monotonic() + plan.patience
            try:
                while not (any(lane.done() for lane in lanes) or self._is_enough(parts)):
                    assert time.monotonic() < deadline, f"too few due times or faults: {self.faults()}"
                    time.sleep(1)
            finally:
                self._over.set()
            for lane in lanes:
                lane.result()
        operator.put_back_commands()
        self._use_every_feature(menders)
        self._crowd_the_quiet_job(workers, schedulers)
        system.settle()
        system.wait_for_progress(*(line.name for line in operator.present()))
        assert all(node.process.running for node in workers + schedulers)
        assert not any("database_gone_back" in each.log for each in system.processes), "it was taken for a restore"
        return system.check()

    def _start_nodes(self):
        """The workers and the schedulers."""
        system, stack, plan = self.system, self.stack, self.plan
        partitions, numbers = itertools.cycle(plan.partitions), range(plan.nodes)
        if not stack.network:
            return [targets.Worker(system) for _ in numbers], [targets.Scheduler(system, partitions) for _ in numbers]
        chances = (random.Random(f"{plan.seed} host {number}") for number in itertools.count())
        workers = [host_targets.Worker(system, stack, next(chances)) for _ in numbers]
        return workers, [host_targets.Scheduler(system, stack, next(chances), partitions) for _ in numbers]

    def _use_every_feature(self, menders):
        """In a short run, the faults may have kept the chain, a kind of task or every backfill from running."""
        system = self.system

        def kinds_of_task():
            ran = (system.story.tasks.get(each.task_id) for each in system.ledger.read())
            return {bool(task.schedules) for task in ran if task}

        for _ in range(10):
            menders.wait_for_their_end()
            backfilled = {run.id for run in system.wait(lambda: [system.runs(None, _BACKFILLED)], "the runs")[0]}
            if any(each.run_id in backfilled for each in system.ledger.read()):
                break
            menders.backfill_again(0)
        system.wait_for_start("tail")
        system.wait(lambda: len(kinds_of_task()) == 2, "a one-off and a recurring task to run")

    def _crowd_the_quiet_job(self, workers, schedulers):
        """Once all is mended. The bad neighbours go on, and the one that hangs asks for every slot."""
        system = self.system
        system.wait_until_present(*(node.process for node in workers + schedulers))
        system.wait_for_progress(neighbours.QUIET.name)
        neighbours.wait_until_punctual(system)
        for _ in range(len(workers) * targets.SLOTS):
            system.wait(lambda: system.trigger(neighbours.HANGS.name), "a trigger")
        neighbours.watch(system, self.plan.calm)
        system.release(neighbours.HANGS.name)

    def faults(self):
        return Counter(done for done in list(self.done) if done[0] not in _NO_FAULTS)

    def _is_enough(self, parts):
        if self.faults().total() < self.plan.faults or len({part for part, _ in self.done}) < len(
            {p[0] for p in parts}
        ):
            return False
        if any(("database", fault) not in self.faults() for fault in self.plan.of_the_database):
            return False
        numbers = {each.command[-1] for each in self.system.processes if "--partitions" in each.command}
        if len(numbers) < min(len(set(self.plan.partitions)), 2):
            return False
        with suppress(DatabaseError):
            [(due_times,)] = self.system.rows(select(func.sum(runs.c.due_count)).where(*_ON_SCHEDULE))
            return due_times >= self.plan.due_times
        return False

    def _torment(self, number, part, target, restfulness):
        chance = random.Random(f"{self.plan.seed} {number}")
        rest = self.plan.rest * restfulness
        pause = chance.uniform(0, min(rest, 8))
        while True:
            # Dealt like cards, so that a short run still has many kinds.
            deck = chance.sample(target.faults(), len(target.faults()))
            for fault in deck:
                if self._over.wait(pause):
                    return
                self._strike(part, target, fault, target.lasting(chance))
                if part == "database" and fault in self.plan.of_the_database and (part, fault) not in self.done:
                    deck.append(fault)  # it missed, and the run cannot end without it
                pause = chance.uniform(0.7, 1.3) * rest

    def _strike(self, part, target, fault, seconds):
        began = real_now()
        if not target.may_miss:
            self.done.append((part, fault))
        try:
            outcome = getattr(target, fault)(seconds)
        finally:
            with (self.system.cwd / "faults").open("a") as journal:
                print(
                    began, real_now(), part, fault, getattr(getattr(target, "process", None), "pid", ""), file=journal
                )
        if target.may_miss:
            (self.missed if outcome is False else self.done).append((part, fault))
