"""A question's way to its tokens: greedy decoding, one token a step."""

import torch
from torch import Tensor

from longwatch.engine._answer_stream import AnswerDraft
from longwatch.engine._dialogue import Question, fit_dialogue
from longwatch.engine._errors import NoFramesError
from longwatch.engine._evidence import MAX_QUERIES, evidence_layers, gather_evidence
from longwatch.engine._present import is_about_the_present
from longwatch.engine._reading import Reading
from longwatch.engine._state import StreamState
from longwatch.engine._steps import Steps
from longwatch.engine._types import Evidence, FinishReason


def check_question(state: StreamState, question: Question) -> tuple[list[int], int, float]:
    """Its tokens, how many its answer may have, and up to when it sees. Any thread may call this."""
    room = min(state.plan.dialogue_tokens, state.plan.position_limit - state.memory.cursor.end_position)
    token_ids, max_tokens = fit_dialogue(state.model.backbone, question, room)
    if (seen_until := state.seen_until) is None:
        raise NoFramesError("no frame has arrived yet, so there is nothing to ask about")
    return token_ids, max_tokens, seen_until


def answer(state: StreamState, question: Question, draft: AnswerDraft) -> Steps[FinishReason]:
    while not state.gate.admits_reader():
        yield state.gate.admits_reader
    state.gate.readers += 1
    try:
        reason = yield from _decode(state, question, draft)
    finally:
        state.gate.readers -= 1
    if question.remember:
        state.last_exchange = (question.text, draft.text)
    return reason


def _decode(state: StreamState, question: Question, draft: AnswerDraft) -> Steps[FinishReason]:
    backbone, length = state.model.backbone, state.memory.cursor.length
    token_ids, max_tokens, draft.seen_until = check_question(state, question)
    tokens = backbone.after_video(backbone.text_tokens(token_ids))
    draft.prompt_tokens = len(tokens)
    focus = state.present if state.config.focus_present and is_about_the_present(question.text) else None
    reading = Reading(state, len(tokens) + max_tokens, "mostly newest" if focus else "memory")
    stop_ids = {backbone.text.special_id(token) for token in backbone.chat.stop_tokens}
    pieces = backbone.text.reader()
    generated: list[int] = []
    queries: dict[int, list[Tensor]] = {layer: [] for layer in evidence_layers(len(state.memory.keys))}
    while True:
        logits = yield from reading.read(tokens)
        token = int(_penalized(logits, generated, state.config.repetition_penalty).argmax())
        generated.append(token)
        draft.add("" if token in stop_ids else pieces.read(token))
        if len(generated) <= MAX_QUERIES:
            for layer, gathered in queries.items():
                gathered.append(reading.last_queries[layer][:, -MAX_QUERIES:])
        yield None
        if token in stop_ids or len(generated) == max_tokens:
            break
        tokens = backbone.text_tokens([token])
    if focus:
        draft.evidence = (Evidence(focus.moment_id, draft.seen_until, 1.0),)
    else:
        joined = {layer: torch.cat(gathered, 1) for layer, gathered in queries.items()}
        draft.evidence = yield from gather_evidence(state, length, joined)
    return "stop" if token in stop_ids else "length"


def _penalized(logits: Tensor, generated: list[int], penalty: float) -> Tensor:
    if penalty != 1 and generated:
        repeated = logits[generated]
        logits[generated] = torch.where(repeated > 0, repeated / penalty, repeated * penalty)
    return logits
