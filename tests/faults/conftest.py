from contextlib import ExitStack

import pytest

from tests.faults.system import System
from tests.support.servers import MariaDB, Redis


@pytest.fixture
def system(tmp_path, mariadb_url, redis_url):
    """On the shared servers, which a test must leave alone."""
    with System(tmp_path, mariadb_url, redis_url) as made:
        yield made


@pytest.fixture
def closing():
    """`closing(thing)` enters it, and leaves it when the test is over."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def own_database(closing):
    return closing(MariaDB())


@pytest.fixture
def own_redis(closing):
    return closing(Redis())
