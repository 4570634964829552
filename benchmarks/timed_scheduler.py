"""`conductor`, noting in ./ticks how long each step of the ticker and of admission took, if it made a run."""

import threading
import time
from pathlib import Path

from conductor.cli.main import main
from conductor.scheduler.admission import Admission
from conductor.scheduler.outbox import Outbox
from conductor.scheduler.ticker import Ticker

_thread = threading.local()


def _noting(hand_over):
    def noted(self, runs):
        _thread.made_runs = _thread.made_runs or bool(runs)
        hand_over(self, runs)

    return noted


def _timing(step, name, notes):
    def timed(self):
        _thread.made_runs, began = False, time.perf_counter()
        wait = step(self)
        if _thread.made_runs:
            notes.write(f"{name} {time.time()} {time.perf_counter() - began}\n")
        return wait

    return timed


if __name__ == "__main__":
    with Path("ticks").open("a", buffering=1) as notes:
        Outbox.hand_over = _noting(Outbox.hand_over)
        Ticker.step = _timing(Ticker.step, "crontab", notes)
        Admission.step = _timing(Admission.step, "tasks", notes)
        main()
