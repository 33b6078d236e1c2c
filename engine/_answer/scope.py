"""Which memory answers a question: the newest frame, the journal's past, or the KV memory."""

import math
import time
from dataclasses import replace

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._answer.answerers import answer_by_kind
from longwatch.engine._answer.decoding import answer_from_memory, check_question
from longwatch.engine._answer.from_words import answer_from_words
from longwatch.engine._answer.readouts import answer_readout
from longwatch.engine._answer.reply import NotServedError, Reply
from longwatch.engine._answer.several import answer_parts, served_parts
from longwatch.engine._base import FinishReason, Steps
from longwatch.engine._journal import Journal
from longwatch.engine._reading import Question
from longwatch.engine._wording import (
    REQUESTS,
    Clock,
    Kind,
    NoWallClockError,
    Query,
    Sentence,
    When,
    asking_sentence,
    parts_of,
    topic_of,
    understand,
)

UNIX_TIME = 1e9  # a stream's seconds that are this high can only be Unix time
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
    is_a_request = topic_of(question.text).kind in REQUESTS  # whose numbers and words aren't asked for
    is_of_one_thing = not (is_a_request or parts_of(question.text)[1:])
    if is_of_one_thing and (yield from answer_readout(journal, question, clock, draft)):
        return
    if not is_a_request and (yield from answer_from_words(journal, question, clock, draft)):
        return
    if parts := served_parts(question, clock):
        yield from answer_parts(question, parts, draft, lambda part: _as_a_part(journal, part, clock, draft))
    else:
        yield from _as_one(journal, question, clock, draft)


def _as_a_part(journal: Journal, part: Question, clock: Clock, draft: AnswerDraft) -> Steps[None]:
    if not (yield from answer_readout(journal, part, clock, draft)):
        yield from _as_one(journal, part, clock, draft)


def _as_one(journal: Journal, question: Question, clock: Clock, draft: AnswerDraft) -> Steps[None]:
    sentence = asking_sentence(question.text) or Sentence("", question.text, {}, question.text)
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
    if question.scope == "now" and query.kind == "more":
        return replace(query, when=When(), is_of_one_frame=True)
    if question.scope == "now":
        is_kept = is_presence or query.is_of_everyone or query.amount is not None
        return replace(
            query, kind="now", when=When(), is_presence=is_presence, subjects=query.subjects[:is_kept]
        )
    if question.since is not None or question.until is not None:
        since = -math.inf if question.since is None else question.since
        until = math.inf if question.until is None else question.until
        query = replace(query, when=When(since, until), unknown_time="")
    elif question.scope == "auto" or query.kind == "at":
        return query
    if query.kind == "more":
        return replace(query, is_of_one_frame=query.when.is_point)
    if query.when.is_point:
        return replace(query, kind="at", is_presence=is_presence, subjects=query.subjects[:1])
    if query.kind in ("now", "at"):
        looked: Kind = "most" if query.amount else "detail" if query.subjects else "open"
        return replace(query, kind="ever" if is_presence else looked)
    return query


def _clock(journal: Journal) -> Clock:
    first, last = journal.keyframes[0].start, journal.keyframes[-1].end
    if not isinstance(started_at := journal.state.note.get("started_at"), int | float):
        return Clock(first, last, 0 if first > UNIX_TIME else None)
    return Clock(first, max(last, time.time() - started_at), started_at)
