"""A question's way to its tokens: greedy decoding, one token a step."""

from dataclasses import replace

import torch
from torch import Tensor

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._answer.dialogue import Question, fit_dialogue, turn_tokens
from longwatch.engine._answer.evidence import MAX_QUERIES, evidence_layers, gather_evidence
from longwatch.engine._answer.reading import Reading
from longwatch.engine._answer.retrieval import Retrieval
from longwatch.engine._answer.scope import is_about_the_present, may_be_about_writing
from longwatch.engine._backbones import Backbone
from longwatch.engine._base import Evidence, FinishReason, NoFramesError, Steps
from longwatch.engine._memory import StreamState

LEADING_TOKENS = 3  # the first tokens after the video look at its last frame, whatever is asked


def check_question(state: StreamState, question: Question) -> tuple[list[int], int, float]:
    """Its tokens, how many its answer may have, and up to when it sees. Any thread may call this."""
    room = min(state.plan.dialogue_tokens, state.plan.position_limit - state.memory.cursor.end_position)
    if _is_focused(state, question) and may_be_about_writing(question.text):
        question = replace(question, text=state.model.backbone.chat.reading_hint + question.text)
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
    focus = state.present if _is_focused(state, question) else None
    own_tokens = _own_tokens(backbone, question)
    reading = _reading(state, len(tokens) + max_tokens, own_tokens, is_present=focus is not None)
    stop_ids = {backbone.text.special_id(token) for token in backbone.chat.stop_tokens}
    pieces = backbone.text.reader()
    generated: list[int] = []
    queries: dict[int, list[Tensor]] = {} if focus else {layer: [] for layer in evidence_layers(backbone)}
    while True:
        logits = yield from reading.read(tokens)
        token = int(_penalized(logits, generated, state.config.repetition_penalty).argmax())
        generated.append(token)
        draft.add("" if token in stop_ids else pieces.read(token))
        if len(generated) <= MAX_QUERIES:
            for layer, gathered in queries.items():
                gathered.append(reading.last_queries(layer, own_tokens))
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


def _is_focused(state: StreamState, question: Question) -> bool:
    has_newest_place = not state.encoding.reuses_positions
    return state.config.focus_present and has_newest_place and is_about_the_present(question.text)


def _own_tokens(backbone: Backbone, question: Question) -> int:
    """How many of the dialogue's last tokens tell what is asked. Earlier turns may be about other things."""
    own_turn = turn_tokens(backbone, question.text, question.prefill, is_first=True)
    return min(MAX_QUERIES, max(1, len(own_turn) - LEADING_TOKENS))


def _reading(state: StreamState, slots: int, own_tokens: int, is_present: bool) -> Reading:
    if is_present:
        return Reading(state, slots, "mostly newest")
    layers = state.model.backbone.retrieval_layers if state.policy.keeps_whole_moments else ()
    return Reading(state, slots, "memory", Retrieval(state.memory, layers, own_tokens) if layers else None)


def _penalized(logits: Tensor, generated: list[int], penalty: float) -> Tensor:
    if penalty != 1 and generated:
        repeated = logits[generated]
        logits[generated] = torch.where(repeated > 0, repeated / penalty, repeated * penalty)
    return logits
