"""The CPU's kernels against plain arithmetic, compiled for this processor and for older ones."""

import math
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
from torch import nn
from transformers.models.llama.modeling_llama import LlamaRMSNorm

from longwatch.engine._base.steps import finish
from longwatch.engine._model import Mlp, Rotary, Span, TokenContext, attend, building_blocks, choose_placement
from longwatch.engine._model.kernels import attend_many, attend_one_each, compiling, turn_heads
from longwatch.engine._reading.reading import Reading
from support.inside import feed, first_logits, question_tokens

pytestmark = pytest.mark.skipif(not choose_placement("cpu", "auto").int8, reason="needs a CPU with AVX2")

OLDER = {  # by the feature that running its code takes
    "avx2": compiling.Processor("haswell", "", lanes=8, has_vnni=False),
    "avx_vnni": compiling.Processor("haswell", "+avxvnni", lanes=8, has_vnni=True),
    "avx512_bw": compiling.Processor("skylake-avx512", "", lanes=16, has_vnni=False),
}


def compile_for(feature, monkeypatch):
    if feature != "host":
        if not torch.cpu.get_capabilities().get(feature):
            pytest.skip(f"this CPU lacks {feature}")
        monkeypatch.setattr(compiling, "processor", lambda: OLDER[feature])


@pytest.fixture(params=["host", "avx2"])
def both_widths(request, monkeypatch):
    compile_for(request.param, monkeypatch)


@pytest.fixture(params=[8, 16])
def any_width(request, monkeypatch):
    """Attention uses no instruction of its own, so LLVM fits either width to this processor."""
    target = compiling.processor()._replace(lanes=request.param)
    monkeypatch.setattr(compiling, "processor", lambda: target)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture(params=[1, 3])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


def relative_error(actual, expected):
    return float((actual - expected).norm() / expected.norm())


def product(weight, bias=None):
    blocks = building_blocks(int8=True)
    return blocks.project(None, SimpleNamespace(weight=weight, bias=bias))


def test_products_survive_an_outlier_channel_and_ignore_their_batch(both_widths, threads):
    weight, bias, inputs = torch.randn(100, 203), torch.randn(100), torch.randn(13, 203)
    inputs[:, 7], weight[:, 7], inputs[3] = 30, 0, 0
    linear = product(weight, bias)
    assert relative_error(linear(inputs), inputs @ weight.T + bias) < 0.04
    for rows in range(13):
        assert torch.equal(linear(inputs[:rows]), linear(inputs)[:rows])


@pytest.mark.parametrize("feature", OLDER)
def test_every_processor_gives_the_same_products_even_where_outliers_meet(feature, monkeypatch):
    weight, inputs = torch.randn(16, 256), torch.randn(9, 256)
    inputs[:4, 6], inputs[4:, 7], weight[5, 6], weight[6, 7] = 300, 300, 100, 100
    on_host = product(weight)(inputs)
    assert relative_error(on_host, inputs @ weight.T) < 0.01
    compile_for(feature, monkeypatch)
    assert torch.equal(product(weight)(inputs), on_host)


@pytest.mark.parametrize("is_gated", [True, False])
def test_an_int8_block_is_near_its_float_twin(is_gated, both_widths):
    ups, activation, norm = (2, nn.SiLU(), LlamaRMSNorm(72)) if is_gated else (1, nn.GELU(), nn.LayerNorm(72))
    for parameter in norm.parameters():
        parameter.normal_()
    layer = (
        nn.Linear(64, 72),
        Mlp(norm, [nn.Linear(72, 90) for _ in range(ups)], activation, nn.Linear(90, 72)),
    )
    layer[0].weight.zero_()  # so that the rest shows
    hidden, attended = torch.randn(5, 72) + 2, torch.randn(5, 64)
    integers = building_blocks(int8=True)
    floats = building_blocks(int8=False)
    fast, exact = (blocks.complete(*layer)(hidden, attended) - hidden for blocks in (integers, floats))
    assert relative_error(fast, exact) < 0.03


def test_heads_are_turned_as_in_torch(both_widths):
    heads, rotation = torch.randn(5, 10, 72), Rotary(torch.rand(36), 1.0, None).at(torch.arange(5)[None] * 99)
    queries, keys, values = heads.transpose(0, 1).split([6, 2, 2])
    expected = rotation.apply(queries), rotation.apply(keys).half(), keys.half(), values.half()
    torch.testing.assert_close(turn_heads(heads, rotation, 2), expected)


def span(slots, head_dim, **extras):
    """Between rows of NaN, which spoil the result if they are read."""
    buffer = torch.full((2, 2, slots + 2, head_dim), math.nan, dtype=torch.float16)
    return Span(*buffer[:, :, 1:-1].normal_(), **extras)


def plain_attention(queries, spans):
    def scores(each):
        keys = each.keys.double().repeat_interleave(len(queries) // len(each.keys), 0)
        found = queries.double() @ keys.mT / math.sqrt(keys.shape[2]) + each.bias
        found += 0 if each.slot_bias is None else each.slot_bias
        is_unseen = each.ends is not None and torch.arange(keys.shape[1]) >= each.ends[:, None]
        return found.masked_fill(torch.as_tensor(is_unseen), -math.inf)

    values = torch.cat([each.values for each in spans], 1).double()
    weights = torch.cat([scores(each) for each in spans], 2).softmax(2)
    return (weights @ values.repeat_interleave(len(queries) // len(values), 0)).float()


def context(head_dim):
    return [span(131, head_dim, slot_bias=torch.randn(131)), span(0, head_dim), span(2, head_dim, bias=1.5)]


@pytest.mark.parametrize("head_dim", [64, 72])
def test_many_queries_attend_as_in_plain_arithmetic(head_dim, any_width, threads):
    for count, loudness in ((1, 1), (5, 1), (70, 1), (70, 40)):
        queries = loudness * torch.randn(count, 6, head_dim).transpose(0, 1)
        own = span(count, head_dim, ends=torch.arange(1, count + 1, dtype=torch.int32))
        for spans in ([own], [*context(head_dim), own]):
            expected = plain_attention(queries, spans)
            torch.testing.assert_close(attend_many(queries, spans), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("head_dim", [64, 72])
def test_single_tokens_attend_as_in_plain_arithmetic_and_keep_their_keys(head_dim, any_width, threads):
    spans, used = [[*context(head_dim), span(70, head_dim)], [span(3, head_dim)]], [66, 0]
    contexts = [TokenContext([[span(each.keys.shape[1], head_dim) for each in own], own]) for own in spans]
    for each, slot in zip(contexts, used, strict=True):
        each.put_next_in(slot)
    queries, new = torch.randn(6, 2, head_dim), span(2, head_dim)
    outputs = attend_one_each(1, queries, new.keys, new.values, contexts)
    for token, ((*before, own), slot) in enumerate(zip(spans, used, strict=True)):
        assert torch.equal(own.keys[:, slot], new.keys[:, token])
        assert torch.equal(own.values[:, slot], new.values[:, token])
        seen = [*before, Span(own.keys[:, : slot + 1], own.values[:, : slot + 1])]
        expected = plain_attention(queries[:, token, None], seen)
        torch.testing.assert_close(outputs[:, token, None], expected, atol=1e-4, rtol=0)


def test_rescaled_spans_take_the_plain_path():
    queries, past, own = torch.randn(6, 3, 64), span(9, 64, temperature=0.5, scale=0.9), span(3, 64)
    wide = [each._replace(keys=each.keys.float(), values=each.values.float()) for each in (past, own)]
    torch.testing.assert_close(attend(queries, [past], own), attend(queries, wide[:1], wide[1]))


def test_tensors_that_a_kernel_would_misread_are_refused():
    queries, good, linear = torch.randn(6, 3, 64), span(9, 64), product(torch.randn(8, 8))
    misuses = [
        lambda: linear(torch.ones(2, 9)),
        lambda: linear(torch.ones(2, 8).half()),
        lambda: linear(torch.ones(2, 8), torch.ones(1, 8)),
        lambda: attend_many(queries.double(), [good]),
        lambda: attend_many(queries[:5], [good]),
        lambda: attend_many(queries, [span(9, 32)]),
        lambda: attend_many(queries, [good._replace(values=good.values[:, 1:])]),
        lambda: attend_many(queries, [good._replace(keys=good.keys.float())]),
        lambda: attend_many(queries, [good._replace(slot_bias=torch.ones(8))]),
        lambda: attend_many(queries, [good._replace(ends=torch.ones(3, dtype=torch.long))]),
        lambda: attend_one_each(0, queries, *span(3, 64)[:2], [TokenContext([[good]])]),
        lambda: attend_one_each(1, queries[:, :1], *span(1, 64)[:2], [TokenContext([[good]])]),
        lambda: TokenContext([[good]]).put_next_in(9),
    ]
    for misuse in misuses:
        with pytest.raises(ValueError):
            misuse()


def begun(stream, question, view="memory"):
    reading = Reading(stream._state, 100, view)
    finish(reading.read(question_tokens(stream, question)))
    return reading


@torch.inference_mode()
def test_waiting_tokens_share_one_pass_and_get_what_they_would_alone(make_engine, monkeypatch):
    engine = make_engine(precision="auto")
    first, second = feed(engine.open_stream(), 0, 3), feed(engine.open_stream(), 3, 5)
    askers = [
        (first, "What?"),
        (first, "Why not?", "mostly newest"),
        (second, "Who?"),
        (second, "How?", "nothing"),
    ]
    token, decoder = engine._model.backbone.text_tokens([70]), engine._model.decoder
    alone = [finish(begun(*asker).read_next(token)) for asker in askers]
    assert relative_error(alone[0], finish(begun(*askers[0]).read(token))) < 0.02

    cancelled, *waiting = [begun(*asker).read_next(token) for asker in (askers[0], *askers)]
    for steps in (cancelled, *waiting):
        next(steps)
    cancelled.close()
    passes, forward = [], decoder.forward
    monkeypatch.setattr(
        decoder, "forward", lambda *given, **named: passes.append(len(given[0])) or forward(*given, **named)
    )
    assert all(torch.equal(finish(steps), logits) for steps, logits in zip(waiting, alone, strict=True))
    assert passes == [4] and not decoder._waiting


@torch.inference_mode()
def test_a_failed_pass_fails_one_answer_and_the_others_go_on(make_engine, monkeypatch):
    engine = make_engine(precision="auto")
    stream, token = feed(engine.open_stream(), 0, 2), engine._model.backbone.text_tokens([70])
    expected = finish(begun(stream, "What?").read_next(token))
    unlucky, other = (begun(stream, "What?").read_next(token) for _ in range(2))
    next(unlucky), next(other)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(engine._model.decoder.layers[2], "complete", lambda *_: 1 / 0)
        finish(unlucky)
    assert torch.equal(finish(other), expected)


def test_answers_at_once_say_and_cite_what_they_do_alone(make_engine):
    stream = feed(make_engine(precision="auto").open_stream(), 0, 4)

    def said(question):
        answer = stream.ask(question, 12, remember=False, scope="memory")
        return answer.text, answer.evidence

    questions = ["What?", "Why not?", "What is in view now?", "Who came first?"]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(said, questions)) == [said(question) for question in questions]


def test_a_float32_snapshot_opens_on_the_fast_path_and_back(make_engine, tmp_path):
    fast, exact = make_engine(precision="auto"), make_engine()
    stream = feed(exact.open_stream(), 0, 4)
    stream.save(tmp_path / "exact")
    fast.restore(tmp_path / "exact").save(tmp_path / "fast")
    expected = first_logits(stream, "What?")
    assert relative_error(first_logits(exact.restore(tmp_path / "fast"), "What?"), expected) < 0.01
