"""A question's way to its tokens: greedy decoding, one token a step."""

import torch
from torch import Tensor

from longwatch.engine._answer_stream import AnswerDraft
from longwatch.engine._dialogue import Question, fit_dialogue
from longwatch.engine._reading import Reading
from longwatch.engine._state import StreamState
from longwatch.engine._steps import Steps
from longwatch.engine._types import FinishReason


def dialogue_room(state: StreamState) -> int:
    return min(state.plan.dialogue_tokens, state.plan.position_limit - state.memory.cursor.end_position)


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
    backbone = state.model.backbone
    token_ids, max_tokens = fit_dialogue(backbone, question, dialogue_room(state))
    tokens = backbone.after_video(backbone.text_tokens(token_ids))
    reading = Reading(state, slots=len(tokens) + max_tokens)
    draft.prompt_tokens, draft.seen_until = len(tokens), state.seen_until or 0.0
    stop_ids = {backbone.text.special_id(token) for token in backbone.chat.stop_tokens}
    pieces = backbone.text.reader()
    generated: list[int] = []
    while True:
        logits = yield from reading.read(tokens)
        token = int(_penalized(logits, generated, state.config.repetition_penalty).argmax())
        generated.append(token)
        draft.add("" if token in stop_ids else pieces.read(token))
        if token in stop_ids:
            return "stop"
        if len(generated) == max_tokens:
            return "length"
        tokens = backbone.text_tokens([token])
        yield None


def _penalized(logits: Tensor, generated: list[int], penalty: float) -> Tensor:
    if penalty != 1 and generated:
        repeated = logits[generated]
        logits[generated] = torch.where(repeated > 0, repeated / penalty, repeated * penalty)
    return logits
