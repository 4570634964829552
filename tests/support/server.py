"""The life of a private server: a temporary folder, a loopback port and one process."""

import atexit
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.process_table import descendants, is_awake, is_running, signal_family
from tests.support.programs import require
from tests.support.waiting import free_port, wait_for


class Server:
    """Use as `with Redis() as server:`, or call `start()` and at last `close()`.

    `arguments` are added to the server's command line. With `durable=True` it syncs each commit to disk, as in
    production. Without, databases still keep their commits when killed, but would not through a power cut.
    """

    programs = ()
    stop_signal = signal.SIGTERM
    refuses_root = False
    host = "127.0.0.1"

    def __init__(self, *arguments, durable=False):
        self.program = require(*self.programs)
        self.arguments = [str(argument) for argument in arguments]
        self.durable = durable
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"conductor-{type(self).__name__.lower()}-"))
        self.data = self.folder / "data"
        self.process = None
        self._account = {}
        if self.refuses_root and os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        atexit.register(self.close)

    def initialise(self):
        """Create `self.data`. Called before the first start."""
        self.data.mkdir()

    def command(self):
        raise NotImplementedError

    def answers(self):
        raise NotImplementedError

    @property
    def pid(self):
        return self.process.pid

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def spawn(self, command):
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.folder, **self._account
            )

    def run(self, command):
        if self.spawn(command).wait():
            raise RuntimeError(f"{command[0]} failed:\n{self.log[-4000:]}")

    def start(self):
        """Start, or start again on the same port and data, and wait until it answers."""
        if self.running:
            return self
        if not self.data.exists():
            self.initialise()
        self.process = self.spawn([*self.command(), *self.arguments])
        wait_for(lambda: not self.running or self.answers(), 240, f"{self.program} to answer")
        if not self.running:
            raise RuntimeError(f"{self.program} exited:\n{self.log[-4000:]}")
        return self

    def stop(self):
        if self.running:
            self.thaw()
            self.process.send_signal(self.stop_signal)
            try:
                self.process.wait(60)
            except subprocess.TimeoutExpired:
                self.kill()

    def kill(self):
        if self.running:
            self.process.send_signal(signal.SIGSTOP)  # so that it forks nothing more
            children = descendants(self.pid)
            signal_family(self.pid, signal.SIGKILL)
            self.process.wait()
            wait_for(lambda: not any(map(is_running, children)), what=f"the children of {self.program} to end")

    def restart(self):
        self.stop()
        return self.start()

    def freeze(self):
        """Connections stay open and new ones are accepted, but nothing is answered."""
        family = signal_family(self.pid, signal.SIGSTOP)
        wait_for(lambda: not any(map(is_awake, family)), what=f"{self.program} to freeze")

    def thaw(self):
        signal_family(self.pid, signal.SIGCONT)

    def close(self):
        """End the server and delete its data."""
        atexit.unregister(self.close)
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()
