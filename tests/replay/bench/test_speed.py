"""That the speed benchmark runs and times the right things. No time is asserted."""

import json
import shutil
import tempfile

import psutil
import pytest
import torch
from rich.console import Console

from longwatch.cli._main import main
from longwatch.engine import ClosedError, Engine, InputError, Stream
from longwatch.engine._model.device import Placement
from longwatch.replay._bench.recall.material import FOLDER
from longwatch.replay._bench.speed import (
    attention,
    comparison,
    endurance,
    ours,
    random_weights,
    stock,
    timing,
)
from longwatch.replay._bench.speed.llama_cpp import LlamaCpp
from longwatch.replay._bench.speed.tables import ROWS, speed_tables


@pytest.fixture(autouse=True)
def small_machine_test(monkeypatch):
    monkeypatch.setattr("longwatch.replay._bench.speed.machine.CPU_SHAPE", (8, 2048))
    monkeypatch.setattr("longwatch.replay._bench.speed.machine.READ_BYTES", 2**20)
    monkeypatch.setattr(timing, "ROUNDS", 1)
    monkeypatch.setattr(ours, "BUSY_QUESTIONS", 3)


def bench(capsys, *arguments):
    assert main(["bench", "speed", "--budget", "200", "--json", *arguments]) == 0
    return json.loads(capsys.readouterr().out)


def printed(report):
    console = Console(width=80)
    with console.capture() as captured:
        console.print(*speed_tables(report))
    return captured.get()


def test_the_timed_attention_is_pevlm(monkeypatch):
    monkeypatch.setattr(attention, "BLOCK_TOKENS", 50)
    torch.manual_seed(0)
    queries, keys, values = (torch.randn(heads, 230, 8) for heads in (6, 2, 2))
    block = (torch.arange(230) - attention.SINK_TOKENS) // 50
    sees = ((block[:, None] == block) | (block < 0)).tril()
    dense = torch.nn.functional.scaled_dot_product_attention(queries, keys, values, sees, enable_gqa=True)
    torch.testing.assert_close(attention.pevlm_attention(queries, keys, values), dense)


@pytest.mark.slow
def test_the_command_reports_every_part(tiny_model, monkeypatch, capsys):
    monkeypatch.setattr(attention, "LENGTHS", (200, 400))
    report = bench(capsys, "--model", tiny_model)
    assert 200 - 40 < report["longwatch"]["memory_tokens"] <= 200
    assert {*report["stock"], *report["floor"], *report["resend"]} < set(ROWS) < set(report["longwatch"])
    assert [row["tokens"] for row in report["attention"]] == [200]
    assert [row["tokens"] for row in bench(capsys, "--only", "attention")["attention"]] == [200, 400]
    assert "Ingest, fixed camera" in printed(report)


@pytest.mark.slow
def test_ingest_is_timed_with_and_without_the_journal_and_answers_without(
    tiny_model, tiny_index, monkeypatch, capsys
):
    ask, segment, scopes, turns = Stream.ask, ours.Ours._segment, set(), []

    def spy_on_ask(stream, question, *arguments, **options):
        if question == ours.QUESTION:
            scopes.add(options.get("scope"))
        return ask(stream, question, *arguments, **options)

    def spy_on_segment(self, source):
        turns.append(self._stream.journal.is_on)
        return segment(self, source)

    monkeypatch.setattr(Stream, "ask", spy_on_ask)
    monkeypatch.setattr(ours.Ours, "_segment", spy_on_segment)
    report = bench(capsys, "--model", tiny_model, "--only", "journal", "--journal-mb", "8")
    assert (scopes, turns[-4:]) == ({"memory"}, [True, False] * 2)
    assert list(report["journal_adds"]) == ["ingest_fixed_camera", "ingest_all_changing"]
    assert "Journal off" in printed(report)


def test_rivals_alternate_and_get_the_median_of_their_rounds(monkeypatch):
    monkeypatch.setattr(timing, "ROUNDS", 3)
    clock = iter([1, 10, 9, 20, 2, 90])
    figures = timing.medians([(name, lambda: {"ttft": next(clock), "tpot": None}) for name in "ab"])
    assert figures == {"a": {"ttft": 2, "tpot": None}, "b": {"ttft": 20, "tpot": None}}


@pytest.mark.slow
@torch.no_grad()
def test_out_of_turns_the_stock_model_loads_only_once_ours_is_gone(tiny_model, monkeypatch):
    engine = Engine(tiny_model, budget=200, device="cpu", journal_mb=0)
    monkeypatch.setattr(comparison, "Engine", lambda **_: engine)

    def load():
        with pytest.raises(ClosedError):
            engine.open_stream()
        return stock.load(tiny_model, Placement(torch.device("cpu"), torch.float32))

    figures = comparison.compare(engine.config, FOLDER / "campus.mp4", load, in_turns=False)
    assert set(figures["stock"]) == set(ROWS) - {"tpot_four_at_once", "ttft_p95_while_ingesting"}


@torch.no_grad()
def test_stock_transformers_attends_to_the_cache_that_it_is_given(tiny_model):
    rival = stock.Stock(stock.load(tiny_model, Placement(torch.device("cpu"), torch.float32)), 50, 5, 8)
    rival._step(5, cache := rival._full_cache())
    assert cache.get_seq_length() == 55


@pytest.mark.slow
def test_endurance_compares_streams_of_two_ages(tiny_model, monkeypatch, capsys):
    for name, value in {
        "YOUNG_FRAMES": 10,
        "OLD_FRAMES": 40,
        "TIMED_FRAMES": 2,
        "TIMED_QUESTIONS": 2,
    }.items():
        monkeypatch.setattr(endurance, name, value)
    ages = []

    def timed_ingest(stream, *arguments):
        ages.append(stream.frames_ingested)
        return ours.timed_ingest(stream, *arguments)

    monkeypatch.setattr(endurance, "timed_ingest", timed_ingest)
    report = bench(capsys, "--model", tiny_model, "--only", "endurance")
    assert ages[-4:] == [11, 41, 12, 42]
    assert not {"longwatch", "attention"} & set(report)
    assert "40 frames" in printed(report) and len(report["endurance"]["ttft"]) == 2


def test_random_weights_have_the_published_size_and_need_room_on_disk(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(random_weights, "check_fit", lambda *_: None)
    usage = shutil.disk_usage(tmp_path)._replace(free=16 * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert main(["bench", "speed", "--random-weights"]) == 2
    refusal = capsys.readouterr().err
    assert f"needs {2 * 8.03:.1f} GB of disk" in refusal and "TMPDIR" in refusal


@pytest.mark.slow
def test_random_weights_are_saved_loaded_and_removed(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    narrow = {"hidden_size": 112, "intermediate_size": 16, "num_hidden_layers": 2}
    monkeypatch.setattr(random_weights, "TEXT", random_weights.TEXT | narrow | {"vocab_size": 4000})
    monkeypatch.setattr(random_weights, "VISION", random_weights.VISION | narrow | {"image_size": 112})
    report = bench(capsys, "--random-weights", "--only", "engine")
    assert report["engine"]["model"] == random_weights.NAME
    assert report["longwatch"]["frame_tokens"] == 16 and 15 <= report["longwatch"]["question_tokens"] <= 25
    assert set(report["floor"]) < set(report["stock"])
    assert not list(tmp_path.glob("random-weights-*"))


def test_memory_is_read_without_mapped_files_after_the_busy_phase(tiny_model, monkeypatch):
    busy_phases = []
    monkeypatch.setattr(ours, "_ttft_while_ingesting", lambda *_: busy_phases.append(1))
    monkeypatch.setattr(ours, "process_bytes", lambda: 1000 * len(busy_phases))
    with Engine(tiny_model, budget=200, journal_mb=0) as engine, engine.open_stream() as stream:
        assert ours.Ours(engine, stream, FOLDER / "campus.mp4").sizes()["process_bytes"] == 1000


def mock_llama_cpp(folder, bench_script):
    scripts = {
        "llama-bench": bench_script,
        "llama-mtmd-cli": 'case "$*" in *"-fa on"*) t=900;; *) t=700;; esac\n'
        'echo "encoding done in $t ms" >&2',
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    (weights := folder / "weights.gguf").touch()
    return LlamaCpp(folder, weights, weights)


def test_llama_cpp_gets_its_better_setting_for_each_figure_in_each_round(tmp_path):
    def lines(*seconds):
        tests = zip([(20, 0), (78, 0), (0, 16)] * 2, seconds, strict=True)
        results = [{"n_prompt": p, "n_gen": n, "samples_ns": [0, each * 1e9, 9e9]} for (p, n), each in tests]
        return "; ".join(f"echo '{json.dumps(each)}'" for each in results)

    on, off = lines(0.5, 1, 3.2, 0.2, 3, 0.8), lines(0.4, 2, 1.6, 0.3, 2, 1.6)
    script = f'case "$*" in *"-fa on"*) {on};; *) {off};; esac; exec sleep 600'
    others = set(psutil.Process().children())
    with mock_llama_cpp(tmp_path, script).turns(2, 4096, 20, 78) as measure:
        assert list(measure().values()) == pytest.approx([1.7, 1.7, 0.4, 0.1])
        assert measure() == pytest.approx(
            {"ingest_fixed_camera": 2.7, "ingest_all_changing": 2.7, "ttft": 0.2, "tpot": 0.05}
        )
    assert set(psutil.Process().children()) <= others


@pytest.mark.parametrize(
    ("script", "cause"),
    [("echo 'bad magic' >&2; exit 1", "status 1: bad magic"), ("echo []", "unknown form")],
)
def test_a_failing_llama_cpp_is_named(tmp_path, script, cause):
    with (
        pytest.raises(InputError, match=cause),
        mock_llama_cpp(tmp_path, script).turns(1, 99, 20, 78) as measure,
    ):
        measure()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--llama-cpp", "."], "go together"),
        (["--llama-cpp", ".", "--gguf", "a", "--mmproj", "b"], "no program llama-bench"),
        (["--only", "all"], "unknown part"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(arguments, cause, capsys):
    assert main(["bench", "speed", *arguments]) == 2
    assert cause in capsys.readouterr().err
