"""Saves between whole snapshots: they are small, and a snapshot with its changes is the stream."""

import contextlib
import io
import shutil
import sqlite3

import pytest
import torch

from longwatch.engine._base import ChangesFile, SnapshotError
from longwatch.engine._snapshots import Snapshot, digests_of
from support.families import save_family
from support.inside import assert_same_memory, feed, first_logits, held

KV_NAMES = ("keys", "values", "present.unrotated_keys", "present.values")


def save_changes(stream, path):
    """As the server does."""
    file = ChangesFile(path)
    changes = stream._changes_since(file.digests() or digests_of(Snapshot(io.BytesIO(path.read_bytes()))))
    if changes:
        file.write(changes)
    return changes


def all_but_keys_and_values(stream):
    stream.save(file := io.BytesIO())
    file.seek(0)
    state = Snapshot(file).under("")
    return {
        name: value.tolist() if isinstance(value, torch.Tensor) else value
        for name, value in state.items()
        if name not in (*KV_NAMES, "checksum")
    }


@pytest.fixture
def path(tmp_path):
    return tmp_path / "caf\N{LATIN SMALL LETTER E WITH ACUTE} #1?.snapshot"


@pytest.mark.parametrize(
    ("family", "encoding"), [(None, "pevlm"), (None, "full"), ("qwen2_5", "pevlm"), ("qwen3", "pevlm")]
)
def test_moments_that_came_since_are_prefilled_again(
    make_engine, tiny_model, tmp_path, path, family, encoding
):
    """Nothing is evicted, so only the rounding of the inputs tells the two apart."""
    model = save_family(family, tmp_path / "model") if family else tiny_model
    engine = make_engine(model, policy="episodic", encoding=encoding, budget=1024)
    stream = feed(engine.open_stream(), 0, 1)  # for Qwen, half a pair, and no sink yet
    stream.save(path)
    feed(stream, 1, 19).add_text("A subtitle", 19)
    assert not save_changes(stream, path).digests.keys() & KV_NAMES
    twin = engine.restore(path)
    assert all_but_keys_and_values(twin) == all_but_keys_and_values(stream)
    tolerance = 1e-3 * float(held(stream)[0].abs().max())
    assert_same_memory(held(twin), held(stream), tolerance)
    assert_same_memory(twin._state.present.values, stream._state.present.values, tolerance)
    assert_same_memory(first_logits(twin, "What?"), first_logits(stream, "What?"), 1e-3)


def test_what_the_snapshot_holds_outlasts_evictions_and_crashes_exactly(make_engine, tiny_index, path):
    engine = make_engine(policy="episodic", budget=300, journal_mb=8)
    stream = feed(engine.open_stream(), 0, 20)
    stream.add_watch("a dog appears", threshold=1e-9)
    stream.save(path)
    for start in (20, 34):
        with feed(stream, start, start + 14):
            assert len(stream.take_alerts()) == (start == 20)
            save_changes(stream, path)
            twin = engine.restore(path)
            (keys, values, *places), (own_keys, own_values, *own_places) = held(twin), held(stream)
            is_old = places[1][0] < 20
            assert stream._state.memory.prompt_tokens < is_old.sum() < len(is_old)
            assert_same_memory([values[:, :, is_old], *places], [own_values[:, :, is_old], *own_places])
            assert_same_memory(keys[:, :, is_old], own_keys[:, :, is_old], 1e-4)
            assert values[:, :, ~is_old].abs().amax(3).all()
            assert (twin.timeline(), twin.watches()) == (stream.timeline(), stream.watches())
            assert twin.journal == stream.journal and twin.picture(start) == stream.picture(start)
        stream = twin


@pytest.mark.parametrize("policy", ["episodic", "hermes"])
def test_an_unchanged_memory_is_not_written_and_comes_back_exactly(engine, path, policy):
    stream = feed(engine.open_stream(policy=policy), 0, 18)
    stream.save(path)
    save_changes(stream, path)
    stream.note["camera"] = "door"
    assert list(save_changes(stream, path).data) == ["note"]
    twin = engine.restore(path)
    assert_same_memory(held(twin), held(stream))
    assert all_but_keys_and_values(twin) == all_but_keys_and_values(stream)
    assert (save_changes(feed(stream, 18, 19), path) is None) == (policy == "hermes")


@pytest.mark.parametrize("frames", [0, 3])
def test_changes_made_at_another_precision_than_their_snapshot_open(make_engine, path, frames):
    """In 16 bits a memory also holds unrotated keys, which a float32 snapshot lacks."""
    feed(make_engine(policy="episodic").open_stream(), 0, frames).save(path)
    fast = make_engine(policy="episodic", precision="auto")
    stream = fast.restore(path)
    stream.add_watch("a dog appears")
    save_changes(stream, path)
    twin = fast.restore(path)
    assert twin.watches() == stream.watches()
    assert_same_memory(held(twin), held(stream), 1e-2)


def test_a_long_list_is_rewritten_only_where_it_changed(engine, path, monkeypatch):
    stream = feed(engine.open_stream(), 0, 1)
    stream.save(path)
    items = [{"id": number} for number in range(3000)]
    monkeypatch.setattr(stream.policy, "state_dict", lambda: {"items": items})
    monkeypatch.setattr(type(stream.policy), "load_state_dict", lambda self, saved: vars(self).update(saved))
    first = save_changes(stream, path)
    del items[5]
    items.append({"id": -1})
    assert sum(map(len, save_changes(stream, path).data.values())) < sum(map(len, first.data.values())) / 8
    assert engine.restore(path).policy.items == items


def test_the_file_stays_bounded_and_a_frame_is_written_once(engine, path):
    stream, sizes, written = feed(engine.open_stream(policy="episodic"), 0, 1), [], []
    stream.save(path)
    for start in range(1, 97, 8):
        changes = save_changes(feed(stream, start, start + 8), path)
        written += [name for name in changes.data if name.startswith(("input.", "thumbnail."))]
        sizes.append(ChangesFile(path).path.stat().st_size)
    assert len(written) == len(set(written)) > 96 and sizes[-1] < 1.5 * sizes[3]


@pytest.fixture
def amended(engine, path):
    """The stream, with 2 frames in its snapshot and 2 more in its changes."""
    stream = feed(engine.open_stream(policy="episodic"), 0, 2)
    stream.save(path)
    save_changes(feed(stream, 2, 4), path)
    return stream


def test_changes_to_an_earlier_snapshot_are_passed_over(engine, amended, path):
    feed(amended, 4, 5).save(path)
    assert engine.restore(path).frames_ingested == 5
    save_changes(feed(amended, 5, 6), path)
    assert engine.restore(path).frames_ingested == 6


def test_a_save_that_a_crash_has_torn_counts_for_nothing(engine, amended, path, tmp_path_factory):
    with contextlib.closing(sqlite3.connect(ChangesFile(path).path)) as database:
        database.execute("PRAGMA cache_size = 1")  # so that it writes before it commits
        before = ChangesFile(path).path.read_bytes()
        database.execute("UPDATE entries SET data = randomblob(50000)")
        torn = shutil.copytree(path.parent, tmp_path_factory.mktemp("crash") / "state") / path.name
    assert ChangesFile(torn).path.read_bytes() != before
    assert engine.restore(torn).timeline() == amended.timeline()


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 2", "changes of version 2"),
        ("UPDATE entries SET digest = digest + 1 WHERE name = 'note'", "damaged changes"),
        ("UPDATE entries SET data = substr(data, 1, 99) WHERE name = 'input.2.levels'", "damaged changes"),
        ("DROP TABLE entries", "damaged changes"),
        ("DELETE FROM entries WHERE name = 'input.2.levels'", "input.2"),
    ],
)
def test_damaged_or_later_changes_are_refused(engine, amended, path, statement, cause):
    with contextlib.closing(sqlite3.connect(ChangesFile(path).path)) as database, database:
        database.execute(statement)
    with pytest.raises(SnapshotError, match=cause):
        engine.restore(path)
