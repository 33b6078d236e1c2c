"""`longwatch score`, on our own results and on other tools' outputs."""

import json

import pytest

from support import benchmark_files as files
from support.benchmark_files import empty_clip, write_csv, write_json

RIGHT, WRONG = {"reply": "B"}, {"reply": "A"}


def test_accuracy_is_over_questions_with_a_wilson_interval(longwatch, write_run):
    run = write_run("custom", [RIGHT] * 8 + [WRONG | {"task": "U"}] * 2)
    score = longwatch("score", "custom", run, "--json")
    assert (score["accuracy"], score["strict_accuracy"]) == (80, 80)
    assert score["strict_accuracy_interval"] == [49.02, 94.33]
    assert score["tasks"]["U"] == {"questions": 2, "accuracy": 0, "strict_accuracy": 0}
    assert (score["accuracy_within_seconds"], score["ttft"], score["peak_gpu_bytes"]) == ({}, None, None)


def test_ovobench_is_a_mean_of_tasks_and_then_of_groups(longwatch, write_run):
    rows = [RIGHT | {"task": "EPM"}] * 6 + [WRONG | {"task": "ASI"}, RIGHT | {"task": "OCR"}]
    score = longwatch("score", "ovobench", write_run("ovobench", rows), "--json")
    assert score["accuracy"] == 75
    assert "leave out HLD" in score["notes"][0]
    # Weights of 1/4 over 6 questions, 1/4 and 1/2 are as precise as 3.1 questions, not 8.
    assert score["accuracy_interval"] == [26.09, 96.23]


def test_failed_and_unasked_questions_count_against_strict_accuracy(longwatch, write_run):
    rows = [RIGHT, RIGHT, {"reply": "no idea"}, {"error": "no video"}, RIGHT | {"answer": None}]
    run = write_run("videomme", rows, questions=9, with_answers={"T": 5, "U": 3})
    score = longwatch("score", "videomme", run, "--json")
    assert (score["accuracy"], score["strict_accuracy"]) == (100, 25)
    counts = [score[name] for name in ("questions", "answered", "failed", "not_asked", "without_answer")]
    assert counts == [9, 4, 1, 4, 1]
    assert score["tasks"]["U"] == {"questions": 3, "accuracy": None, "strict_accuracy": 0}
    assert "questions that the publisher's rule leaves out: 2" in score["notes"]


@pytest.mark.parametrize(
    ("benchmark", "within"),
    [("streamingbench", {"20": 50, "30": 75, "40": 75}), ("longvideobench", {"20": 25, "30": 25, "40": 50})],
)
def test_late_answers_stay_in_the_denominator_and_only_offline_clocks_cover_ingest(
    longwatch, write_run, benchmark, within
):
    times = [(5, 15), (30, 5), (100, 25)]
    rows = [RIGHT | {"ingest_seconds": ingest, "answer_seconds": answer} for ingest, answer in times]
    run = write_run(benchmark, [*rows, WRONG | {"ingest_seconds": 0, "answer_seconds": 1}])
    assert longwatch("score", benchmark, run, "--json")["accuracy_within_seconds"] == within
    score = longwatch("score", benchmark, run, "--json", "--time-limit", 0.5, "--time-limit", 999)
    assert score["accuracy_within_seconds"] == {"0.5": 0, "999": 75}


def test_latencies_and_peaks(longwatch, write_run):
    rows = [RIGHT | {"ttft": n, "peak_gpu_bytes": n, "peak_process_bytes": 2 * n} for n in range(1, 21)]
    score = longwatch("score", "custom", write_run("custom", [*rows, RIGHT | {"tpot": 0.5}]), "--json")
    assert score["ttft"] == {"mean": 10.5, "median": 10.5, "p95": 19}
    assert (score["tpot"]["mean"], score["peak_gpu_bytes"], score["peak_process_bytes"]) == (0.5, 20, 40)


def timed(attention, prefill, ingest):
    stages = {"vision": 100, "attention": attention, "prefill": prefill, "evict": 1, "answer": 1}
    return RIGHT | {"stage_seconds": stages, "ingest_seconds": ingest, "answer_seconds": 1}


def test_speed_ups_are_over_the_questions_that_both_runs_answered(longwatch, refusal, write_run):
    baseline = write_run("videomme", [timed(16, 22, 29), timed(900, 900, 900)], "baseline")
    run = write_run("videomme", [timed(2, 6, 19), {"error": "no video"}, timed(1, 1, 1)])
    score = longwatch("score", "videomme", run, "--baseline", baseline, "--json")
    assert score["speed_up"] == {"questions": 1, "attention": 8, "language_model": 3, "latency": 1.5}
    other = write_run("videomme", [timed(1, 1, 1) | {"question": "Another?"}], "other")
    assert "no timed question in common" in refusal("score", "videomme", run, "--baseline", other)


def test_the_terminal_table_shows_users_text_as_text(longwatch, write_run):
    table = longwatch("score", "custom", write_run("custom", [RIGHT | {"task": "[/bold]\x1b[2J"}, WRONG]))
    assert "[/bold]" in table and "\x1b" not in table
    assert "50.00 (9.45 to 90.55)" in table


def test_bad_arguments_are_refused_in_one_line(tmp_path, refusal, write_run):
    run = write_run("custom", [RIGHT])
    (tmp_path / "empty").mkdir()
    assert "is a run of custom, not of mvbench" in refusal("score", "mvbench", run)
    assert "unknown benchmark" in refusal("score", "mine", run)
    assert "cannot read" in refusal("score", "custom", tmp_path / "gone")
    assert "holds no results" in refusal("score", "custom", tmp_path / "empty")
    assert "above 0" in refusal("score", "custom", run, "--time-limit", "nan")
    assert "takes no submission" in refusal("score", "custom", run, "--submission", tmp_path / "a.json")


def test_submissions(tmp_path, longwatch, refusal, write_run):
    rows = [{"id": "x", "reply": "E.", "answer": None}, {"id": "y", "reply": "C cooks", "answer": None}]
    run, path = write_run("egoschema", rows), tmp_path / "submission.json"
    score = longwatch("score", "egoschema", run, "--submission", path, "--json")
    assert (json.loads(path.read_text()), score["accuracy"]) == ({"x": 4, "y": 0}, None)
    assert "replies that name no option, submitted as option 0: 1" in score["notes"]
    longwatch("score", "egoschema", run, "--submission", tmp_path / "kaggle.csv")
    assert (tmp_path / "kaggle.csv").read_text() == "q_uid,answer\nx,4\ny,0\n"
    assert "would overwrite" in refusal("score", "egoschema", run, "--submission", run / "results.jsonl")
    longwatch("score", "longvideobench", write_run("longvideobench", rows, "long"), "--submission", path)
    assert json.loads(path.read_text()) == {"x": "E.", "y": "C cooks"}


@pytest.fixture
def scores(tmp_path, longwatch):
    def scores(benchmark, content, *arguments):
        score = longwatch(
            "score", benchmark, write_json(tmp_path / "out.json", content), "--json", *arguments
        )
        return score["accuracy"], score["strict_accuracy"]

    return scores


def test_ovobenchs_outputs_are_scored_as_stored_with_nulls_lists_and_repeated_ids(scores):
    rows = [
        {"id": 1, "task": "EPM", "ground_truth": "B", "response": each} for each in ("B", ["B."], None, "AB")
    ]
    queries = [{"realtime": 1, "count": 2, "response": each} for each in ("2", "3", "3", None)]
    forward = [
        {"task": "REC", "activity": "waving", "test_info": part} for part in (queries[:1], queries[1:])
    ]
    assert scores("ovobench", {"backward": rows, "realtime": [], "forward": forward}) == (50, 37.5)


def test_videommes_result_format(scores):
    row = files.videomme_row()
    questions = [row | {"response": reply} for reply in ("D", "A", "no idea", "")]
    assert scores("videomme", [row | {"questions": questions}]) == (50, 25)


def test_streamingbenchs_outputs_sit_in_their_questions(scores):
    dialogue = {"dialog_history": [{"time": 2, "content": "no"}, {"time": 5, "content": "Later"}]}
    ask = files.streamingbench_question
    questions = [ask(Model="D"), ask(Model="A"), ask(), files.proactive_question() | {"Model": dialogue}]
    assert scores("streamingbench", [files.streamingbench_entry("v", *questions)]) == (66.67, 25)


def test_mvbenchs_notebook_output(scores):
    replies = [{"pred": reply, "gt": "(B) Green."} for reply in ("(B) Green.", "(", "(A) Red.", "(C)")]
    assert scores("mvbench", {"acc_dict": {}, "res_list": replies}) == (50, 25)


def test_ids_with_replies_are_joined_to_the_annotations(tmp_path, scores, refusal):
    annotations = files.write_egoschema(tmp_path, empty_clip).annotations
    assert scores("egoschema", {"uid-1": 3, "uid-3": 1}, "--annotations", annotations) == (50, 50)
    assert scores("egoschema", {"uid-1": "D.", "uid-2": "A"}, "--annotations", annotations) == (100, 100)
    assert "--annotations" in refusal("score", "egoschema", tmp_path / "out.json")


def test_hermess_results_are_read_by_its_rule(tmp_path, longwatch):
    row = {
        "question": "Which?",
        "choices": repr(["A map.", "A pen."]),
        "answer": "A map.",
        "correct_choice": "A",
    }
    rows = [row | {"task": "EPM", "pred_answer": reply} for reply in ("A) A map.", "B) A pen.")]
    write_csv(tmp_path / "results.csv", rows)
    write_csv(tmp_path / "2_0.csv", rows[:1])
    score = longwatch("score", "ovobench", tmp_path, "--json")
    assert (score["accuracy"], score["rule"], score["questions"]) == (50, "hermes", 2)


def test_a_malformed_output_is_named_with_its_record_and_field(tmp_path, refusal):
    path = write_json(tmp_path / "out.json", {"backward": [{"task": "EPM", "ground_truth": "B"}]})
    assert "out.json, backward record 1, field 'response': is missing" in refusal("score", "ovobench", path)
    path.write_text('[{"questions": [],}]')  # as in Video-MME's own template
    assert "line 1, column" in refusal("score", "videomme", path)
