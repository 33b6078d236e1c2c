"""`longwatch report`."""

import numpy as np
import pytest

from longwatch.replay._scoring.charts import MAX_POINTS, line_chart, medians
from support.benchmark_files import COLOURS, write_json
from support.browser import chromium, tab

MARKUP = '<img src=x onerror="document.title=1"></td><script>document.title=1</script>{{ 7*7 }}'


def timed(reply, frames, seconds):
    row = {"reply": reply, "question": MARKUP, "options": COLOURS, "task": MARKUP, "video": MARKUP}
    return row | {"frames_seen": frames, "answer_seconds": seconds, "ttft": 0.1, "kv_bytes": frames * 2**20}


@pytest.mark.slow
def test_the_page_compares_runs_in_a_browser_and_keeps_users_text_as_text(tmp_path, longwatch, write_run):
    quick = [timed("B", 10, 1), timed("B", 20, 1), timed("B", 30, 1), timed(MARKUP, 40, 1)]
    slow = [
        timed("B", 10, 10),
        timed("A", 20, 20),
        timed("B", 30, 30),
        timed(None, 40, None) | {"error": "gone"},
    ]
    runs = [
        write_run("custom", rows, f"{name}/run", config={"policy": name, "budget": 64, "model": MARKUP})
        for name, rows in (("hermes", quick), ("none", slow))
    ]
    longwatch("report", *runs, "--out", tmp_path / "report.html")
    with (
        chromium(tmp_path, np.zeros((8, 8, 3), np.uint8)) as browser,
        tab(browser, camera=False, width=390) as page,
    ):
        page.set_content((tmp_path / "report.html").read_text())

        def cells(label):
            return page.get_by_role("row").filter(has_text=label).first.locator("td").all_inner_texts()

        assert page.locator(".summary thead th").all_inner_texts() == ["Run", "hermes/run", "none/run"]
        assert [cell[:5] for cell in cells("Accuracy, %")] == ["75.00", "50.00"]
        assert cells("Accuracy within 20 s") == ["75.00", "25.00"]
        assert [cell[:5] for cell in cells(MARKUP)] == ["75.00", "50.00"]
        titles = ["Accuracy against time limit", "Latency", "Time to first token", "KV memory"]
        assert page.locator("figcaption").all_inner_texts() == titles
        flat, rising = (
            line.evaluate("line => [...line.points].map(point => point.y)")
            for line in page.locator("figure", has_text="Latency").locator("polyline").all()
        )
        assert len(set(flat)) == 1 and flat[0] > rising[0] > rising[1] > rising[2]

        for summary in page.locator("summary").all():
            summary.click()
        wrong = [row.locator("td").all_inner_texts()[1:] for row in page.locator(".replies tbody tr").all()]
        assert wrong == [[MARKUP, "B. Green.", said] for said in (MARKUP, "A (Red.)", "(no reply: gone)")]
        assert page.locator(".differs th").all_inner_texts() == ["policy"]
        assert page.locator("img, script, [src], [href]:not([href^='data:'])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_other_tools_outputs_need_their_benchmark_named(tmp_path, longwatch, refusal, write_run):
    theirs = write_json(tmp_path / "theirs.json", {"res_list": [{"pred": "(", "gt": "(B) Green."}]})
    out = tmp_path / "report.html"
    assert "--benchmark" in refusal("report", theirs, "--out", out)
    longwatch("report", theirs, "--out", out, "--benchmark", "mvbench")
    assert "hold no timings" in out.read_text() and "s rule only" in out.read_text()
    ours = write_run("mvbench", [timed("B", 1, 1) | {"ingest_seconds": 1}])
    longwatch("report", theirs, ours, "--out", out, "--baseline", ours)
    assert "1.00x" in out.read_text()


def test_a_run_with_no_results_yet_has_a_page(tmp_path, longwatch, write_run):
    longwatch("report", write_run("custom", [], questions=3), "--out", tmp_path / "report.html")
    assert "0 of 3" in (tmp_path / "report.html").read_text()


def test_replies_with_nothing_to_score_them_by_are_listed(tmp_path, longwatch, write_run):
    rows = [{"kind": "open", "reply": "A fox.", "answer": None}, {"kind": "open", "reply": "A hen."}]
    longwatch("report", write_run("custom", rows), "--out", tmp_path / "report.html")
    unscored = (tmp_path / "report.html").read_text().partition("Replies that are not scored")[2]
    assert "A fox." in unscored and "A hen." in unscored


def test_a_page_is_not_written_over_results_or_into_nowhere(tmp_path, refusal, write_run):
    run = write_run("custom", [{"reply": "B"}])
    assert "an .html file" in refusal("report", run, "--out", run / "results.jsonl")
    assert "cannot write" in refusal("report", run, "--out", tmp_path / "gone" / "report.html")
    assert "at most 8 runs" in refusal("report", *[run] * 9)


@pytest.mark.parametrize(
    ("highest", "last_tick"), [(0, "1"), (0.03, "0.03"), (76.9, "80"), (100, "100"), (3601, "4,000")]
)
def test_an_axis_runs_from_zero_to_a_round_number(highest, last_tick):
    ticks = line_chart("", "", "", [[(highest, 1)]]).x_ticks
    assert (ticks[0][1], ticks[-1][1]) == ("0", last_tick)


def test_many_questions_make_a_short_line_that_an_outlier_does_not_move():
    line = medians([*((x, 1) for x in range(1, 5000)), (9, 1000), (None, 5), (5, None)])
    assert len(line) == MAX_POINTS and {y for _, y in line} == {1}
