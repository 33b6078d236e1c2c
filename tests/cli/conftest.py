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
