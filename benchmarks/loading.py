"""How long a large crontab takes to load and to reload, and how late that makes a job that is due every second.

python -m benchmarks.loading [--stack STACK] [--lines N ...]
"""

import argparse
import re
import time
from pathlib import Path

from benchmarks.stacks import STACKS, milliseconds, running


def crontab(system, lines, hour):
    """Distinct commands on 1,680 schedules, none of which comes due meanwhile."""
    month = (time.gmtime().tm_mon + 5) % 12 + 1
    jobs = (f"{n % 60} {hour} {n // 60 % 28 + 1} {month} * /opt/app/report --customer {n}\n" for n in range(lines))
    return system.timed_line("@every 1s") + "".join(jobs)


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=STACKS, default="redis")
    parser.add_argument("--lines", type=int, nargs="+", default=[25_000, 50_000, 100_000])
    options = parser.parse_args()
    for lines in options.lines:
        with running(options.stack) as system:
            system.load(crontab(system, 0, 3))
            text = crontab(system, lines, 3)
            for what, edited in {"load": text, "add a line": text + "@yearly true\n"}.items():
                began = time.time()
                system.load(edited)
                ended = time.time()
                time.sleep(1.5)
                lateness = [late for due, late in system.starts() if began <= due <= ended + 1]
                memory = peak_megabytes(system.conductor.processes[-1].pid)
                print(f"{lines:,} lines, {what}: {ended - began:.1f} s, peak {memory:.0f} MB; ", end="")
                print(f"{len(lateness)} runs meanwhile, late {milliseconds(lateness)}")


if __name__ == "__main__":
    main()
