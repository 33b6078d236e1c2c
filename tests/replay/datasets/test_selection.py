import pytest

from longwatch.engine import InputError
from longwatch.replay._datasets.model import Benchmark, Video
from longwatch.replay._datasets.protocol import Protocol, configure
from longwatch.replay._datasets.selection import parse_shard, select
from support.playbacks import playback_of, question_at

BENCHMARK = Benchmark(
    "custom",
    tuple(
        playback_of(
            Video(v), question_at(1, f"{v}1", task="Counting"), question_at(2, f"{v}2", task="Text-Rich")
        )
        for v in "abc"
    ),
)


def chosen(tasks=(), limit=None, shard=None):
    part = select(BENCHMARK, tasks, limit, shard and parse_shard(shard))
    return " ".join(question.id for question in part.questions())


def test_tasks_then_limit_then_shard():
    assert chosen(limit=3) == "a1 a2 b1"
    assert chosen(["text_rich"], limit=2) == "a2 b2"
    assert [chosen(limit=5, shard=shard) for shard in ("1/2", "2/2", "0/2")] == ["a1 a2 c1", "b1 b2", "b1 b2"]


@pytest.mark.parametrize(
    ("options", "fault"),
    [({"tasks": ["OCR"]}, "choose from Counting, Text-Rich"), ({"limit": 0}, "--limit")]
    + [({"shard": shard}, "--shard") for shard in ("3/2", "0/0", "-1/2", "2", "a/b")],
)
def test_bad_selections(options, fault):
    with pytest.raises(InputError, match=fault):
        chosen(**options)


def test_hermes_re_indexes_by_benchmark_and_the_user_s_options_win():
    streaming, protocol = configure("ovobench", "hermes-paper", {"budget": 1024}, Protocol())
    offline, _ = configure("videomme", "hermes-paper", {}, Protocol())
    assert (streaming.reindex, streaming.budget, offline.reindex, offline.budget) == (
        "lazy",
        1024,
        "eager",
        4096,
    )
    assert (offline.encoding, offline.repetition_penalty, offline.fps) == ("full", 1.1, None)
    assert protocol.as_hermes


def test_pevlm_s_preset_serves_its_baselines_too():
    config, protocol = configure("mvbench", "pevlm-paper", {"encoding": "ape"}, Protocol())
    assert (config.policy, config.encoding, config.block_tokens, config.ape_temperature) == (
        "none",
        "ape",
        4096,
        1,
    )
    assert not protocol.as_hermes


def test_resend_has_no_memory():
    config, _ = configure("custom", None, {}, Protocol(resend=4))
    assert (config.policy, config.encoding) == ("none", "full")
    with pytest.raises(InputError, match="no memory"):
        configure("custom", None, {"policy": "hermes"}, Protocol(resend=4))
