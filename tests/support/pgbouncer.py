"""A private PgBouncer in transaction mode, in front of a private PostgreSQL."""

from contextlib import suppress
from urllib.parse import urlsplit

from tests.support.server import Server
from tests.support.servers import PASSWORD, USER


class PgBouncer(Server):
    """`with PgBouncer(postgresql) as pool:`, then hand `pool.route(url)` to the client.

    Keyword arguments are added to its settings, such as `default_pool_size=2`.
    """

    programs = ("pgbouncer",)
    refuses_root = True

    def __init__(self, postgresql, **settings):
        super().__init__()
        self.postgresql = postgresql
        self.settings = {
            "listen_addr": self.host,
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": self.data / "users",
            "admin_users": USER,
            "pool_mode": "transaction",
            "default_pool_size": 20,
            "max_client_conn": 500,
            # A client then seldom meets the same session twice, so whatever relies on one fails.
            "server_round_robin": 1,
            "server_login_retry": 1,
            "log_connections": 0,
            "log_disconnections": 0,
            **settings,
        }

    def route(self, url):
        """The same URL, through the pool."""
        return urlsplit(url)._replace(netloc=f"{USER}:{PASSWORD}@{self.host}:{self.port}").geturl()

    def initialise(self):
        super().initialise()
        lines = ["[databases]", f"* = host={self.postgresql.host} port={self.postgresql.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in self.settings.items()]
        (self.data / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        (self.data / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        for path in (self.data, *self.data.iterdir()):
            path.chmod(0o755)

    def command(self):
        return [self.program, str(self.data / "pgbouncer.ini")]

    def show(self, subject):
        """The rows of SHOW on its admin console, such as `show("POOLS")`."""
        import psycopg
        from psycopg.rows import dict_row

        account = {"user": USER, "password": PASSWORD, "dbname": "pgbouncer"}
        with psycopg.connect(host=self.host, port=self.port, autocommit=True, row_factory=dict_row, **account) as admin:
            return admin.execute(f"SHOW {subject}").fetchall()

    def answers(self):
        import psycopg

        with suppress(psycopg.OperationalError):
            return bool(self.show("VERSION"))
        return False
