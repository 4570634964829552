"""Running commands through a real supervisor."""

import uuid

from conductor.definition import Definition, Options
from jobqueue.execution.supervisor import Supervisor
from tests.support.waiting import wait_for


def define(command, user=None, environment=None, **options):
    return Definition(command, tuple((environment or {}).items()), user, Options(**options))


def output_of(execution):
    return b"".join(data for _, data in execution.output.take())


class Commands:
    """On leaving, it checks that every start had exactly one `on_exit`."""

    def __init__(self, **settings):
        self.started = []
        self.exited = []
        self.supervisor = Supervisor(self.exited.append, **settings)

    def start(self, definition, stdin=None, variables=None):
        """A bare command gets a home that exists, which the account running the tests may lack."""
        definition = define(definition, environment={"HOME": "/"}) if isinstance(definition, str) else definition
        self.started.append(self.supervisor.start(uuid.uuid4().hex, definition, variables or {}, stdin))
        return self.started[-1]

    def wait(self, execution):
        wait_for(lambda: execution.exit, 60, "the command to end")
        return execution.exit

    def run(self, definition, **options):
        """Its exit and its output."""
        execution = self.start(definition, **options)
        return self.wait(execution), output_of(execution)

    def first_line(self, execution):
        """Wait for the line with which a command says that it is ready."""
        return wait_for(lambda: output_of(execution), what="a line of output").decode().strip()

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.supervisor.close()
        if kind is None:
            assert sorted(map(id, self.exited)) == sorted(map(id, self.started))
