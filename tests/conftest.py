import os

import pytest

import longwatch.engine  # noqa: F401  # sets torch's thread options, so it comes before any test loads torch
from support.needs import DEFAULT_MODEL, QUICK_MODEL, need_model

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["LONGWATCH_JOURNAL_MB"] = "0"  # commands load no index, unless a test gives --journal-mb


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Read from disk once for each set-up: its tokenizer takes longer to load than most tests to run."""
    from longwatch.engine import _engine
    from support.tiny import save_smolvlm

    own, load, loaded = save_smolvlm(tmp_path_factory.mktemp("tiny-model")), _engine.load_model, {}

    def load_once(folder, family, setup):
        if str(folder) != own or setup.placement.static_passes:  # whose buffers are one engine's
            return load(folder, family, setup)
        if setup not in loaded:
            loaded[setup] = load(folder, family, setup)
        return loaded[setup]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_engine, "load_model", load_once)
        yield own


@pytest.fixture(scope="session")
def quick_model():
    return need_model(QUICK_MODEL)


@pytest.fixture(scope="session")
def default_model():
    return need_model(DEFAULT_MODEL)


@pytest.fixture(scope="session")
def _tiny_index_folder(tmp_path_factory):
    from support.tiny import save_index

    return save_index(tmp_path_factory.mktemp("tiny-index"))


@pytest.fixture
def tiny_index(_tiny_index_folder, monkeypatch):
    """Engines made in this test load an index with random weights."""
    from support.tiny import use_index

    use_index(monkeypatch, _tiny_index_folder)
    return _tiny_index_folder
