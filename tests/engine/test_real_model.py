"""What only a real model can show: that answers are right."""

import pytest

from longwatch.engine import Engine
from longwatch.replay._bench.recall.feature_cache import cache_features
from longwatch.replay._bench.recall.material import FOOTAGE
from longwatch.replay._bench.recall.story import Story
from support.cards import card

pytestmark = pytest.mark.real_model


@pytest.fixture(scope="module")
def real_engine(default_model):
    with Engine(default_model) as engine:
        yield engine


def test_a_saved_stream_still_reads_the_card(quick_model, tmp_path):
    with Engine(quick_model, precision="exact") as engine, engine.open_stream() as stream:
        stream.add_frame(card("CANDLE"), 0)
        stream.save(tmp_path / "card")
        assert "candle" in engine.restore(tmp_path / "card").ask("What word is on the card?", 14).text.lower()


@pytest.mark.slow
@pytest.mark.parametrize(("policy", "budget"), [("episodic", 4096), ("hermes", 100)])
def test_right_now_means_the_newest_card(real_engine, policy, budget):
    with real_engine.open_stream(policy=policy, budget=budget) as stream:
        for time, word in enumerate(["CANDLE", "BRIDGE", "FOREST"]):
            stream.add_frame(card(word), time)
        stream.close_segment()
        for question in ("What is on the card right now?", "What word do you see now?"):
            assert "forest" in stream.ask(question, max_tokens=14).text.lower()


@pytest.mark.slow
def test_episodic_reads_back_a_small_old_card_that_hermes_has_lost(real_engine, tmp_path):
    story = Story(FOOTAGE["tune"], "fixed", 48, seed=5)
    story.events = [event for event in story.events if event.colour and event.share == 0.1]
    (event,) = story.events

    def ask(policy):
        with real_engine.open_stream(policy=policy, budget=160) as stream:
            cache_features(stream, tmp_path)
            stream.add_frames(story.frames([0, event.start, *range(24, 48)]))  # 12 times the budget
            stream.close_segment()
            return stream.ask("What word was on the card?", max_tokens=12)

    recalled = ask("episodic")
    assert event.name in recalled.text.upper()
    assert recalled.evidence[0].time == event.start
    assert event.name not in ask("hermes").text.upper()
