"""The modules that Windows lacks, hidden from ours. Libraries, which see Linux here, keep them."""

import subprocess
import sys

import pytest

from support.benchmark_files import write_json

SCRIPT = """
import builtins, importlib, sys

POSIX_ONLY = {"curses", "fcntl", "grp", "pty", "pwd", "readline", "resource", "syslog", "termios", "tty"}
plain_import = builtins.__import__

def import_as_on_windows(name, globals=None, *rest, **options):
    if name in POSIX_ONLY and (globals or {}).get("__name__", "").startswith("longwatch."):
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return plain_import(name, globals, *rest, **options)

builtins.__import__ = import_as_on_windows
from longwatch.cli._main import main

assert not any(main(command.split()) for command in sys.argv[1:])
for name in ("engine._engine", "replay._bench", "replay._run.live", "server._serve", "server._config"):
    importlib.import_module(f"longwatch.{name}")
"""


@pytest.mark.slow
def test_the_commands_need_no_module_that_only_posix_has(tmp_path):
    write_json(tmp_path / "theirs.json", {"res_list": [{"pred": "(B)", "gt": "(B) Green."}]})
    (tmp_path / "questions.csv").write_text("video,time,question\nclip.mp4,1,Who?\n")
    commands = ["score mvbench theirs.json", "replay custom --annotations questions.csv --dry-run"]
    subprocess.run([sys.executable, "-c", SCRIPT, *commands], cwd=tmp_path, check=True)
