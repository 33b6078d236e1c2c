"""What has been released stays: `released/` lists it, one fact a line, and today's product may only add.

After a release, append what it added. Never change or remove a line. These tests use public doors only.
"""

import os
from pathlib import Path

import pytest

KINDS = {bool: "boolean", int: "number", float: "number", str: "string"}


@pytest.fixture(scope="session")
def released():
    return Path(__file__).with_name("released")


@pytest.fixture(scope="session")
def assert_kept(released):
    def check(name, facts):
        today = set(facts)
        lost = [fact for fact in (released / f"{name}.txt").read_text().splitlines() if fact not in today]
        assert not lost, "Released, and now changed or gone:\n" + "\n".join(lost)

    return check


@pytest.fixture(scope="session")
def fields():
    def paths(path, value):
        """One fact for each field of a JSON value, at any depth. A null may be any kind later."""
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from paths(f"{path} {key}", inner)
        elif isinstance(value, list):
            for inner in value:
                yield from paths(f"{path}[]", inner)
        elif value is not None:
            yield f"{path}: {KINDS[type(value)]}"
        yield path

    return paths


@pytest.fixture(scope="module", autouse=True)
def _no_options_from_the_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("LONGWATCH_") and not name.startswith("LONGWATCH_TEST_"):
                patch.delenv(name)
        yield
