"""An answer from the KV memory."""

import torch
from torch import Tensor

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._backbones import Backbone
from longwatch.engine._base import Evidence, FinishReason, NoFramesError, Steps
from longwatch.engine._memory import StreamState
from longwatch.engine._reading import (
    MAX_QUERIES,
    Question,
    Reading,
    Retrieval,
    evidence_layers,
    fit_dialogue,
    gather_evidence,
    generate,
    turn_tokens,
)
from longwatch.engine._wording import is_about_the_present

LEADING_TOKENS = 3  # the first tokens after the video look at its last frame, whatever is asked


def check_question(state: StreamState, question: Question) -> tuple[list[int], int, float]:
    """Its tokens, how many its answer may have, and up to when it sees. Any thread may call this."""
    room = min(state.plan.dialogue_tokens, state.plan.position_limit - state.memory.cursor.end_position)
    token_ids, max_tokens = fit_dialogue(state.model.backbone, question, room)
    if (seen_until := state.seen_until) is None:
        raise NoFramesError("no frame has arrived yet, so there is nothing to ask about")
    return token_ids, max_tokens, seen_until


def answer_from_memory(state: StreamState, question: Question, draft: AnswerDraft) -> Steps[FinishReason]:
    while not state.gate.admits_reader():
        yield state.gate.admits_reader
    state.gate.readers += 1
    try:
        return (yield from _decode(state, question, draft))
    finally:
        state.gate.readers -= 1


def _decode(state: StreamState, question: Question, draft: AnswerDraft) -> Steps[FinishReason]:
    backbone, length = state.model.backbone, state.memory.cursor.length
    token_ids, max_tokens, draft.seen_until = check_question(state, question)
    tokens = backbone.after_video(backbone.text_tokens(token_ids))
    focus = state.present if _is_focused(state, question) else None
    draft.prompt_tokens, draft.scope = (
        len(tokens),
        "now" if focus and question.scope == "now" else "memory",
    )
    own_tokens = _own_tokens(backbone, question)
    reading = _reading(state, len(tokens) + max_tokens, own_tokens, is_present=focus is not None)
    queries: dict[int, list[Tensor]] = {} if focus else {layer: [] for layer in evidence_layers(backbone)}

    def take(piece: str) -> None:
        draft.add(piece)
        if len(draft.pieces) <= MAX_QUERIES:
            for layer, gathered in queries.items():
                gathered.append(reading.last_queries(layer, own_tokens))

    reason = yield from generate(state, reading, (yield from reading.read(tokens)), max_tokens, take)
    if focus:
        draft.evidence = (Evidence(focus.moment_id, draft.seen_until, 1.0),)
    else:
        joined = {layer: torch.cat(gathered, 1) for layer, gathered in queries.items()}
        draft.evidence = yield from gather_evidence(state, length, joined)
    return reason


def _is_focused(state: StreamState, question: Question) -> bool:
    has_newest_place = not state.encoding.reuses_positions
    is_present = state.config.focus_present and is_about_the_present(question.text)
    return has_newest_place and (question.scope == "now" or is_present)


def _own_tokens(backbone: Backbone, question: Question) -> int:
    """How many of the dialogue's last tokens tell what is asked. Earlier turns may be about other things."""
    own_turn = turn_tokens(backbone, question.text, question.prefill, is_first=True)
    return min(MAX_QUERIES, max(1, len(own_turn) - LEADING_TOKENS))


def _reading(state: StreamState, slots: int, own_tokens: int, is_present: bool) -> Reading:
    if is_present:
        return Reading(state, slots, "mostly newest")
    layers = state.model.backbone.retrieval_layers if state.policy.keeps_whole_moments else ()
    return Reading(state, slots, "memory", Retrieval(state.memory, layers, own_tokens) if layers else None)
