"""Answers the questions of a stream's chat. An answer is the stream's, so it goes on when its tab closes."""

import asyncio
import contextlib
import logging
import time

from longwatch.engine import Answer, InputError, LongwatchError, NoFramesError
from longwatch.engine._base import Exchange
from longwatch.server._backends import Progress, Question
from longwatch.server._base import RefusalError, limits
from longwatch.server._page.time_links import time_links
from longwatch.server._streams import Hub, ServedStream, Turn, checked_question

# Without a journal, small models copy their earlier answers and stop looking, so they get little history.
TURNS_WITHOUT_JOURNAL = 2
FIRST_FRAME_SECONDS = 20

logger = logging.getLogger(__name__)


async def ask(hub: Hub, name: str, text: str, about: float | None, is_sending: bool) -> None:
    """Adds a turn, and starts on its answer. A question that is refused here leaves none."""
    checked_question(Question(text, since=about, until=about))
    hub.require_model()
    stream = await _with_video(hub, name, FIRST_FRAME_SECONDS if is_sending else 0)
    chat = stream.chat
    if about is not None and not stream.memory.journal.is_on:
        raise InputError("Asking about a moment needs the journal, which is off.")
    if len(chat.answering) >= limits.MAX_OPEN_TURNS:
        raise RefusalError(429, "busy", f"{len(chat.answering)} questions are waiting. Let one end first.")
    turn = Turn(started_at=stream.clock.started_at, question=text, about=about, note="Waiting")
    chat.turns.append(turn)
    chat.answering[turn.id] = asyncio.create_task(_answer_in_turn(hub, stream, turn))
    chat.note_change()


async def _with_video(hub: Hub, name: str, seconds: float) -> ServedStream:
    deadline = time.monotonic() + seconds
    while not (hub.streams[name].has_video if name in hub.streams else hub.is_saved(name)):
        if time.monotonic() >= deadline:
            raise NoFramesError("No video has arrived yet. Choose a source, or try the sample clip.")
        await asyncio.sleep(0.1)
    return await hub.use(name)


async def _answer_in_turn(hub: Hub, stream: ServedStream, turn: Turn) -> None:
    chat = stream.chat
    async with chat.one_answer:
        try:
            await _answer(hub, stream, turn)
        except Exception as error:
            if not isinstance(error, LongwatchError):
                logger.exception("an answer failed")
            turn.note = str(RefusalError.of(error))
        chat.answering.pop(turn.id, None)
    stream.save_soon_if_never_saved()  # or after a crash the chat would have no stream
    await chat.save()


async def _answer(hub: Hub, stream: ServedStream, turn: Turn) -> None:
    if turn.about is None:
        question = Question(turn.question, _history(stream, turn))
    else:
        question = Question(turn.question, scope="past", since=turn.about, until=turn.about)
    turn.note = "Looking"
    stream.chat.note_change()
    async with contextlib.aclosing(hub.ask(stream.name, question)) as parts:
        async for part in parts:
            if isinstance(part, Answer):
                _finish(turn, part, stream)
            elif isinstance(part, Progress):
                turn.note = f"Looking through frames: {part.looks}"
            elif part:
                turn.text, turn.note = turn.text + part, ""
            stream.chat.note_change()


def _finish(turn: Turn, answer: Answer, stream: ServedStream) -> None:
    turn.text, turn.seen_until = answer.text.strip(), answer.seen_until
    turn.ttft = answer.ttft if answer.ttft >= 0 else None  # NaN without a first token
    turn.evidence = [each.time for each in answer.evidence]
    turn.note = "Cut short at the length limit." if answer.finish_reason == "length" else ""
    if not turn.text:
        turn.note = "The model gave an empty answer."
    if answer.scope != "memory":  # which knows no times, and can only have read one in a picture
        started_at = None if stream.file else stream.clock.started_at
        turn.links = time_links(turn.text, stream.memory.seen_until or 0, started_at)


def _history(stream: ServedStream, asked: Turn) -> tuple[Exchange, ...]:
    """Earlier turns about the same memory. A question that is asked again gets a fresh look."""
    earlier = [
        (turn.question, turn.text)
        for turn in stream.chat.turns
        if turn.seen_until is not None and turn.about is None and turn.started_at == asked.started_at
    ]
    words = asked.question.casefold()
    if stream.memory.journal.is_on:  # a follow-up's subject may lie several turns back
        return tuple(each for each in earlier if each[0].casefold() != words)
    earlier = earlier[-TURNS_WITHOUT_JOURNAL:]
    return () if any(question.casefold() == words for question, _ in earlier) else tuple(earlier)
