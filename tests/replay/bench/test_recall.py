"""The recall benchmark's generator and command, and a short guard of the episodic policy's gain."""

import collections
import json
import xml.etree.ElementTree as ET
import zlib

import numpy as np
import pytest
from rich.console import Console
from safetensors.torch import load, save

from longwatch.cli._main import main
from longwatch.engine import Stream
from longwatch.replay._bench.recall.material import FOOTAGE
from longwatch.replay._bench.recall.quiz import KINDS, Quiz
from longwatch.replay._bench.recall.story import BACKGROUNDS, MIN_FRAMES, Story
from longwatch.replay._bench.recall.summary import effective_size, recall_table
from longwatch.replay._bench.recall.trial import Outcome
from longwatch.replay._run import FeatureStore

SMALL = ["--frames", "48", "--budget", "200", "--background", "fixed", "--json"]


def test_the_two_sets_share_no_footage_and_no_thing_is_in_a_background():
    def backgrounds(footage):
        return {footage.fixed, footage.moving, *footage.scenes}

    parts = [
        part for each in FOOTAGE.values() for part in (backgrounds(each), each.things.values(), each.words)
    ]
    assert max(collections.Counter(item for part in parts for item in part).values()) == 1


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_a_story_is_seeded_never_repeats_a_frame_and_shows_its_events(background):
    story, same, empty = (Story(FOOTAGE["tune"], background, MIN_FRAMES, seed=3) for _ in range(3))
    empty.events = []
    assert len({frame.rgb.tobytes() for frame in story.frames(range(0, MIN_FRAMES))}) == MIN_FRAMES
    for event in story.events:
        shown, again, plain = (next(each.frames([event.start])).rgb for each in (story, same, empty))
        assert np.array_equal(shown, again)
        differs = (shown != plain).any(2)
        assert differs.any(0).mean() * differs.any(1).mean() == pytest.approx(event.share, rel=0.1)


def test_a_seed_keeps_the_questions_that_published_figures_rest_on():
    probes = Quiz(Story(FOOTAGE["report"], "fixed", 160, 0)).probes()
    asked = [(each.text, each.expected) for each in probes if each.kind not in ("ever", "chat")]
    assert zlib.crc32(repr(asked).encode()) == 3434636167


def test_as_many_things_are_present_as_absent_and_the_chat_follows_the_scene():
    probes = Quiz(Story(FOOTAGE["tune"], "fixed", MIN_FRAMES, 0)).probes()
    assert [each.expected for each in probes if each.kind in ("never", "ever")] == ["no"] * 3 + ["yes"] * 3
    chat = [each for each in probes if each.kind == "chat"]
    assert [each.expected for each in chat].count("no") == 6
    assert all((each.asked_after in each.events[0].frames) == (each.expected != "no") for each in chat)


@pytest.mark.slow
def test_each_method_chats_with_its_own_real_answers_as_history(tiny_model, monkeypatch, capsys):
    ask, turns = Stream.ask, []

    def spy(stream, question, *arguments, history, **options):
        answer = ask(stream, question, *arguments, history=history, **options)
        if question.endswith(" now?") and "right now" not in question:
            assert history == turns[len(turns) // 15 * 15 :]
            turns.append((question, answer.text))
        else:
            assert not history
        return answer

    monkeypatch.setattr(Stream, "ask", spy)
    methods = ["--method", "blind", "--method", "oracle"]
    assert main(["bench", "recall", "--model", tiny_model, *SMALL, *methods]) == 0
    assert len(turns) == 30


def test_options_give_nothing_away():
    right, offered, places = collections.Counter(), collections.Counter(), collections.Counter()
    for seed in range(2000):
        for probe in Quiz(Story(FOOTAGE["report"], "fixed", 160, seed)).probes():
            if probe.kind in ("what", "word"):
                options = dict(line.split(". ") for line in probe.text.splitlines()[1:5])
                assert options[probe.expected] == probe.events[0].name
                offered.update(options.values())
                right[options[probe.expected]] += 1
                places[probe.expected] += 1
    assert all(0.2 < right[option] / offered[option] < 0.3 for option in offered)
    assert max(places.values()) < 1.1 * min(places.values())


@pytest.mark.slow
def test_the_command_reports_every_method_and_plots(tiny_model, tiny_index, tmp_path, capsys):
    arguments = ["--model", tiny_model, "--journal-mb", "256", *SMALL]
    assert main(["bench", "recall", *arguments, "--plot", str(tmp_path / "recall.svg")]) == 0
    report = json.loads(capsys.readouterr().out)
    methods = report["methods"]
    assert list(methods) == ["blind", "resend", "window", "hermes", "episodic", "journal", "oracle"]
    assert all(each["kinds"][kind]["asked"] for each in methods.values() for kind in KINDS)
    held = {name: each["event_held"]["percent"] for name, each in methods.items()}
    assert held["blind"] == 0 <= held["resend"] <= held["window"] < held["oracle"] == 100
    answers = [[each["answer"] for each in report["outcomes"] if each["method"] == name] for name in methods]
    assert len(set(map(tuple, answers))) == 7  # so each method had a memory of its own kind
    assert report["watches"]["hits"]["asked"] == 3
    assert len(ET.parse(tmp_path / "recall.svg").findall(".//{*}polyline")) == 7
    assert {each["method"] for each in report["outcomes"] if each["scope"] == "past"} == {"journal"}
    assert all(each["median_ttft"] > 0 for each in methods.values())
    assert [name for name, each in methods.items() if each["median_memory_ttft"]] == ["journal"]
    Console(width=100).print(recall_table(report))
    assert "false alarms an hour" in " ".join(capsys.readouterr().out.split())


@pytest.mark.slow
def test_cached_features_stand_in_for_the_vision_encoder(tiny_model, tmp_path, capsys):
    def answers():
        assert (
            main(
                [
                    "bench",
                    "recall",
                    "--model",
                    tiny_model,
                    *SMALL,
                    "--method",
                    "blind",
                    "--cache",
                    str(tmp_path),
                ]
            )
            == 0
        )
        return [each["answer"] for each in json.loads(capsys.readouterr().out)["outcomes"]]

    first = answers()
    assert answers() == first
    [cached] = tmp_path.iterdir()
    store, key = FeatureStore(tmp_path), bytes.fromhex(cached.stem)
    grid = load(store.get(key))["grid"]
    cached.unlink()
    store.put(key, save({"grid": -grid}))
    assert answers() != first


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["recall", "--method", "magic"], "unknown method"),
        (["recall", "--frames", "3"], "--frames"),
        (["recall", "--seed", "-1"], "--seed"),
        (["recall", "--plot", "no/such/folder.svg"], "--plot"),
        (["recall", "--method", "journal"], "--journal-mb 0"),
        (["recall", "--videos", "."], "go together"),
        (["recall", "--videos", ".", "--questions", "q", "--method", "oracle"], "unknown method"),
        (["recall", "--day", "--plot", "day.svg"], "--plot can't go with --day"),
        (["recall", "--day", "--frames", "0"], "--frames"),
        (["speed", "--only", "magic"], "unknown part"),
        (["speed", "--video", "missing.mp4"], "missing.mp4"),
    ],
)
def test_bad_options_are_refused_before_any_work(arguments, cause, capsys):
    assert main(["bench", *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_questions_that_fall_together_count_as_one_sample():
    def outcome(age, is_right):
        return Outcome("hermes", "fixed", 0, "what", "", "", is_right, age, True, True)

    assert effective_size([outcome(age, age % 2) for age in range(10) for _ in range(4)]) == pytest.approx(10)
    assert effective_size([outcome(age, age % 2) for age in range(40)]) == pytest.approx(40)
