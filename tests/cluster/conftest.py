import pytest

from support.cluster import local_cluster


@pytest.fixture(scope="session")
def cluster():
    """Room for two workers. A driver's actors end with it, so tests can share the cluster."""
    with local_cluster() as started:
        yield started
