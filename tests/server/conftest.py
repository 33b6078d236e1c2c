import pytest

from support.clips import numbered_clip
from support.serving import scripted_server


@pytest.fixture(scope="session")
def _shared_server():
    with scripted_server() as client:
        yield client


@pytest.fixture
def server(_shared_server):
    """A server with default options and no streams. Its metrics carry over from earlier tests."""
    yield _shared_server
    backend = _shared_server.backend
    backend.max_frames = None
    backend.may_fetch.set()
    backend.may_ingest.set()
    backend.may_finish.set()
    for stream in _shared_server.get("/v1/streams").json()["data"]:
        _shared_server.delete(f"/v1/streams/{stream['name']}")
    backend.reset()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return numbered_clip(tmp_path_factory.mktemp("clips") / "numbers.mp4", seconds=3, fps=10)
