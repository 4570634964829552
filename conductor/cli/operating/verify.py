"""`conductor verify`: whether an installation works, after a deploy."""

import time
from collections.abc import Callable
from typing import Annotated

import typer

from conductor.cli.flags import DEFAULT_DATABASE, DatabaseFlag, duration
from conductor.cli.operating.connection import local_caller, open_migrated
from conductor.cli.services.service_flags import as_typed, queue_name
from conductor.errors import ConductorError
from conductor.text import printable
from conductor.times import SECOND, format_duration

QueuesFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--queue", help="Send a canary through this queue. May be repeated.", parser=queue_name, metavar="NAME"
    ),
]


def verify(
    database: DatabaseFlag = DEFAULT_DATABASE,
    queues: QueuesFlag = None,
    timeout: Annotated[int, typer.Option(help="How long to wait.", parser=duration, metavar="DURATION")] = as_typed(
        "60s"
    ),
) -> None:
    """After a deploy: wait for the new crontabs to load, try each --queue, and exit with 1 unless all is healthy."""
    from conductor.runs.records import LIVE
    from conductor.store.rows import get_runs
    from conductor.store.runs.canary import send_canary
    from conductor.store.system.nodes import get_fleet
    from conductor.views.status import status

    db, deadline, faults = open_migrated(database), time.monotonic() + timeout / SECOND, []
    waited = format_duration(timeout)

    def comes_true(condition: Callable[[], bool]) -> bool:
        while not (is_true := condition()) and time.monotonic() < deadline:
            time.sleep(0.2)
        return is_true

    keys = {queue: send_canary(db, queue).key for queue in dict.fromkeys(queues or ())}
    # Otherwise the status might still be that of the crontabs from before the deploy.
    if not comes_true(lambda: get_fleet(db).has_loaded()):
        faults.append(f"after {waited} no scheduler leads, or some scheduler's crontabs are not the ones in force")
    comes_true(lambda: all(run.state not in LIVE for run in get_runs(db, keys.values()).values()))
    canaries = get_runs(db, keys.values())
    for queue, key in keys.items():
        if (run := canaries[key]).state == "succeeded":
            print(f"The canary of queue {queue} ran on {run.worker}.")
        else:
            end = f"is still {run.state} after {waited}" if run.state in LIVE else f"ended as {run.state}: {run.reason}"
            faults.append(f"the canary of queue {queue} {end}")

    view = status(db, local_caller())
    for concern in view["concerns"]:
        print(printable(f"{concern['severity']}: {concern['message']}"))
    for problem in view["crontab_problems"]:
        place = f"{problem['file']}:{problem['line']}" if problem["line"] else problem["file"]
        print(printable(f"{place}: {problem['severity']}: {problem['message']}"))
    if not view["healthy"]:
        faults.append("the installation is not healthy")
    if faults:
        raise ConductorError("; ".join(faults))
    print("The installation is healthy.")


def register(app: typer.Typer) -> None:
    app.command()(verify)
