"""The commands that keep running: `up`, `scheduler` and `worker`.

Each catches signals before its slow imports, so that a stop during start-up is a clean one.
"""

from typing import Annotated

import typer

from conductor.cli.crontabs.crontab_flags import PathsArgument
from conductor.cli.flags import DEFAULT_DATABASE, DatabaseFlag, PublicUrlFlag, grouped, setting
from conductor.cli.services.alert_flags import AlertFlags
from conductor.cli.services.dashboard import DashboardFlags, open_dashboard
from conductor.cli.services.pod_flags import PodFlags
from conductor.cli.services.service_flags import (
    BROKER_HELP,
    ElectionFlags,
    HealthFlag,
    LogFlags,
    SchedulerFlags,
    WorkerFlags,
)
from conductor.process.heaps import share_heaps
from conductor.process.signals import stop_event

BrokerFlag = Annotated[str, setting("--broker", BROKER_HELP, metavar="URL", show_default=False)]


@grouped
def up(
    paths: PathsArgument,
    *,
    database: DatabaseFlag = DEFAULT_DATABASE,
    broker: Annotated[str, setting("--broker", BROKER_HELP, metavar="URL")] = "memory://",
    scheduling: SchedulerFlags,
    working: WorkerFlags,
    serving: DashboardFlags,
    alerting: AlertFlags,
    public_url: PublicUrlFlag = "",
    logs: LogFlags,
) -> None:
    """Run crontabs on this machine: scheduler, worker and status page in one process."""
    stop = stop_event()
    from conductor.cli.services import assembly
    from conductor.cli.services.local_folder import LocalFolder
    from conductor.process.startup import wait_for_schema
    from conductor.store import migrate

    share_heaps()
    logs.apply()
    assembly.require_paths(paths)
    db = assembly.open_database(database)
    broker = assembly.check_broker(broker, in_one_process=True)
    folder = LocalFolder(db)
    folder.occupy(paths, scheduling.team_paths or [])
    server = open_dashboard(serving, database, public_url)
    alerts, electing = alerting.settings(public_url or server.url), ElectionFlags("database")
    scheduler = assembly.build_scheduler(db, broker, paths, scheduling, electing, alerts, has_boot=True)
    if scheduling.migrate:
        migrate.upgrade(db)
    if not wait_for_schema(db, stop):
        return
    worker = assembly.build_worker(db, broker, working, scheduling.shadow)
    folder.recall()
    for service in (worker, scheduler, server):
        service.start()
    assembly.shorten_pauses()
    print(f"Cron Conductor is up. Status page: {server.url}  (Ctrl-C stops it)", flush=True)

    def stop_scheduling() -> None:
        scheduler.stop()
        folder.leave()

    assembly.run_worker(worker, stop, before_drain=stop_scheduling)
    server.stop()


@grouped
def scheduler(
    paths: PathsArgument,
    *,
    broker: BrokerFlag,
    database: DatabaseFlag = DEFAULT_DATABASE,
    scheduling: SchedulerFlags,
    electing: ElectionFlags,
    alerting: AlertFlags,
    public_url: PublicUrlFlag = "",
    health_listen: HealthFlag = None,
    logs: LogFlags,
) -> None:
    """Load crontabs and queue each run when it is due. Start several: one leads, the others stand by."""
    stop = stop_event()
    from conductor.cli.services import assembly
    from conductor.process.startup import wait_for_schema

    share_heaps()
    logs.apply()
    db = assembly.open_database(database)
    broker, alerts = assembly.check_broker(broker), alerting.settings(public_url)
    service = assembly.build_scheduler(db, broker, paths, scheduling, electing, alerts, has_boot=False)
    assembly.serve_health(health_listen, service, db, scheduling.on_demand or ())
    if wait_for_schema(db, stop, upgrade=scheduling.migrate):
        service.start()
        assembly.shorten_pauses()
        stop.wait()
        service.stop()


@grouped
def worker(
    *,
    broker: BrokerFlag,
    database: DatabaseFlag = DEFAULT_DATABASE,
    working: WorkerFlags,
    pods: PodFlags,
    health_listen: HealthFlag = None,
    logs: LogFlags,
) -> None:
    """Execute runs as cron would. On SIGTERM it takes nothing new and lets running jobs finish."""
    stop = stop_event()
    from conductor.cli.services import assembly
    from conductor.process.startup import wait_for_schema

    share_heaps()
    logs.apply()
    db = assembly.open_database(database)
    service = assembly.build_worker(db, assembly.check_broker(broker), working, pods=pods)
    assembly.serve_health(health_listen, service, db)
    if wait_for_schema(db, stop):
        service.start()
        assembly.shorten_pauses()
        assembly.run_worker(service, stop)


def register(app: typer.Typer) -> None:
    for command in (up, scheduler, worker):
        app.command()(command)
