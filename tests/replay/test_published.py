"""The publishers' own annotations and outputs, where they are at hand."""

import csv
import json
from collections import Counter

import pytest

from longwatch.engine import InputError
from longwatch.replay._datasets import load_benchmark
from longwatch.replay._scoring.strict import chosen_letter

COUNTS = {
    "streamingbench/questions_real.slice.json": 315,
    "streamingbench/questions_real_stream.json": 2495,
    "streamingbench/questions_omni.json": 1500,
    "streamingbench/questions_omni_stream.json": 1500,
    "streamingbench/questions_sqa.json": 250,
    "streamingbench/questions_sqa_stream.json": 250,
    "streamingbench/questions_proactive.json": 250,
    "streamingbench/questions_proactive_50.json": 51,
    "streamingbench/hermes/streamingbench_realtime.json": 2495,
    "ovobench/ovo_bench_new.json": 3035,
    "ovobench/hermes/ovobench_realtime_backeward.json": 1468,
    "rvs-ego/ego4d_oe.json": 1465,
    "rvs-movie/movienet_oe.json": 1905,
    "mvbench/json": 4000,
    "mvbench/json/episodic_reasoning.json": 200,
    "mvbench/hermes/mvbench.json": 4000,
    "egoschema/questions.early.json": 20,
    "egoschema/flash_vstream/test_qa.json": 500,
    "longvideobench/lvb_val.json": 1337,
}


@pytest.mark.parametrize(("file", "count"), COUNTS.items())
@pytest.mark.slow
def test_every_question_is_read_and_a_right_reply_is_understood(published, file, count):
    questions = list(load_benchmark(file.split("/")[0], published / file).questions())
    assert len({question.id for question in questions}) == len(questions) == count
    for question in questions:
        if question.kind == "choice" and question.answer:
            text = question.options[ord(question.answer) - ord("A")]
            assert chosen_letter(f"{question.answer}) {text}", question.options) == question.answer, (
                question.id
            )


@pytest.mark.parametrize("file", ["subset_answers.json", "uid_to_ego4d.json"])
def test_egoschemas_side_files_point_to_the_questions(published, file):
    with pytest.raises(InputError, match=r"give questions\.json"):
        load_benchmark("egoschema", published / "egoschema" / file)


def test_the_proactive_set_needs_3284_polls_at_most(published):
    benchmark = load_benchmark("streamingbench", published / "streamingbench/questions_proactive.json")
    assert sum(len(question.polling.times) for question in benchmark.questions()) == 3284


def test_flash_vstreams_egoschema_agrees_with_the_publishers_answers(published):
    answers = json.loads((published / "egoschema/subset_answers.json").read_text())
    benchmark = load_benchmark("egoschema", published / "egoschema/flash_vstream/test_qa.json")
    assert {question.id: "ABCDE".index(question.answer) for question in benchmark.questions()} == answers


def test_ovobenchs_queries_split_as_published(published):
    questions = list(load_benchmark("ovobench", published / "ovobench").questions())
    assert Counter(each.groups["group"] for each in questions) == {
        "backward": 631,
        "real-time": 837,
        "forward": 1567,
    }
    assert Counter(each.task for each in questions if each.answer == "Yes") == {"SSR": 423, "CRR": 144}


def test_ovobenchs_table_is_reproduced(published, longwatch):
    score = longwatch("score", "ovobench", published / "ovobench/results/LLaVA_OneVision", "--json")
    assert score["accuracy"] == 52.74
    groups = {name: part["accuracy"] for name, part in score["groups"]["group"].items()}
    assert groups == {"backward": 43.71, "real-time": 64.02, "forward": 50.50}
    right = {task: round(part["accuracy"] * part["questions"] / 100) for task, part in score["tasks"].items()}
    assert right == {
        **{"EPM": 161, "ASI": 82, "HLD": 40, "REC": 179, "SSR": 422, "CRR": 141},
        **{"OCR": 99, "ACR": 63, "ATR": 85, "STU": 95, "FPD": 72, "OJR": 114},
    }


def test_the_hermes_run_on_streamingbench_is_reproduced(published, longwatch):
    folder = published / "streamingbench/results/hermes_qwen2.5vl7b_kv6000"
    score = longwatch("score", "streamingbench", folder, "--json")
    assert (score["accuracy"], score["questions"]) == (76.95, 2495)
    summary = (folder / "eval_results.txt").read_text()
    assert len(score["tasks"]) == 10
    for task, part in score["tasks"].items():
        assert f"{task}: {part['accuracy']:.2f}% (n={part['questions']})" in summary


def test_hermess_gold_letters_are_found_as_its_own_run_found_them(published):
    folder = published / "streamingbench"
    with (folder / "results/hermes_qwen2.5vl7b_kv6000/results.csv").open(encoding="utf-8") as file:
        theirs = Counter((row["question"].strip(), row["correct_choice"]) for row in csv.DictReader(file))
    benchmark = load_benchmark("streamingbench", folder / "hermes/streamingbench_realtime.json")
    assert Counter((question.text, question.answer) for question in benchmark.questions()) == theirs
