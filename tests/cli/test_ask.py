import pytest

from support.clips import card_clip, numbered_clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return numbered_clip(tmp_path_factory.mktemp("clips") / "clip.mp4", seconds=6, fps=4)


def test_each_question_is_answered_on_its_own(longwatch, tiny_model, clip):
    common = ["ask", clip, "--model", tiny_model, "--max-tokens", 3, "--at", 2.7, "--fps", 2]
    first, second = longwatch(*common, "-q", "Who?", "-q", "Où?", "--json").json()
    assert (first["question"], second["question"]) == ("Who?", "Où?")
    assert first["seen_until"] == second["seen_until"] == 2.5
    assert first["ttft"] > 0
    assert first["output_tokens"] <= 3
    assert longwatch(*common, "-q", "Où?").stdout == second["text"] + "\n"


def test_options_come_from_the_environment_too(longwatch, tiny_model, clip, monkeypatch):
    monkeypatch.setenv("LONGWATCH_MODEL", tiny_model)
    monkeypatch.setenv("LONGWATCH_FPS", "0.5")
    [answer] = longwatch("ask", clip, "-q", "Who?", "--at", 999, "--max-tokens", 1, "--json").json()
    assert (answer["seen_until"], answer["tpot"]) == (4, None)


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        (["-q", " "], "empty"),
        (["--at", "-1"], "--at"),
        (["--at", "nan"], "--at"),
        (["--max-tokens", "0"], "--max-tokens"),
        (["--policy", "best"], "unknown policy"),
        (["--budget", "many"], "--budget"),
        (["--journal-mb", "-1"], "journal_mb must be"),
        (["-q", "why " * 9000], "too long"),
    ],
)
def test_bad_options(longwatch, tiny_model, clip, options, fault):
    assert fault in longwatch("ask", clip, "--model", tiny_model, "-q", "Who?", *options).refusal()


def test_a_bad_file_is_refused_before_a_model_is_looked_for(longwatch, tmp_path):
    (tmp_path / "notes.mp4").write_text("notes")
    refusal = longwatch("ask", tmp_path / "notes.mp4", "--model", tmp_path, "-q", "Who?").refusal()
    assert "notes.mp4 is not a video" in refusal
    assert (
        "does not exist" in longwatch("publish", tmp_path / "gone.mp4", "http://127.0.0.1/whip/a").refusal()
    )


@pytest.mark.slow
@pytest.mark.real_model
def test_the_real_model_reads_the_card_at_the_given_time(longwatch, quick_model, tmp_path):
    cards = card_clip(tmp_path / "cards.mp4", ["TIGER", "LEMON"])
    finished = longwatch("ask", cards, "--model", quick_model, "--at", 0.9, "-q", "What word is on the card?")
    assert "TIGER" in finished.stdout.upper()
    assert "LEMON" not in finished.stdout.upper()
