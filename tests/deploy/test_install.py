"""The Makefile's install, with stand-ins for Python, pip and nvidia-smi that only take notes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.needs import need_program

ROOT = Path(__file__).parents[2]
PACKAGES = ".venv/lib/python3.11/site-packages"
CPU_INDEX, OWN_INDEX = "http://127.0.0.1/cpu", "http://127.0.0.1/own"
PYTHON = f"""
[ "$1" = -m ] || exit 0
echo "venv" >> calls
[ "$3" != --clear ] || rm -rf .venv
mkdir -p .venv/bin {PACKAGES}
cp stand-ins/pip .venv/bin/pip
for program in longwatch pytest; do cp stand-ins/nothing .venv/bin/$program; done
"""
PIP = """
[ "$1" != --version ] || exit 0
echo "$*" >> calls
case "$*" in *"${FAIL_ON:-never}"*) exit 1;; esac
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the CPU build is for Linux")


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        for name in ("stand-ins", "deploy"):
            (folder / name).mkdir()
        for name in ("Makefile", "pyproject.toml", "constraints.txt", "deploy/install.sh"):
            shutil.copy(ROOT / name, folder / name)
        for name, script in {
            "python3": PYTHON,
            "pip": PIP,
            "nothing": "",
            "nvidia-smi": 'test "$GPU"',
        }.items():
            (path := folder / "stand-ins" / name).write_text(f"#!/bin/sh\n{script}")
            path.chmod(0o755)

    def make(self, target="run", fails=False, **variables):
        """The calls that it made."""
        (calls := self.folder / "calls").write_text("")
        run = subprocess.run(
            [need_program("make"), target, f"TORCH_CPU_INDEX={CPU_INDEX}"],
            cwd=self.folder,
            env={"PATH": f"{self.folder / 'stand-ins'}:{os.environ['PATH']}"} | variables,
            capture_output=True,
        )
        assert bool(run.returncode) == fails, run.stderr
        return calls.read_text().splitlines()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def indexes(calls):
    return [call.partition("--index-url ")[2].split()[0] for call in calls if "--index-url" in call]


@pytest.mark.parametrize(
    ("target", "variables", "expected"),
    [
        ("run", {}, [CPU_INDEX]),
        ("run", {"FAIL_ON": CPU_INDEX}, [CPU_INDEX]),
        ("run", {"GPU": "yes"}, []),
        ("run", {"TORCH_INDEX_URL": ""}, []),
        ("run", {"TORCH_INDEX_URL": OWN_INDEX, "GPU": "yes"}, [OWN_INDEX]),
        ("test", {}, []),
        ("test", {"TORCH_INDEX_URL": OWN_INDEX}, [OWN_INDEX]),
    ],
)
def test_where_torch_comes_from(checkout, target, variables, expected):
    calls = checkout.make(target, **variables)
    assert indexes(calls) == expected and "--editable" in calls[-1]
    assert checkout.make(target, **variables) == []


def test_an_index_that_was_asked_for_is_never_replaced_by_another(checkout):
    calls = checkout.make(fails=True, TORCH_INDEX_URL=OWN_INDEX, FAIL_ON=OWN_INDEX)
    assert indexes(calls[-1:]) == [OWN_INDEX]


def test_a_new_index_replaces_the_torch_that_is_installed(checkout):
    checkout.make()
    calls = checkout.make(TORCH_INDEX_URL=OWN_INDEX)
    assert calls[0].startswith("uninstall") and indexes(calls) == [OWN_INDEX]
    assert checkout.make() == []


def test_the_usual_torch_gets_no_torchvision_from_another_index(checkout):
    checkout.make(GPU="yes")
    pin = next(line for line in (ROOT / "constraints.txt").read_text().split() if line.startswith("torch=="))
    (record := checkout.folder / PACKAGES / f"{pin.replace('==', '-')}.dist-info").mkdir()
    (record / "INSTALLER").touch()
    (checkout.folder / ".venv/installed").unlink()
    assert indexes(checkout.make()) == [] and record.exists()


@pytest.mark.parametrize("fault", ["no pip", "no python"])
def test_a_broken_environment_is_made_anew(checkout, fault):
    checkout.make()
    pip = checkout.folder / ".venv/bin/pip"
    if fault == "no pip":
        pip.unlink()
    else:
        pip.write_text(f"#!{checkout.folder}/gone/python\n")
    calls = checkout.make()
    assert calls[0] == "venv" and "--editable" in calls[-1]


def test_an_install_that_was_cut_short_goes_on_and_redoes_the_package_it_was_in(checkout):
    checkout.make(fails=True, FAIL_ON="--editable")
    (record := checkout.folder / PACKAGES / "gradio-6.dist-info").mkdir()
    calls = checkout.make()
    assert "venv" not in calls and "--editable" in calls[-1] and not record.exists()
