"""The long run of random faults: several seeds, each on a system of its own, summed in one report."""

import argparse
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.faults import figures, isolation, stacks
from tests.support.programs import find

_ON_HOSTS = "mariadb-redis"


class Seed:
    def __init__(self, number, flags, home):
        self.number, self.folder, self.one_host = number, home / f"seed-{number}", flags.one_host
        self.process = None
        shares = {name: math.ceil(getattr(flags, name) / len(flags.seeds)) for name in ("due_times", "faults")}
        order = {"seed": number, "partitions": flags.partitions, "stack_name": flags.stack, "one_host": flags.one_host}
        self.folder.mkdir()
        (self.folder / "order.json").write_text(json.dumps(order | shares))

    def start(self):
        command, env = [sys.executable, "-m", "tests.faults.one_seed", str(self.folder)], dict(os.environ)
        if not self.one_host:
            (self.folder / "tmp").mkdir()  # a seed that is killed cannot remove its servers' folders
            command, env["TMPDIR"] = isolation.isolated(command), str(self.folder / "tmp")
        with (self.folder / "output").open("wb") as output:
            self.process = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        self.began = time.monotonic()

    def end(self):
        """In namespaces the kernel clears up. Otherwise the seed does, once its present faults are over."""
        self.process.send_signal(signal.SIGINT if self.one_host else signal.SIGKILL)

    def figures(self):
        path = self.folder / "figures.json"
        return json.loads(path.read_text()) if path.exists() else None

    def outcome(self):
        took = f"{time.monotonic() - self.began:.0f} s"
        if not self.process.returncode:
            return f"Seed {self.number} passed, in {took}."
        output = (self.folder / "output").read_text(errors="replace")
        return f"{output[-6000:]}\nSeed {self.number} FAILED after {took}. Its evidence stays in {self.folder}."


def run_all(seeds, at_once):
    waiting, going = list(seeds), []
    try:
        while waiting or going:
            while waiting and len(going) < at_once:
                waiting[0].start()
                going.append(waiting.pop(0))
            time.sleep(0.5)
            for seed in [seed for seed in going if seed.process.poll() is not None]:
                going.remove(seed)
                print(seed.outcome(), flush=True)
    finally:
        for seed in going:
            seed.end()
        for seed in going:
            seed.process.wait()


def read_flags():
    parser = argparse.ArgumentParser(
        "make chaos ARGS=", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--seeds", "--seed", type=int, nargs="+", default=[1, 2, 3, 4], help="each takes an equal share"
    )
    parser.add_argument("--due-times", type=int, default=100_000, help="at least, over all seeds")
    parser.add_argument("--faults", type=int, default=1000, help="at least, over all seeds")
    parser.add_argument("--at-once", type=int, default=2, help="how many seeds run side by side")
    parser.add_argument("--partitions", type=int, nargs="+", default=[1], help="taken in turn as schedulers start")
    parser.add_argument("--stack", choices=stacks.STACKS, default=_ON_HOSTS, help="any other implies --one-host")
    parser.add_argument(
        "--one-host", action="store_true", help="needs no root, and leaves out failovers, full disks and partitions"
    )
    parser.add_argument("--keep", action="store_true", help="keep the logs of seeds that pass, too")
    flags = parser.parse_args()
    if flags.at_once < 1 or len(set(flags.seeds)) < len(flags.seeds):
        parser.error("--at-once must be 1 or more, and no seed may be given twice")
    flags.one_host |= flags.stack != _ON_HOSTS
    return flags


def check_needs(flags):
    programs = [program for kind in stacks.STACKS[flags.stack] if kind for program in kind.programs]
    if lacking := [program for program in programs if not find(program)]:
        sys.exit(f"The long run needs {', '.join(lacking)}. Install with: make test-servers")
    if flags.one_host:
        print("On one host: failovers, full disks and network partitions are left out.")
    elif lacking := isolation.missing():
        sys.exit(
            f"Failovers, full disks and network partitions need: {', '.join(lacking)}.\n"
            "To leave those faults out: make chaos ARGS=--one-host"
        )


def main():
    flags = read_flags()
    check_needs(flags)
    home, began = Path(tempfile.mkdtemp(prefix="conductor-chaos-")), time.monotonic()
    seeds = [Seed(number, flags, home) for number in flags.seeds]
    print(f"{flags.stack}, {len(seeds)} seeds. Logs and ledgers are in {home}, and stay if a seed fails.", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_all(seeds, flags.at_once)
    except KeyboardInterrupt:
        print(f"Interrupted. The logs stay in {home}.")
    passed = [seed for seed in seeds if seed.process and seed.process.returncode == 0]
    shortfall = None
    if measured := {seed.number: found for seed in seeds if (found := seed.figures())}:
        title = f"Seeds {', '.join(map(str, measured))}: {time.monotonic() - began:,.0f} s on {os.cpu_count()} cores"
        total = figures.summed(list(measured.values()))
        print(f"\n{figures.tables(title, total)}\n")
        shortfall = figures.shortfall(total) if passed == seeds else None
    if shortfall:
        sys.exit(f"Not passed: {shortfall}. The logs stay in {home}.")
    if not flags.keep:
        for folder in [home] if passed == seeds else [seed.folder for seed in passed]:
            shutil.rmtree(folder)
    if passed != seeds:
        sys.exit(f"Not passed: seed {', '.join(str(seed.number) for seed in seeds if seed not in passed)}.")
    print("All seven promises were kept.")


if __name__ == "__main__":
    main()
