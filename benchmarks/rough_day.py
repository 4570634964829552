"""Whether memory stays flat when jobs go wrong, crontabs change and people look, all many times a second.

    python -m benchmarks.rough_day [--stack STACK] [--minutes N]

Jobs fail, are retried, time out, overlap, print a lot, leave children, follow one another and run out of memory.
Alerts go to a receiver here. Meanwhile tasks are created, lines come and go, and pages and metrics are fetched.
"""

import argparse
import itertools
import time
from urllib.request import urlopen

import psutil

from benchmarks.stacks import STACKS, count_lines, running
from conductor.client.http import Api
from tests.support.receivers import WebReceiver
from tests.support.waiting import free_port

_COPIES = 8
_KINDS = {  # options and command, by name
    "quiet": ("", "true"),
    "follows": ("after=quiet-{copy}", "true"),
    "flaps": ("alert-after=1", "echo $CONDUCTOR_RUN_ID; test $(($(date +\\%s) / 3 \\% 2)) = 0"),
    "fails": ("retries=2 backoff=1s overlap=allow", "echo $CONDUCTOR_RUN_ID >&2; false"),
    "hangs": ("timeout=2s", "sleep 60"),
    "replaced": ("overlap=replace", "sleep 60"),
    "prints": ("", "head -c 100000 /dev/urandom | base64"),
    "leaves": ("", "sleep 2 &"),
    "swells": ("memory=1MiB", 'awk \'BEGIN { text = sprintf("\\%4000000s", 1); system("sleep 5") }\''),
}
_PAGES = ("/", "/metrics", "/timeline", "/runs", "/dead-letters", "/trends", "/audit")
_EDIT_EVERY = 3  # seconds
_TURN = 0.1


def crontab(counted, edit):
    """Each edit changes one job's command, and puts a new job in the place of another."""
    count = f"echo >> {counted}"
    lines = ['MAILTO=""', "# conductor-defaults: team=shop", "# conductor: name=errand", f"#@task {count}; cat"]
    for copy, (kind, (options, command)) in itertools.product(range(_COPIES), _KINDS.items()):
        lines += [
            f"# conductor: name={kind}-{copy} {options}".format(copy=copy),
            f"@every 1s {count}; {command}",
        ]
    lines += ["# conductor: name=edited", f"@every 1s {count}; echo {edit}"]
    lines += [f"# conductor: name=passing-{edit}", f"@every 1s {count}"]
    return "\n".join(lines) + "\n"


def use(address, api, turn):
    api.post("/tasks", command="errand", payload={"turn": turn}, idempotency_key=f"turn-{turn}")
    run = api.get("/runs", limit=1)["items"][0]
    for path in (_PAGES[turn % len(_PAGES)], f"/runs/{run['id']}", f"/jobs/{run['job_id']}"):
        with urlopen(f"http://{address}{path}") as answer:
            answer.read()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--minutes", type=int, default=30)
    options = parser.parse_args()
    address = f"127.0.0.1:{free_port()}"
    with WebReceiver() as alerts:
        alerting = {"CONDUCTOR_ALERT_URL": f"json://{alerts.address}", "CONDUCTOR_ALERT_WINDOW": "1s"}
        with running(options.stack, settings={"CONDUCTOR_LISTEN": address, **alerting}) as system:
            conductor, api, turns = system.conductor, Api(f"http://{address}", None), itertools.count()
            system.load(crontab(system.clocks, 0))
            if options.stack != "embedded":
                conductor.start("dashboard").wait_for_log("dashboard_ready")
            time.sleep(2)  # until there is a run to look at
            ours = {process.command[3]: psutil.Process(process.pid) for process in conductor.processes}
            print("| Minutes | Runs | Alerts |", *(f"`{name}`: RSS, MB; open files |" for name in ours))
            print("|---" * (3 + len(ours)) + "|")
            began, edit = time.monotonic(), 0
            for minute in range(1, options.minutes + 1):
                while (passed := time.monotonic() - began) < minute * 60:
                    use(address, api, next(turns))
                    if passed // _EDIT_EVERY > edit:
                        edit += 1
                        conductor.write("tabs/benchmark", crontab(system.clocks, edit))
                    time.sleep(_TURN)
                sizes = (f"{each.memory_info().rss / 1e6:.1f}; {each.num_fds()} |" for each in ours.values())
                print(f"| {minute} | {count_lines(system.clocks):,} | {len(alerts.requests):,} |", *sizes, flush=True)


if __name__ == "__main__":
    main()
