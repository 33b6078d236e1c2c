import json
import os
from typing import NamedTuple

import pytest

from longwatch.cli._main import main


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str

    def json(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)

    def refusal(self):
        assert (self.status, self.stdout) == (2, "")
        [line] = self.stderr.splitlines()
        return line


@pytest.fixture(scope="session")
def _loaded():
    return {}


@pytest.fixture
def tiny_model(tiny_model, _loaded, monkeypatch):
    """Read from disk once for each set-up: its tokenizer takes longer to load than most commands to run."""
    from longwatch.engine import _engine

    load = _engine.load_model

    def load_once(*arguments):
        if (key := repr(arguments)) not in _loaded:
            _loaded[key] = load(*arguments)
        return _loaded[key]

    monkeypatch.setattr(_engine, "load_model", load_once)
    return tiny_model


@pytest.fixture
def longwatch(capsys, monkeypatch):
    """Runs the command in this process, whatever options the developer's own environment sets."""
    for name in list(os.environ):
        if name.startswith("LONGWATCH_") and not name.startswith("LONGWATCH_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LONGWATCH_JOURNAL_MB", "0")

    def run(*arguments):
        capsys.readouterr()
        return Finished(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run
