import pytest

from longwatch.engine import Engine
from support.staged import SCRIPT, stage, watched
from support.tiny import save_index, use_index


@pytest.fixture(scope="module")
def staged(tiny_model, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        use_index(patch, save_index(tmp_path_factory.mktemp("index")))
        looks = stage(patch)
        with Engine(tiny_model, precision="exact", device="cpu", budget=200) as engine:
            yield engine, looks


@pytest.fixture(scope="module")
def room(staged):
    return watched(staged, SCRIPT, range(76))
