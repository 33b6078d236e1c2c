"""The soak's verdict: a healthy record passes, and each kind of harm fails its own check and no other."""

import json
from dataclasses import replace

import httpx
import pytest

from _soak.questions import _ask
from _soak.verdict import MEGABYTE, Limits, Record, Sample, StreamSample, judge

LIMITS = Limits(warm_up_seconds=600, budget=1024, journal_bytes=4e6, lag_seconds=20)


def healthy_sample(seconds):
    """Grows through warm-up, then swings as segments close and publishers come and go."""
    frames, is_reconnecting = seconds // 4, seconds % 30 < 4
    tokens = min(64 * frames, 1024 + 64 * (frames % 16))
    stream = StreamSample(frames, tokens, 4 + seconds % 3, min(40_000 * frames, 3_900_000))
    memory = (2000 + min(seconds, 500) + 200 * is_reconnecting) * MEGABYTE
    counts = [count + 3 * is_reconnecting for count in (30, 9, 20)]
    return Sample(seconds, memory, *counts, 80_000 * 2 * tokens, 5, (stream, stream))


def failures(harm=lambda sample: sample, **changes):
    samples = [harm(healthy_sample(seconds)) for seconds in range(0, 1800, 2)]
    record = Record(
        samples, [0.5, 0.7], abandoned_answers=1, kills=9, packets=99, lost_packets=3, state_bytes=1
    )
    record.answers_by_scope = {"now": 1, "past": 1, "memory": 1}
    record.num_alerts, record.received_alerts, record.failed_deliveries = 2, [7, 8, 8], 1
    return [check.name for check in judge(replace(record, **changes), LIMITS) if not check.passed]


def test_a_healthy_run_passes():
    assert failures() == []


@pytest.mark.parametrize(
    ("field", "each_minute", "name"),
    [
        ("memory_bytes", 5 * MEGABYTE, "memory, MiB"),
        ("threads", 0.25, "threads"),
        ("sockets", 0.25, "sockets"),
        ("open_files", 0.25, "open files"),
        ("disk_bytes", 10 * MEGABYTE, "disk, MiB"),
        ("disk_files", 0.1, "files on disk"),
    ],
)
def test_a_slow_leak_fails(field, each_minute, name):
    def leak(sample):
        return replace(sample, **{field: getattr(sample, field) + int(each_minute * sample.seconds / 60)})

    assert failures(leak) == [f"no growth in {name}"]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda at, _: {"lag_seconds": 21} if at == 900 else {}, "lag bounded"),
        (lambda at, _: {"lag_seconds": at / 100}, "no growth in lag, s"),
        (lambda at, _: {"frames": min(at, 1700) // 4}, "every stream kept going"),
        (lambda at, _: {"frames": 225} if 900 < at < 970 else {}, "every stream kept going"),
        (lambda at, _: {"frames": at % 1000 // 4}, "every stream kept going"),
        (lambda at, tokens: {"memory_tokens": min(tokens, at)}, "memories filled in warm-up"),
        (lambda at, _: {"journal_bytes": 2000 * at}, "journals full and bounded"),
        (lambda at, _: {"journal_bytes": 4_100_000} if at == 900 else {}, "journals full and bounded"),
    ],
)
def test_one_bad_stream_fails(change, name):
    def harm(sample):
        good, bad = sample.streams
        return replace(sample, streams=(good, replace(bad, **change(sample.seconds, bad.memory_tokens))))

    assert failures(harm) == [name]


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"failed_answers": ["503"]}, "no failed answer"),
        ({"ttfts": []}, "no failed answer"),
        ({"faults": ["the server exited with status 1"]}, "no other fault"),
        ({"kills": 0}, "faults were injected"),
        ({"lost_packets": 0}, "faults were injected"),
        ({"abandoned_answers": 0}, "faults were injected"),
        ({"failed_deliveries": 0}, "faults were injected"),
        ({"received_alerts": [7, 7]}, "every alert arrived"),
        ({"received_alerts": [], "num_alerts": 0}, "every alert arrived"),
        ({"answers_by_scope": {"now": 3, "memory": 1}}, "every scope answered"),
        ({"state_bytes": 0}, "streams were saved"),
        ({"samples": [healthy_sample(0), healthy_sample(700)]}, "enough samples"),
    ],
)
def test_a_run_with_a_fault_or_without_its_load_fails(changes, name):
    assert failures(**changes) == [name]


TEXT = {"choices": [{"delta": {"content": "A ball."}, "finish_reason": None}]}
END = {"choices": [{"delta": {}, "finish_reason": "stop"}]}


def ask(status, *chunks):
    text = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    transport = httpx.MockTransport(lambda _: httpx.Response(status, text=text))
    with httpx.Client(transport=transport, base_url="http://127.0.0.1") as client:
        return _ask(client, "door", "What?", abandons=False)


def test_only_a_whole_answer_counts():
    assert ask(200, TEXT, END) > 0
    for reply in [(503, TEXT, END), (200, TEXT), (200, END), (200, TEXT, {"error": {"message": "broken"}})]:
        with pytest.raises(RuntimeError):
            ask(*reply)
