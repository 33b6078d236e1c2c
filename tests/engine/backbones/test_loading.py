"""What loading leaves behind."""

import gc
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from longwatch.engine._backbones import free_pages_with_weights
from longwatch.engine._base import without_full_collections
from support.families import BUILDERS, save_family
from support.tiny import save_smolvlm

reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")


def resident_megabytes(path):
    """Of this file's mapping, or None if it has none."""
    mapping = Path("/proc/self/smaps").read_text().partition(str(path))[2]
    return int(mapping.partition("\nRss:")[2].split()[0]) / 1024 if mapping else None


@reads_proc
def test_a_weight_gives_its_pages_back_with_its_last_view_and_spares_its_neighbours(tmp_path):
    values = {name: torch.randn(2**21 + 1) for name in "abc"}  # 8 MB each, and not whole pages
    save_file(values, path := tmp_path / "weights")
    model = torch.nn.ParameterDict(load_file(path))
    free_pages_with_weights(model)
    for each in model.values():
        each.data.neg_()  # a page that was given back would be read from the file again, and lose this
    view = model.pop("b").detach()[1:]
    assert resident_megabytes(path) > 23 and torch.equal(view, -values["b"][1:])
    del view
    assert resident_megabytes(path) < 17
    assert all(torch.equal(model[name], -values[name]) for name in "ac")


@reads_proc
@pytest.mark.parametrize("family", ["smolvlm", *BUILDERS])
def test_checkpoints_are_dropped_without_the_garbage_collector(make_engine, family, tiny_index, tmp_path):
    folder = save_smolvlm(tmp_path) if family == "smolvlm" else save_family(family, tmp_path)
    gc.collect()
    with without_full_collections():
        make_engine(folder, budget=200, precision="auto", journal_mb=1)
        assert [resident_megabytes(f"{each}/model.safetensors") for each in (folder, tiny_index)] == [
            None
        ] * 2


def test_full_collections_resume_however_the_pauses_overlap():
    before, first, second = gc.get_threshold(), without_full_collections(), without_full_collections()
    first.__enter__()
    second.__enter__()
    assert gc.get_threshold() != before
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert gc.get_threshold() == before
