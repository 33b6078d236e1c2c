"""What a command imports, which is most of the time that a short one takes."""

import subprocess
import sys

from support.benchmark_files import write_json
from support.serving import scripted_server

SCRIPT = """
import sys
from longwatch.cli._main import main
assert not any(main(command.split()) for command in sys.argv[1:])
print(*sys.modules)
"""


def imported_by(*commands, folder=None):
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, *commands], cwd=folder, text=True)
    modules = set(printed.splitlines()[-1].split())
    assert "typer" in modules
    return modules


def test_help_waits_for_no_large_library():
    names = [
        "",
        "serve",
        "status",
        "ask",
        "find",
        "publish",
        "replay",
        "sweep",
        "score",
        "compare",
        "report",
        "bench recall",
        "bench speed",
    ]
    large = {"aiortc", "av", "cv2", "fastapi", "httpx", "jinja2", "ray", "torch"}
    assert not imported_by(*(f"{name} --help" for name in names)) & large


def test_scoring_reporting_and_dry_runs_need_neither_torch_nor_ray(tmp_path):
    write_json(tmp_path / "theirs.json", {"res_list": [{"pred": "(B)", "gt": "(B) Green."}]})
    (tmp_path / "questions.csv").write_text("video,time,question\nclip.mp4,1,Who?\n")
    commands = ["score mvbench theirs.json", "report theirs.json --benchmark mvbench"]
    commands.append("replay custom --annotations questions.csv --resend 4 --dry-run")
    assert not imported_by(*commands, folder=tmp_path) & {"ray", "torch"}


def test_status_and_the_version_wait_for_no_large_library():
    with scripted_server() as server:
        modules = imported_by(f"status {server.url}", "--version")
    assert not modules & {"aiortc", "av", "cv2", "fastapi", "mcp", "ray", "torch"}
