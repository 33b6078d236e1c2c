import sys

import pytest

from longwatch.engine import InputError, Policy
from longwatch.replay._run.policy_source import check_unedited, policy_digest

NAME = "lab.mine:Mine"
FILES = {
    "lab/__init__.py": "",
    "lab/mine.py": """
import torch
from longwatch.engine import Policy
from .base import Base

class Mine(Base):
    def select(self, memory, budget):
        from lab_settings import KEPT
        return memory.keep(memory.moments[-KEPT:])
""",
    "lab/base.py": "from longwatch.engine import *\nclass Base(Policy):\n    stride = 1\n",
    "lab/plots.py": "",
    "lab_settings.py": "KEPT = 1\n",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes the files, with some text added, and gives the digest that a new process would get."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "lab").mkdir()

    def unload():
        for name in ("lab", "lab.mine", "lab.base"):
            sys.modules.pop(name, None)

    def write(added=None):
        for name, text in FILES.items():
            (tmp_path / name).write_text(text + (added or {}).get(name, ""))
        unload()
        return policy_digest(NAME)

    yield write
    unload()


def test_an_edit_counts_wherever_the_policy_takes_code_from(write):
    first = write()
    for name in ("lab/__init__.py", "lab/mine.py", "lab/base.py", "lab_settings.py"):
        assert write({name: "KEPT = 2\n"}) != first
    assert write({"lab/plots.py": "KEPT = 2\n", "lab/mine.py": "\r\n\r\n# a thought\r\n"}) == first
    assert policy_digest("window") is None


def test_the_digest_is_of_the_code_that_runs(write, tmp_path):
    first = write()
    check_unedited(NAME)
    (tmp_path / "lab/base.py").write_text("class Base(")
    assert policy_digest(NAME) == first
    with pytest.raises(InputError, match="edited after it was loaded"):
        check_unedited(NAME)


def test_a_class_from_a_notebook_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "cells", cells := type(sys)("cells"))
    cells.Mine = type("Mine", (Policy,), {"select": None, "__module__": "cells"})
    with pytest.raises(InputError, match="must be defined in a file"):
        policy_digest("cells:Mine")
