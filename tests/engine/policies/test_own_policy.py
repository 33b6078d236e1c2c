"""A user's policy: the manual's example, mistakes in one, and snapshots that name one."""

import io
import re
import sys
from pathlib import Path

import pytest

from longwatch.engine import InputError
from longwatch.engine._base import SnapshotError
from support.inside import assert_same_memory, feed, held

MANUAL = Path(__file__).parents[3] / "docs/policies.md"
OWN = """
import torch
from longwatch.engine import Policy

class Own(Policy):
    keeps_whole_moments = {whole}

    def select(self, memory, budget):
        slots, layers = torch.arange(budget), memory.num_layers
        {body}
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    yield (tmp_path / "my_module.py").write_text
    sys.modules.pop("my_module", None)


def test_the_manual_s_policy_runs_and_its_state_is_saved_and_forgotten(module, make_engine):
    example = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) <= 30
    module(example)
    engine = make_engine(policy="my_module:MyPolicy", budget=300)
    stream = feed(engine.open_stream(), 0, 48)
    times = [moment.time for moment in stream.timeline()]
    assert stream.memory_tokens <= 300 and times[0] == 0 and times[-1] == 47 and len(times) < 16
    stream.save(file := io.BytesIO())
    twin = engine.restore(io.BytesIO(file.getvalue()))
    assert twin.policy.state_dict() == stream.policy.state_dict() != type(stream.policy)().state_dict()
    assert_same_memory(held(feed(twin, 48, 64)), held(feed(stream, 48, 64)))
    stream.forget()
    assert stream.policy.state_dict() == type(stream.policy)().state_dict()


def test_a_snapshot_never_loads_the_module_that_it_names(module, engine, make_engine):
    module(OWN.format(whole=False, body="return memory.keep([])"))
    own = make_engine(budget=200)
    feed(own.open_stream(policy="my_module:Own"), 0, 18).save(file := io.BytesIO())
    assert len(own.restore(io.BytesIO(file.getvalue())).timeline()) == 2
    del sys.modules["my_module"]
    with pytest.raises(InputError, match="give the engine that policy") as refusal:
        engine.restore(io.BytesIO(file.getvalue()))
    assert "my_module" not in sys.modules and not isinstance(refusal.value, SnapshotError)


@pytest.mark.parametrize(
    ("whole", "body", "cause"),
    [
        (False, "return memory.moments[:2]", "must return memory.keep"),
        (False, "return memory.keep(memory.moments)", "over the budget of 200"),
        (False, "return memory.keep_slots([slots])", "each of the 4 layers"),
        (False, "return memory.keep_slots([slots[layer:] for layer in range(layers)])", "as many slots"),
        (False, "return memory.keep_slots([slots - 1] * layers)", "not among"),
        (False, "return memory.signature(memory.moments[0])", "made none"),
        (True, "return memory.keep_slots([slots + layer for layer in range(layers)])", "the same slots"),
    ],
)
def test_a_policy_s_mistake_is_named_and_loses_nothing(module, engine, whole, body, cause):
    module(OWN.format(whole=whole, body=body))
    stream = feed(engine.open_stream(policy="my_module:Own"), 0, 15)
    for _ in range(2):  # it takes no more frames, so it stays bounded
        with pytest.raises(InputError, match=cause):
            feed(stream, 15, 16)
    assert_same_memory(held(stream), held(feed(engine.open_stream(policy="none"), 0, 16)))


def test_a_policy_cannot_change_memory_and_sees_only_what_it_declares(module, engine):
    meddling = "[each.zero_() for each in (memory.keys(0), memory.values(0), memory.origins())]"
    window = "return memory.keep_slots([slots + memory.num_slots - budget] * layers)"
    module(OWN.format(whole=False, body=f"assert memory.last_exchange is None; {meddling}; {window}"))
    stream = feed(engine.open_stream(policy="my_module:Own"), 0, 3)
    stream.ask("What?", 1)
    assert_same_memory(held(feed(stream, 3, 16)), held(feed(engine.open_stream(policy="window"), 0, 16)))


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        ("", "no_such_module:Own", "No module named 'no_such_module'"),
        ("", "my_module:Own", "has no attribute 'Own'"),
        ("def broken(:", "my_module:Own", "SyntaxError.*line 1"),
        ("class Own: ...", "my_module:Own", "must be a subclass"),
        ("from longwatch.engine import Policy as Own", "my_module:Own", "defines select"),
        ("", "my_module", "unknown policy.*module:Class"),
    ],
)
def test_a_policy_that_cannot_be_loaded_is_refused(module, engine, source, name, cause):
    module(source)
    with pytest.raises(InputError, match=cause):
        engine.open_stream(policy=name)
