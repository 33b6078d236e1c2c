"""A GPU is to be had too rarely to find out there that an import is missing."""

import tomllib
from importlib import metadata

import gpu_check
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ON_THE_BOX = ["torch", "torchvision", "transformers", "opencv-python-headless", "psutil", "rich"]


def with_dependencies(lines, found):
    for each in map(Requirement, lines):
        if (not each.marker or each.marker.evaluate()) and canonicalize_name(each.name) not in found:
            found.add(canonicalize_name(each.name))
            with_dependencies(metadata.requires(each.name) or (), found)
    return found


@pytest.mark.slow
def test_the_benchmark_needs_only_the_documented_packages(monkeypatch):
    project = tomllib.loads((gpu_check.ROOT / "pyproject.toml").read_text())["project"]
    ours = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    absent = ours - with_dependencies(ON_THE_BOX, set())
    owners = metadata.packages_distributions()
    modules = [name for name in owners if absent.issuperset(map(canonicalize_name, owners[name]))]
    assert "av" in modules
    hiding = f"import sys; sys.modules.update(dict.fromkeys({modules}))"
    monkeypatch.setattr(gpu_check, "SHRINK", hiding + gpu_check.SHRINK)
    part = gpu_check.run_benchmark(gpu_check.ALL_SECONDS, is_rehearsal=True)
    assert part["outcome"] == "passed", part["log"]
    assert part["speed_up"].keys() == gpu_check.TARGETS.keys()
