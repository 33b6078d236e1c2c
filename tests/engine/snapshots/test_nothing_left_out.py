"""Every attribute of every part of a stream comes back from a snapshot, or is named here with its reason."""

import io
from collections import deque

import pytest
import torch

from longwatch.engine import Policy
from longwatch.engine._memory import Memory
from longwatch.engine._transcript.ocr import Box
from longwatch.engine._transcript.transcript import Line
from support.inside import feed

NOT_SAVED = {
    # The engine's, which the restoring engine brings.
    *("Stream._engine", "Stream._worker", "StreamState.model", "Ingest._backbone", "Memory._rotary"),
    *("Journal.index", "Ingest.open_eye"),
    # About work under way in this process.
    *("Stream._lock", "Watches._lock", "StreamState.gate", "StreamState.stopwatch", "Watches._alerts"),
    *("Stream._is_captioning", "Journal._times_forgotten", "Ingest.backlog", "Ingest._has_live_frame"),
    "Trigger.has_judged",
    # Shortcuts for the next frame, which is encoded whole without them. A lone frame is in memory, doubled.
    *("Ingest.eye", "Ingest._lone", "StreamState.newest_features", "Trigger.screen"),
    *("Journal._newest", "Journal._reader", "Journal._scene", "Keyframe.verdicts", "Watches._views"),
    *("Ingest._has_seen_keyframe", "Ingest._entered"),
    "Ingest.inputs",  # they only stand in for keys and values that no snapshot holds yet
}
# Saved, but the same in every stream of this model.
CONSTANT = {"Memory.prompt_tokens", "Present.is_anchored", "Moment.has_thumbnail"}
DERIVED = ("Plan.", "EngineConfig.", "Pevlm.")  # from the options, which test_snapshot.py varies


class Counting(Policy):
    def __init__(self):
        self.evictions, self.sizes = 0, torch.zeros(0)

    def signature(self, embeddings):
        return embeddings.mean(0)

    def select(self, memory, budget):
        self.evictions, self.sizes = self.evictions + 1, torch.tensor([memory.num_slots])
        return memory.keep(memory.moments[-3:])


def attributes(value, path="", name=""):
    """Each leaf below `value` as (its path, the attribute that holds it, its content)."""
    if isinstance(value, torch.Tensor):
        yield path, name, (value.dtype, value.tolist())
    elif isinstance(value, dict | list | tuple | deque) and value:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from attributes(each, f"{path}[{key}]", name)
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        for key, each in vars(value).items():
            if isinstance(value, Memory) and isinstance(each, torch.Tensor):  # slots past the cursor are junk
                each = each.narrow(min(2, each.ndim - 1), 0, value.cursor.length)
            if (own := f"{type(value).__name__}.{key}") not in NOT_SAVED:
                yield from attributes(each, f"{path}.{key}", own)
    else:
        yield path, name, value


@pytest.fixture
def streams(make_engine, monkeypatch, tiny_index):
    """A fresh stream, and one in which every attribute has changed."""
    monkeypatch.setattr("longwatch.engine._model.device._cpu_supports", lambda _: True)
    monkeypatch.setattr("longwatch.engine._policies.window.Window", Counting)
    monkeypatch.setattr("longwatch.engine._worker.IDLE_SECONDS", 1e6)
    engine = make_engine(policy="window", budget=100, precision="bfloat16", journal_mb=8)
    fresh, used = engine.open_stream(), engine.open_stream()
    fresh.add_watch("a cat appears")
    used.remove_watch(used.add_watch("a bird appears").id)
    used.add_watch("a dog barks at the gate", threshold=1e-9, debounce=2, cooldown=3, zone=(0, 0, 0.5, 1))
    used.add_watch("the van at the gate is gone", threshold=1 - 1e-9)
    feed(used, 0, 18).ask("What?", 2)
    used.note["camera"] = "door"
    transcript = used._journal.transcript
    transcript.show([Line("Costs", Box(1, 2, 30, 12), 3)], 3, None)
    transcript.dropped_until = 1.0
    used.set_subtitles([("Hello.", 1, 2.5)])
    keyframe = used._journal.keyframes[1]
    keyframe.caption, keyframe.follows_thinning = "A dog.", True
    return engine, fresh, used


def left_out(engine, fresh, used):
    used.save(file := io.BytesIO())
    file.seek(0)
    before, after, initial = (list(attributes(each)) for each in (used, engine.restore(file), fresh))
    # An attribute that kept its first value would come back whether it was saved or not.
    changed = {leaf[1] for leaf in before if leaf not in initial} | CONSTANT
    untried = {name for _, name, _ in before if name not in changed and not name.startswith(DERIVED)}
    return untried | {leaf[1] for leaf in before if leaf not in after}


def test_no_state_is_left_out(streams):
    assert left_out(*streams) == set()


@pytest.mark.parametrize("value", [0, 7], ids=["never-changed", "changed"])
def test_new_state_that_no_part_saves_is_noticed(streams, monkeypatch, value):
    initialize = Memory.__init__
    monkeypatch.setattr(
        Memory, "__init__", lambda self, *rest: setattr(self, "new", 0) or initialize(self, *rest)
    )
    _, fresh, used = streams
    fresh._state.memory.new, used._state.memory.new = 0, value
    assert left_out(*streams) == {"Memory.new"}
