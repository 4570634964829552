"""conductor dashboard, and the part of `conductor up` that serves the pages."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from conductor.caller import Role
from conductor.cli.flags import DEFAULT_DATABASE, DatabaseFlag, PublicUrlFlag, grouped, setting
from conductor.cli.services.service_flags import LogFlags
from conductor.errors import ConductorError, UsageError
from conductor.tasks.limits import LARGEST_PAYLOAD, Limits
from conductor.times import parse_duration

if TYPE_CHECKING:
    from dashboard.server import Server
    from dashboard.settings import Grant, OidcSettings


def _access(flag: str, help: str, **more: Any) -> Any:
    return setting(flag, help, rich_help_panel="Dashboard access", **more)


def _oidc(name: str, help: str, metavar: str) -> Any:
    return setting(f"--oidc-{name}", help, metavar=metavar, rich_help_panel="Dashboard login with OpenID Connect")


def _team(name: str, who: str, kind: str) -> Any:
    # These variables fill the help's 80 columns, which leaves no room for a metavar.
    help = f"{who}, for one team's jobs, as TEAM={kind},TEAM={kind}."
    return setting(f"--oidc-team-{name}", help, metavar=" ", rich_help_panel="Teams in OpenID Connect")


def _tasks(name: str, help: str, most: int) -> Any:
    return setting(f"--task-{name}", help, min=1, max=most, metavar="N", rich_help_panel="Limits of the tasks API")


_LIMITS = Limits()


@dataclass(frozen=True, repr=False)
class DashboardFlags:
    listen: Annotated[str, setting("--listen", "Where to serve the dashboard.", metavar="HOST:PORT")] = "127.0.0.1:8080"
    password: Annotated[str, _access("--password", "For the user admin, an operator. Prefer the variable.")] = ""
    viewer_password: Annotated[str, _access("--viewer-password", "For the user viewer, who can only read.")] = ""
    no_login: Annotated[bool, _access("--no-login", "Serve beyond loopback with no login. Anyone can act.")] = False
    session_lifetime: Annotated[str, _access("--session-lifetime", "How long a login lasts.", metavar="DURATION")] = (
        "1d"
    )
    trusted_proxies: Annotated[
        int, _access("--trusted-proxies", "How many proxies stand in front.", min=0, max=16, metavar="N")
    ] = 0
    task_backlog: Annotated[int, _tasks("backlog", "Pending tasks of one command.", 10**12)] = _LIMITS.backlog
    task_rate: Annotated[int, _tasks("rate", "New tasks a second for one command.", 10**6)] = _LIMITS.rate
    task_payload: Annotated[int, _tasks("payload", "Bytes in one payload.", LARGEST_PAYLOAD)] = _LIMITS.payload
    oidc_issuer: Annotated[str, _oidc("issuer", "The provider.", "URL")] = ""
    oidc_client_id: Annotated[str, _oidc("client-id", "Our id at the provider.", "ID")] = ""
    oidc_client_secret: Annotated[str, _oidc("client-secret", "Our secret. Prefer the variable.", "TEXT")] = ""
    oidc_operator_groups: Annotated[str, _oidc("operator-groups", "Groups whose members may act.", "A,B")] = ""
    oidc_operator_emails: Annotated[str, _oidc("operator-emails", "Addresses or @domains that may act.", "A,B")] = ""
    oidc_viewer_groups: Annotated[str, _oidc("viewer-groups", "Groups whose members may read.", "A,B")] = ""
    oidc_viewer_emails: Annotated[str, _oidc("viewer-emails", "Addresses or @domains that may read.", "A,B")] = ""
    oidc_team_operator_groups: Annotated[str, _team("operator-groups", "Groups that may act", "GROUP")] = ""
    oidc_team_operator_emails: Annotated[str, _team("operator-emails", "Addresses that may act", "ADDRESS")] = ""
    oidc_team_viewer_groups: Annotated[str, _team("viewer-groups", "Groups that may read", "GROUP")] = ""
    oidc_team_viewer_emails: Annotated[str, _team("viewer-emails", "Addresses that may read", "ADDRESS")] = ""
    oidc_groups_claim: Annotated[str, _oidc("groups-claim", "The claim that lists groups.", "NAME")] = "groups"
    oidc_scopes: Annotated[str, _oidc("scopes", "What to ask the provider for.", "TEXT")] = "openid email profile"


def open_dashboard(flags: DashboardFlags, database_url: str, public_url: str | None) -> "Server":
    """Checks the settings and opens the port. Needs no database yet."""
    import structlog

    from conductor.addresses import is_loopback
    from conductor.process.listening import listen
    from conductor.store.database import Database
    from dashboard.server import THREADS, Server
    from dashboard.settings import Settings

    with ExitStack() as on_failure:
        listener = on_failure.enter_context(listen(flags.listen, "--listen"))
        settings = Settings(
            loopback=is_loopback(listener.getsockname()[0]),
            public_url=public_url or "",
            trusted_proxies=flags.trusted_proxies,
            password=flags.password,
            viewer_password=flags.viewer_password,
            oidc=_oidc_settings(flags),
            session_lifetime=_session_lifetime(flags),
            task_limits=Limits(flags.task_backlog, flags.task_rate, flags.task_payload),
        )
        if flags.no_login and settings.has_login:
            raise UsageError("--no-login contradicts the password or OpenID Connect settings; remove one or the other")
        if not (settings.has_login or settings.loopback or flags.no_login):
            raise UsageError(
                f"on {flags.listen} anyone who can reach this machine could read output and run jobs; "
                "set CONDUCTOR_PASSWORD or CONDUCTOR_OIDC_ISSUER, or accept that with --no-login"
            )
        if not settings.has_login and (not settings.loopback or settings.public_url):
            structlog.get_logger().warning("dashboard_has_no_login", listen=flags.listen)
        server = Server(listener, Database(database_url, connections=THREADS // 2), settings)
        on_failure.pop_all()
    return server


def _session_lifetime(flags: DashboardFlags) -> int:
    try:
        return parse_duration(flags.session_lifetime)
    except ValueError as error:
        raise UsageError(f"--session-lifetime: {error}") from None


def _oidc_settings(flags: DashboardFlags) -> "OidcSettings | None":
    from dashboard.settings import Members, OidcSettings

    def members(groups: str, emails: str) -> Members:
        # The name of a group may hold spaces.
        named = frozenset(group.strip() for group in groups.split(",")) - {""}
        return Members(named, frozenset(re.findall(r"[^\s,]+", emails.lower())))

    operators = members(flags.oidc_operator_groups, flags.oidc_operator_emails)
    viewers = members(flags.oidc_viewer_groups, flags.oidc_viewer_emails)
    teams = (
        *_team_grants(Role.OPERATOR, flags.oidc_team_operator_groups, flags.oidc_team_operator_emails),
        *_team_grants(Role.VIEWER, flags.oidc_team_viewer_groups, flags.oidc_team_viewer_emails),
    )
    if not (flags.oidc_issuer or flags.oidc_client_id or flags.oidc_client_secret or operators or viewers or teams):
        return None
    return OidcSettings(
        flags.oidc_issuer,
        flags.oidc_client_id,
        flags.oidc_client_secret.strip(),
        operators,
        viewers,
        flags.oidc_scopes.replace(",", " "),
        flags.oidc_groups_claim,
        teams=teams,
    )


def _team_grants(role: Role, groups: str, emails: str) -> list["Grant"]:
    from dashboard.settings import Grant, Members

    by_group = _by_team(f"--oidc-team-{role}-groups", re.split(r"[,\n]", groups), "billing=billing-devs")
    pairs = re.split(r"[\s,]", re.sub(r"[ \t]*=[ \t]*", "=", emails.lower()))
    by_email = _by_team(f"--oidc-team-{role}-emails", pairs, "billing=ada@example.com")
    return [
        Grant(team, role, Members(frozenset(by_group.get(team, ())), frozenset(by_email.get(team, ()))))
        for team in sorted({*by_group, *by_email})
    ]


def _by_team(flag: str, pairs: list[str], example: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for pair in filter(None, map(str.strip, pairs)):
        team, _, member = map(str.strip, pair.partition("="))
        if not (team and member):
            raise UsageError(f"{flag}: {pair[:80]!r} is not a pair such as {example}; name the team before each one")
        found.setdefault(team, set()).add(member)
    return found


@grouped
def dashboard(
    flags: DashboardFlags, logs: LogFlags, database: DatabaseFlag = DEFAULT_DATABASE, public_url: PublicUrlFlag = ""
) -> None:
    """Serve the status pages and the HTTP API."""
    import structlog

    from conductor.process.heaps import share_heaps
    from conductor.process.signals import stop_event
    from conductor.process.startup import wait_for_schema

    share_heaps()
    logs.apply()
    stop = stop_event()
    server = open_dashboard(flags, database, public_url)
    try:
        server.start()
        print(f"Dashboard: {server.url}", flush=True)
        # Meanwhile it answers probes, and everything else with 503.
        if wait_for_schema(server.db, stop):
            structlog.get_logger().info("dashboard_ready", url=server.url)
        while not stop.wait(1):
            if not server.is_serving():
                raise ConductorError("the dashboard stopped serving; its log says why")
    finally:
        server.stop()


def register(app: typer.Typer) -> None:
    app.command()(dashboard)
