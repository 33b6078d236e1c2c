"""That the speed benchmark runs and times the right things. No time is asserted."""

import json

import torch
from rich.console import Console

from longwatch.cli._main import main
from longwatch.replay._speed import attention, run


def test_the_timed_attention_is_pevlm(monkeypatch):
    monkeypatch.setattr(attention, "BLOCK_TOKENS", 50)
    torch.manual_seed(0)
    queries, keys, values = (torch.randn(heads, 230, 8) for heads in (6, 2, 2))
    block = (torch.arange(230) - attention.SINK_TOKENS) // 50
    sees = ((block[:, None] == block) | (block < 0)).tril()
    dense = torch.nn.functional.scaled_dot_product_attention(queries, keys, values, sees, enable_gqa=True)
    torch.testing.assert_close(attention.pevlm_attention(queries, keys, values), dense)


def test_the_command_reports_every_part(tiny_model, monkeypatch, capsys):
    monkeypatch.setattr(attention, "LENGTHS", (200, 400))
    monkeypatch.setattr("longwatch.replay._speed.machine.ROWS", 8)
    assert main(["bench", "speed", "--model", tiny_model, "--budget", "200", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert 200 - 40 < report["longwatch"]["memory_tokens"] <= 200
    assert (
        set(report["stock"]) | set(report["floor"]) | set(report["resend"])
        < set(run.ROWS)
        < set(report["longwatch"])
    )
    assert [row["tokens"] for row in report["attention"]] == [200, 400]
    Console(width=120).print(*run.tables(report))
    assert "Ingest a frame, fixed camera" in capsys.readouterr().out
