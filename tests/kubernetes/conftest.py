import pytest

from tests.kubernetes.cluster import Cluster, Namespace
from tests.kubernetes.release import Release


@pytest.fixture(scope="module")
def api_server():
    """etcd and the API server, with no node. Its tests run on its network, out of reach of the shared servers."""
    with Cluster().running("--control-plane") as cluster:
        yield cluster


@pytest.fixture
def namespace(api_server):
    return Namespace(api_server)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        for value in getattr(item, "funcargs", {}).values():
            if isinstance(value, Release):
                report.sections.append(("pods", value.story()))
    return report
