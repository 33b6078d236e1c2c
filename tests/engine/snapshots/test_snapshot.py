"""A restored stream is the one that was saved, and a snapshot that can't be trusted is refused."""

import io
import json
import shutil
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers

from longwatch.engine import ClosedError, InputError, Watch
from longwatch.engine._base import SnapshotError, write_atomically
from longwatch.engine._model import fingerprint
from longwatch.engine._snapshots import saving
from longwatch.engine._worker import Job
from support.cards import noise
from support.families import save_family
from support.inside import assert_same_memory, feed, first_logits, held

QUESTIONS = ("What was there before?", "What is there now?")
VERSION_1 = Path(__file__).parents[1] / "version-1.snapshot"


def saved(stream):
    stream.save(file := io.BytesIO())
    return file.getvalue()


def restored(engine, data):
    return engine.restore(io.BytesIO(data))


class SlowDisk(io.BytesIO):
    """Its first write hangs until `go` is set."""

    def __init__(self):
        super().__init__()
        self.reached, self.go = threading.Event(), threading.Event()

    def write(self, piece):
        self.reached.set()
        assert self.go.wait(30)
        return super().write(piece)


def all_that_shows(stream):
    answers = [stream.ask(question, 6, remember=False) for question in QUESTIONS]
    return {
        "answers": [(answer.text, answer.seen_until, answer.evidence) for answer in answers],
        "moments": [(moment, stream.thumbnail(moment.id)) for moment in stream.timeline()],
        "watches": stream.watches(),
        "counts": (stream.frames_ingested, stream.memory_tokens, stream.seen_until),
    }


def with_weights(source, folder, change):
    shutil.copytree(source, folder)
    weights = safetensors.torch.load_file(Path(source) / "model.safetensors")
    changed = {name: change(name, weight) for name, weight in weights.items()}
    safetensors.torch.save_file(changed, folder / "model.safetensors", {"format": "pt"})
    return folder


@pytest.fixture(scope="module")
def data(engine):
    with engine.open_stream() as stream:
        return saved(feed(stream, 0, 18))


@pytest.mark.parametrize(
    ("policy", "encoding"),
    [("episodic", "pevlm"), ("hermes", "pevlm"), ("window", "full"), ("none", "ape"), ("none", "block")],
)
def test_a_restored_stream_is_the_same_and_goes_on_the_same(engine, policy, encoding):
    with engine.open_stream(policy=policy, encoding=encoding) as stream:
        feed(stream, 0, 19)
        stream.add_text("A subtitle", 19)
        stream.ask("What guides the next eviction? \N{DOG FACE}", 4)
        with restored(engine, saved(stream)) as twin:
            assert_same_memory(held(twin), held(stream))
            assert all_that_shows(twin) == all_that_shows(stream)
            assert_same_memory(held(feed(twin, 20, 34)), held(feed(stream, 20, 34)))
            assert twin.timeline() == stream.timeline()


@pytest.mark.parametrize("family", ["llava", "qwen2_5", "qwen3"])
def test_each_family_is_restored_in_the_middle_of_a_pair(make_engine, tmp_path, family):
    engine = make_engine(save_family(family, tmp_path), budget=200)
    stream = feed(engine.open_stream(), 0, 3)
    twin = restored(engine, saved(stream))
    assert all_that_shows(twin) == all_that_shows(stream)
    assert feed(twin, 3, 6).frames_ingested == 6


def test_a_watch_that_has_fired_stays_quiet_and_its_id_is_not_used_again(engine):
    with engine.open_stream() as stream:
        stream.add_watch("a dog appears", threshold=1e-9, cooldown=0)  # even random weights pass it
        patient = stream.add_watch("a cat appears", threshold=1e-9, debounce=3)
        stream.remove_watch(stream.add_watch("a bird appears").id)
        assert len(feed(stream, 0, 2).take_alerts()) == 1
        with restored(engine, saved(stream)) as twin:
            assert twin.watches() == stream.watches()
            assert [alert.watch_id for alert in feed(twin, 2, 3).take_alerts()] == [patient.id]
            assert twin.add_watch("a fox appears").id == 4


def test_a_forgotten_stream_s_snapshot_holds_nothing_that_it_saw(engine):
    with engine.open_stream(policy="window") as stream, engine.open_stream() as blind:
        feed(stream, 0, 3).ask("Is the secret there?", 2)
        stream.forget()
        data, empty = saved(stream), safetensors.torch.load(saved(blind))
    tensors = safetensors.torch.load(data)
    del tensors["checksum"], empty["checksum"]
    assert_same_memory(tensors, empty)
    assert b"secret" not in data
    twin = restored(engine, data)
    assert (twin.latest_time, twin.config) == (2, engine.config)


def test_a_memory_keeps_its_options_but_takes_a_larger_budget(engine, data, monkeypatch):
    expected = all_that_shows(restored(engine, data))
    config = engine.config
    monkeypatch.setattr(engine, "config", replace(config, policy="episodic", encoding="full", budget=64))
    other = restored(engine, data)
    assert other.config == config
    assert all_that_shows(other) == expected
    monkeypatch.setattr(engine, "config", replace(config, budget=500))
    larger = restored(engine, data)
    assert all_that_shows(larger) == expected
    assert feed(larger, 18, 32).memory_tokens == 500


def test_a_snapshot_crosses_between_precisions(make_engine, engine, data, monkeypatch):
    monkeypatch.setattr("longwatch.engine._model.device._cpu_supports", lambda _: True)
    half = make_engine(budget=200, precision="float16")
    original, narrow = restored(engine, data), restored(half, data)
    narrow_data = saved(narrow)
    assert saved(restored(half, narrow_data)) == narrow_data
    wide = restored(engine, narrow_data)
    with torch.inference_mode():
        for stream in (original, narrow, wide):
            stream._state.memory.reindex()  # starts from the unrotated keys, where there are any
    expected = first_logits(original, QUESTIONS[0])
    for stream in (narrow, wide):
        torch.testing.assert_close(first_logits(stream, QUESTIONS[0]), expected, atol=0.05, rtol=0)
        assert feed(stream, 18, 33).ask(QUESTIONS[1], 2).seen_until == 32


def test_the_model_is_known_by_its_weights_and_positions(make_engine, engine, tiny_model, tmp_path, data):
    moved = shutil.copytree(tiny_model, tmp_path / "moved")
    stock = transformers.AutoModelForImageTextToText.from_pretrained(moved)
    stock.save_pretrained(tmp_path / "sharded", max_shard_size="1MB")
    assert not (tmp_path / "sharded/model.safetensors").exists()
    assert fingerprint(tmp_path / "sharded") == fingerprint(moved) == engine._model.fingerprint

    tuned = with_weights(moved, tmp_path / "tuned", lambda name, w: w * 1.001 if "1.mlp.up" in name else w)
    assert fingerprint(tuned) != fingerprint(moved)
    with pytest.raises(SnapshotError, match="from another model, 'tiny'"):
        restored(engine, VERSION_1.read_bytes())

    config = json.loads((moved / "config.json").read_text())
    config["text_config"]["rope_parameters"]["rope_theta"] *= 10
    (moved / "config.json").write_text(json.dumps(config))
    with pytest.raises(SnapshotError, match="not the rotary positions"):
        restored(make_engine(moved), data)


def test_any_damage_is_noticed(engine, data):
    header = int.from_bytes(data[:8], "little")
    places = {*range(12), *range(0, header, 97), *range(0, len(data), 9973), len(data) - 1}
    flipped = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in places]
    cut = [data[:at] for at in places]
    foreign = [safetensors.torch.save({"keys": torch.zeros(2)}), (2).to_bytes(8, "little") + b"[]"]
    for damaged in (*flipped, *cut, *foreign, data + b"\n", data.replace(b"\n", b"\r\n"), bytes(len(data))):
        with pytest.raises(SnapshotError):
            restored(engine, damaged)
    with pytest.raises(SnapshotError, match="has version '3'"):
        restored(engine, data.replace(b'"version": "2"', b'"version": "3"'))


def test_a_file_is_saved_by_its_name_with_the_caller_s_note(engine, tmp_path):
    stream, path = feed(engine.open_stream(), 0, 2), tmp_path / "caf\N{LATIN SMALL LETTER E WITH ACUTE} door"
    stream.note["camera"] = {"name": "door", "zoom": [1, 2]}
    stream.save(str(path))
    stream.note["unsavable"] = {1, 2}
    with pytest.raises(InputError, match="note"):
        stream.save(path)
    assert list(tmp_path.iterdir()) == [path]
    twin = engine.restore(path)
    assert twin.note == {"camera": {"name": "door", "zoom": [1, 2]}}
    assert all_that_shows(twin) == all_that_shows(stream)


def test_questions_go_on_while_a_save_waits_and_little_is_copied_ahead(engine, monkeypatch):
    copied, encode = [], saving.encode
    with ThreadPoolExecutor(1) as saver, engine.open_stream() as stream:
        whole = saved(feed(stream, 0, 3))
        monkeypatch.setattr(saving, "AHEAD_BYTES", 1)
        monkeypatch.setattr(saving, "PATIENCE_SECONDS", 1e6)
        monkeypatch.setattr(
            saving, "encode", lambda state: (copied.append(1) or each for each in encode(state))
        )
        writing = saver.submit(stream.save, disk := SlowDisk())
        assert disk.reached.wait(30)
        assert stream.ask(QUESTIONS[0], 3, remember=False).output_tokens
        assert len(copied) == 2
        disk.go.set()
        writing.result()
        assert disk.getvalue() == whole

        disk.close()
        with pytest.raises(ValueError, match="closed file"):
            stream.save(disk)
        interrupted = saver.submit(feed(stream, 3, 4).save, disk := SlowDisk())
        assert disk.reached.wait(30)
        stream.close()
        disk.go.set()
        with pytest.raises(ClosedError):
            interrupted.result()


def test_frames_do_not_wait_for_a_slow_disk_nor_get_into_its_snapshot(engine, monkeypatch):
    monkeypatch.setattr(saving, "AHEAD_BYTES", 1)
    monkeypatch.setattr(saving, "PATIENCE_SECONDS", 0.5)  # the frames are waiting when it runs out
    with ThreadPoolExecutor(2) as pool, engine.open_stream() as stream:
        before = held(feed(stream, 0, 15))
        writing = pool.submit(stream.save, disk := SlowDisk())
        assert disk.reached.wait(30)
        pool.submit(feed, stream, 15, 17).result(20)  # with an eviction
        disk.go.set()
        writing.result()
        assert_same_memory(held(restored(engine, disk.getvalue())), before)


def test_a_save_goes_ahead_of_other_streams_frames_but_not_of_its_own(engine):
    def frame(may_end):
        while not may_end.wait(0.001):
            yield

    others_may_end, own_may_end = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as saver, engine.open_stream() as stream:
        whole = saved(feed(stream, 0, 3))
        try:
            engine._worker.submit(Job(object(), frame(others_may_end)))
            assert saver.submit(saved, stream).result(30) == whole

            engine._worker.submit(Job(stream, frame(own_may_end)))
            writing = saver.submit(saved, stream)
            assert wait([writing], 0.5).not_done
            own_may_end.set()
            assert writing.result(30) == whole  # its own frame went ahead with it
        finally:
            others_may_end.set()
            own_may_end.set()


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    def failing():
        yield b"half"
        raise OSError("No space left on device")

    write_atomically(path := tmp_path / "door.snapshot", [b"old"])
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, failing())
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")
    assert path.stat().st_mode & 0o777 == 0o600


def fixed_weight(name, weight):
    """The same on every machine and with every release of torch."""
    steps = np.random.RandomState(zlib.crc32(name.encode())).randint(-64, 64, weight.shape, dtype=np.int32)
    return torch.from_numpy(steps).float() / 256 + (weight.ndim == 1 and "bias" not in name)


def test_a_snapshot_of_version_1_opens(make_engine, tiny_model, tmp_path):
    """Users have such files. If this fails, mend the reader: never write the file anew."""
    engine = make_engine(with_weights(tiny_model, tmp_path / "model", fixed_weight), precision="auto")
    stream = engine.restore(VERSION_1)
    assert (stream.note, stream.latest_time) == ({"started_at": 1_798_000_000.5, "frames_dropped": 2}, 17)
    assert stream.config == replace(engine.config, policy="episodic", budget=64)
    assert (stream.frames_ingested, stream.seen_until) == (17, 16)
    assert [(moment.time, moment.has_thumbnail) for moment in stream.timeline()] == [
        (0, True),
        (15, True),
        (16, True),
        (17, False),
    ]
    assert stream.thumbnail(16).startswith(b"\xff\xd8")
    [watch] = stream.watches()
    assert watch == Watch(1, "a card is shown", 1e-9, 1, 10, watch.probability, 1, None, True, watch.meaning)
    stored = safetensors.torch.load_file(VERSION_1)
    for actual, name in zip(held(stream), ("keys", "values", "positions", "origins"), strict=True):
        assert torch.equal(actual, stored[name].to(actual))
    assert [stream.ask(question, 2).seen_until for question in QUESTIONS] == [16, 16]
    stream.add_frames((noise(second), second) for second in range(18, 33))  # weighs old moments against new
    assert stream.memory_tokens <= 64
    assert not stream.take_alerts()
