"""Which memory answers a question: the newest frame, the journal's past, or the KV memory."""

import math
import time
from dataclasses import replace

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._answer.answerers import answer_by_kind
from longwatch.engine._answer.decoding import answer_from_memory, check_question
from longwatch.engine._answer.from_words import answer_from_words
from longwatch.engine._answer.reply import NotServedError, Reply
from longwatch.engine._base import Evidence, FinishReason, Steps
from longwatch.engine._journal import Journal
from longwatch.engine._reading import MAX_EVIDENCE, Question
from longwatch.engine._wording import (
    Clock,
    NoWallClockError,
    Query,
    Sentence,
    When,
    asking_sentence,
    parts_of,
    understand,
)

UNIX_TIME = 1e9  # a stream's seconds that are this high can only be Unix time
ASK_IT_ALONE = "Ask me the rest on its own."
NO_WALL_CLOCK = "I can't say: this video has no time of day. Give a time in it, such as 0:48."


def answer(journal: Journal, question: Question, draft: AnswerDraft) -> Steps[FinishReason]:
    state = journal.state
    _, _, draft.seen_until = check_question(state, question)
    try:
        yield from journal.unless_forgotten(_from_journal(journal, question, draft))
        reason: FinishReason = "length" if draft.is_cut_short else "stop"
    except NotServedError:
        reason = yield from answer_from_memory(state, question, draft)
    if question.remember:
        state.last_exchange = (question.text, draft.text)
    return reason


def _from_journal(journal: Journal, question: Question, draft: AnswerDraft) -> Steps[None]:
    if question.scope == "memory" or not journal.can_answer:
        raise NotServedError
    clock = _clock(journal)
    if (yield from answer_from_words(journal, question, clock, draft)):
        return
    if parts := _served_parts(question, clock):
        yield from _in_parts(journal, question, parts, clock, draft)
    else:
        yield from _as_one(journal, question, clock, draft)


def _served_parts(question: Question, clock: Clock) -> list[str]:
    """Of a message that asks several things. Empty if the KV memory is needed, which takes it whole."""
    parts, history = parts_of(question.text), list(question.history)
    if len(parts) == 1 or question.prefill:
        return []
    for part in parts:
        try:
            if understand(part, history, clock).kind == "open":
                return []
        except NoWallClockError:
            return []
        history.append((part, ""))
    return parts


def _in_parts(
    journal: Journal, question: Question, parts: list[str], clock: Clock, draft: AnswerDraft
) -> Steps[None]:
    """A line for each, with the earlier ones as its history."""
    history, evidence = list(question.history), dict[int, Evidence]()
    for part in parts:
        draft.write("\n" * bool(draft.pieces))
        if draft.is_full:
            draft.is_cut_short = True
            break
        before = len(draft.text)
        try:
            yield from _as_one(journal, replace(question, text=part, history=tuple(history)), clock, draft)
        except NotServedError:
            if not draft.pieces:
                raise
            draft.write(ASK_IT_ALONE)
        history.append((part, draft.text[before:].strip()))
        evidence |= {each.moment_id: each for each in draft.evidence}
    cited = list(evidence.values())[:MAX_EVIDENCE]
    draft.evidence = tuple(replace(each, weight=1 / len(cited)) for each in cited)


def _as_one(journal: Journal, question: Question, clock: Clock, draft: AnswerDraft) -> Steps[None]:
    sentence = asking_sentence(question.text) or Sentence("", question.text, {}, True)
    try:
        query = _scoped(understand(question.text, question.history, clock), question)
    except NoWallClockError:
        if sentence.options or question.prefill or question.scope == "now":  # a clock in the picture, perhaps
            query = _scoped(Query("open"), question)
        else:
            draft.scope = "past"
            draft.write(NO_WALL_CLOCK)
            return
    is_asked_for = question.scope != "auto" or question.since is not None or question.until is not None
    if not is_asked_for and (
        query.kind == "open" or (query.kind == "now" and not journal.state.config.focus_present)
    ):
        raise NotServedError
    draft.scope = "now" if query.kind == "now" else "past"
    reply = Reply(journal, question, sentence, query, clock, draft)
    if reply.keyframes or query.kind in ("now", "at"):
        yield from answer_by_kind(reply)
    else:
        reply.write(reply.say.nothing_from(journal.gaps(*query.when), query.when))


def _scoped(query: Query, question: Question) -> Query:
    """The caller's arguments win over the question's words."""
    is_presence = query.is_presence or query.asks_if_empty or query.kind == "ever"
    if question.scope == "now":
        return replace(
            query, kind="now", when=When(), is_presence=is_presence, subjects=query.subjects[:is_presence]
        )
    if question.since is not None or question.until is not None:
        since = -math.inf if question.since is None else question.since
        until = math.inf if question.until is None else question.until
        query = replace(query, when=When(since, until), unknown_time="")
    elif question.scope == "auto" or query.kind == "at":
        return query
    if query.when.is_point:
        return replace(query, kind="at", is_presence=is_presence, subjects=query.subjects[:1])
    if query.kind in ("now", "at"):
        return replace(query, kind="ever" if is_presence else "detail" if query.subjects else "open")
    return query


def _clock(journal: Journal) -> Clock:
    first, last = journal.keyframes[0].start, journal.keyframes[-1].end
    if not isinstance(started_at := journal.state.note.get("started_at"), int | float):
        return Clock(first, last, 0 if first > UNIX_TIME else None)
    return Clock(first, max(last, time.time() - started_at), started_at)
