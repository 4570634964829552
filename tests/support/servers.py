"""Private MariaDB, MySQL, PostgreSQL and Redis servers. `server.Server` has what they share."""

import itertools
import os
import signal
import socket
from contextlib import closing, suppress
from pathlib import Path

from tests.support.programs import find, require
from tests.support.server import Server

__all__ = ["PASSWORD", "USER", "MariaDB", "MySQL", "PostgreSQL", "Redis", "Server", "find", "require"]

USER = "conductor"
PASSWORD = "test-db-s3cret"
_numbers = itertools.count(1)


class _SQLServer(Server):
    scheme = ""

    def connect(self, database=None):
        """A driver's connection with every privilege, in autocommit mode."""
        raise NotImplementedError

    def sql(self, statement, database=None):
        with closing(self.connect(database)) as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def new_database(self):
        """Create an empty database and return its URL."""
        name = f"test_{next(_numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return f"{self.scheme}://{USER}:{PASSWORD}@{self.host}:{self.port}/{name}"


class _MySQLFamily(_SQLServer):
    scheme = "mysql"

    def settings(self):
        common = ["--no-defaults", f"--datadir={self.data}", f"--tmpdir={self.folder}", "--performance-schema=OFF"]
        if os.geteuid() == 0:
            common.append("--user=root")
        if self.durable:
            return [*common, "--innodb-flush-log-at-trx-commit=1", "--innodb-buffer-pool-size=2G"]
        return [
            *common,
            "--innodb-flush-log-at-trx-commit=2",
            "--innodb-flush-method=nosync",
            "--innodb-doublewrite=0",
            "--innodb-file-per-table=0",
            "--innodb-buffer-pool-size=64M",
            "--innodb-use-native-aio=0",
            "--skip-log-bin",
        ]

    def command(self):
        accounts = self.folder / "accounts.sql"
        accounts.write_text(
            f"CREATE USER IF NOT EXISTS '{USER}'@'{self.host}' IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO '{USER}'@'{self.host}' WITH GRANT OPTION;\n"
        )
        return [
            self.program,
            *self.settings(),
            f"--bind-address={self.host}",
            f"--port={self.port}",
            f"--socket={self.folder}/socket",
            f"--init-file={accounts}",
            "--skip-name-resolve",
            "--max-connections=500",
            "--max-connect-errors=1000000",
        ]

    def connect(self, database=None):
        import pymysql

        return pymysql.connect(
            host=self.host, port=self.port, user=USER, password=PASSWORD, database=database, autocommit=True
        )

    def answers(self):
        import pymysql

        with suppress(pymysql.OperationalError):
            return self.sql("SELECT 1")
        return False


class MariaDB(_MySQLFamily):
    programs = ("mariadbd", "mariadb-install-db")

    def settings(self):
        return [*super().settings(), *([] if self.durable else ["--debug-no-sync", "--innodb-log-file-size=16M"])]

    def initialise(self):
        self.run([find("mariadb-install-db"), *self.settings(), "--skip-test-db", "--skip-name-resolve"])


class MySQL(_MySQLFamily):
    programs = ("mysqld",)

    def initialise(self):
        self.run([self.program, *self.settings(), "--initialize-insecure"])

    def command(self):
        return [*super().command(), "--mysqlx=OFF"]


class PostgreSQL(_SQLServer):
    programs = ("postgres", "initdb")
    scheme = "postgresql"
    stop_signal = signal.SIGINT  # TERM would wait for every client to leave
    refuses_root = True

    def initialise(self):
        password = self.folder / "password"
        password.write_text(PASSWORD)
        password.chmod(0o644)
        initdb = Path(self.program).with_name("initdb")
        account = [f"--username={USER}", f"--pwfile={password}", "--auth=scram-sha-256"]
        self.run([initdb, "-D", self.data, *account, "--encoding=UTF8", "--locale=C", "--no-sync"])

    def command(self):
        settings = [f"listen_addresses={self.host}", "unix_socket_directories=", "max_connections=300"]
        if self.durable:
            settings += ["shared_buffers=2GB"]
        else:
            settings += ["shared_buffers=32MB", "fsync=off", "full_page_writes=off"]
        return [self.program, "-D", self.data, "-p", str(self.port), *(f"--{setting}" for setting in settings)]

    def connect(self, database=None):
        import psycopg

        return psycopg.connect(
            host=self.host, port=self.port, user=USER, password=PASSWORD, dbname=database or "postgres", autocommit=True
        )

    def answers(self):
        import psycopg

        with suppress(psycopg.OperationalError):
            return self.sql("SELECT 1")
        return False

    def close(self):
        if self.running:
            # An immediate shutdown, which unlike KILL gives back the shared memory.
            self.stop_signal = signal.SIGQUIT
            self.stop()
        super().close()


class Redis(Server):
    """Unless it is durable, a restart wipes it."""

    programs = ("redis-server",)
    DATABASES = 256

    @property
    def url(self):
        return f"redis://{self.host}:{self.port}/0"

    def command(self):
        settings = {
            "bind": self.host,
            "port": self.port,
            "dir": self.data,
            "databases": self.DATABASES,
            "save": "",
            "appendonly": "yes" if self.durable else "no",
        }
        return [self.program, *(word for name, value in settings.items() for word in (f"--{name}", str(value)))]

    def answers(self):
        with suppress(OSError), socket.create_connection((self.host, self.port), timeout=5) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(64).startswith((b"+PONG", b"-NOAUTH"))
        return False

    def new_database(self):
        """The URL of an empty database that no recent caller was given."""
        import redis

        url = f"redis://{self.host}:{self.port}/{1 + next(_numbers) % (self.DATABASES - 1)}"
        with redis.Redis.from_url(url) as client:
            client.flushdb()
        return url
