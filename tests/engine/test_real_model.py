"""What only a real model can show: that answers are right."""

import cv2
import pytest
import torch

from longwatch.engine import Engine
from longwatch.engine._base import finish
from longwatch.engine._journal.common_things import COMMON_THINGS
from longwatch.replay._bench.recall.material import FOOTAGE, pictures
from longwatch.replay._bench.recall.story import Story
from longwatch.replay._run.feature_cache import FeatureCache
from longwatch.replay._run.feature_store import FeatureStore
from support.cards import card

pytestmark = pytest.mark.real_model


@pytest.fixture(scope="module")
def real_engine(default_model):
    with Engine(default_model) as engine:
        yield engine


def test_a_saved_stream_still_reads_the_card(quick_model, tmp_path):
    with Engine(quick_model, precision="exact", journal_mb=0) as engine, engine.open_stream() as stream:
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
def test_a_sign_is_read_only_if_it_has_writing(real_engine):
    with real_engine.open_stream() as stream:
        stream.add_frame(card("Milk"), 0)
        assert "milk" in stream.ask("What's on the sign?").text.lower()
        stream.add_frame(card(" "), 1)
        assert '"' not in stream.ask("What's on the sign?").text


@pytest.mark.slow
def test_episodic_reads_back_a_small_old_card_that_hermes_has_lost(real_engine, tmp_path):
    story = Story(FOOTAGE["tune"], "fixed", 48, seed=5)
    story.events = [event for event in story.events if event.colour and event.share == 0.1]
    (event,) = story.events
    cache = FeatureCache(real_engine, FeatureStore(tmp_path))

    def frames():
        return story.frames([0, event.start, *range(24, 48)])  # 12 times the budget

    def ask(policy):
        with real_engine.open_stream(policy=policy, budget=160, journal_mb=0) as stream:
            cache.attach(stream, frames)
            stream.add_frames(frames())
            stream.close_segment()
            return stream.ask("What word was on the card?", max_tokens=12)

    recalled = ask("episodic")
    assert event.name in recalled.text.upper()
    assert recalled.evidence[0].time == event.start
    assert event.name not in ask("hermes").text.upper()


@pytest.mark.slow
def test_a_conversation_about_things_that_come_and_go(real_engine):
    room = pictures("plant.mp4")[0]
    dog, cat = (cv2.resize(pictures(name)[0], (300, 220)) for name in ("dog.mp4", "cat.jpg"))
    with real_engine.open_stream() as stream:
        for second in range(24):
            rgb = cv2.resize(room, (512, 384))
            if thing := {3: [dog], 4: [dog], 10: [cat], 11: [cat], 12: [cat], 18: [dog]}.get(second):
                rgb[150:370, 100:400] = thing[0]
            stream.add_frame(rgb, second)
        history = []
        for question, words in [
            ("How many times did a dog show up?", ["2 times", "0:03", "0:18"]),
            ("When did the cat come?", ["0:10"]),
            ("And when did it leave?", ["0:12"]),
            ("Is it still there?", ["No"]),
            ("Did a horse come by?", ["No"]),
            ("What animal was there at 0:04?", ["dog"]),
            ("What happened?", ["0:03", "dog", "0:10", "cat", "0:18"]),
        ]:
            history.append((question, stream.ask(question, history=history).text))
            assert all(word in history[-1][1] for word in words), history[-1]
        assert not {"dog", "cat"} & set(stream.ask("What do you see?", history=history).text.split())


@pytest.mark.slow
def test_what_has_appeared_and_what_has_gone_are_named(real_engine):
    room = cv2.resize(pictures("bricks.jpg")[0], (768, 432))
    cup, cat = (cv2.resize(pictures(name)[0], (180, 130)) for name in ("coffee.jpg", "cat.jpg"))
    with real_engine.open_stream() as stream:
        for second in range(12):
            rgb = room.copy()
            if second < 4:
                rgb[200:330, 40:220] = cup
            if second > 7:
                rgb[200:330, 550:730] = cat
            stream.add_frame(rgb, second)
        gone, new = stream.ask("Is anything missing?").text, stream.ask("Has anything been left there?").text
    assert "cup" in gone and "on the left has gone since 0:03" in gone and "cat" not in gone
    assert "cat" in new and "on the right has appeared since 0:07" in new and "cup" not in new


@pytest.mark.slow
def test_watches_tell_things_colours_and_zones_apart(real_engine):
    room, dog = (
        cv2.resize(pictures("plant.mp4")[0], (512, 384)),
        cv2.resize(pictures("dog.mp4")[0], (240, 180)),
    )
    with real_engine.open_stream() as stream:
        for condition in ("Tell me when a dog comes", "the dog is gone", "a black dog", "a person"):
            stream.add_watch(condition)
        left, _ = (stream.add_watch("a dog", zone=zone) for zone in [(0, 0.4, 0.5, 1), (0.5, 0.4, 1, 1)])
        for second in range(9):
            rgb = room.copy()
            if second in (2, 3):
                rgb[190:370, 8:248] = dog
            stream.add_frame(rgb, second)
        alerts = sorted((alert.watch_id, alert.time) for alert in stream.take_alerts())
    assert alerts == [(1, 2), (2, 5), (left.id, 2)]


@pytest.mark.slow
def test_small_people_are_counted_and_a_small_van_is_seen_up_close(real_engine):
    campus = pictures("campus.mp4")
    with real_engine.open_stream() as stream:
        stream.add_frames([(campus[0], 0), (campus[40], 5)])
        assert stream.ask("How many people are there?").text == "2 people in view now."
        assert stream.ask("How many people were there at 0:00?").text == "3 people in view at 0:00."
        assert "white" in stream.ask("What colour is the van?").text
        assert [len(stream.find(f"{number} people")) for number in ("three", "four")] == [1, 0]
        assert stream.find("a person lying on the grass") == []


@pytest.mark.slow
def test_what_fits_the_scene_is_not_agreed_to(real_engine):
    with real_engine.open_stream() as stream:
        stream.add_frame(pictures("dog.mp4")[0], 0)  # white, lying awake on a floor
        assert [len(stream.find(f"a dog {act}")) for act in ("lying down", "sleeping")] == [1, 0]
        assert stream.ask("Is the dog lying down?").text.startswith("Yes")
        assert stream.ask("Is the dog asleep?").text.startswith("No")


@pytest.mark.slow
def test_the_common_things_vectors_are_the_index_s(real_engine):
    index = real_engine._index
    assert len(index.common) == len(COMMON_THINGS), "run make common-things"
    with torch.inference_mode():
        for at in range(0, len(COMMON_THINGS), 25):
            assert (
                torch.cosine_similarity(finish(index.sought(COMMON_THINGS[at])), index.common[at], 0) > 0.95
            )
