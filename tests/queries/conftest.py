import pytest

from tests.support.store import Bench


@pytest.fixture
def everywhere(any_database_url):
    """For tests whose subject is the SQL."""
    with Bench(any_database_url) as bench:
        yield bench


@pytest.fixture
def bench(sqlite_url):
    with Bench(sqlite_url) as bench:
        yield bench
