"""`bench watches`."""

import json

import pytest

from longwatch.cli._main import main
from longwatch.replay._bench.recall.vigil import judge
from longwatch.replay._bench.recall.watch_file import LabelledWatch
from support.clips import numbered_clip

pytestmark = pytest.mark.slow


def test_a_visit_has_one_alert_and_every_other_is_false():
    labelled = LabelledWatch(None, ((7, 19), (30, 40), (60, 70), (95, 99)), frozenset({5, 6, 50}))
    assert judge(labelled, [2, 5, 15, 38, 50, 200], length=100, hold=300) == {
        "delays": [0, 8, None, 105],
        "false_alarms": [2, 15],
    }


@pytest.fixture
def bench(tmp_path, tiny_model, tiny_index):
    numbered_clip(tmp_path / "clip.mp4", 4)

    def run(*rows):
        (tmp_path / "labels.jsonl").write_text(
            "\n".join(json.dumps({"video": "clip.mp4"} | each) for each in rows)
        )
        options = f"--model {tiny_model} --journal-mb 8 --hold 3 --model-every 2 --json"
        return main(f"bench watches --videos {tmp_path} --labels {tmp_path}/labels.jsonl {options}".split())

    return run


def test_it_plays_holds_and_counts(bench, capsys, monkeypatch):
    def odds(screen, *_):
        yield None
        return 5.0

    monkeypatch.setattr("longwatch.engine._watches.screen.Screen.odds", odds)
    assert not bench(
        {"condition": "a dog", "visits": [[0, 3]]}, {"condition": "a cat", "zone": [0, 0, 1, 0.5]}
    )
    report = json.loads(capsys.readouterr().out)
    assert (report["caught"]["right"], report["false_alarms"]) == (1, 1)
    assert [row["seconds"] for row in report["outcomes"]] == [7, 7]


@pytest.mark.parametrize(
    ("row", "cause"),
    [({"visits": [[3, 1]]}, "pairs"), ({"zone": [1]}, "zone must be"), ({"visit": []}, "unknown")],
)
def test_a_bad_label_is_named(bench, capsys, row, cause):
    assert bench({"condition": "a dog"} | row)
    assert cause in capsys.readouterr().err
