import pytest

from tests.support.store import Bench


@pytest.fixture
def bench(sqlite_url):
    with Bench(sqlite_url) as made:
        yield made
