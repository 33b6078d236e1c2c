"""One visitor's chat: what is shown, and what the model is told of it."""

import asyncio
import contextlib
import html
import logging
import time
from collections import deque
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field

from longwatch.engine import Answer, LongwatchError, NoFramesError
from longwatch.engine._base import Exchange
from longwatch.server._backends import MemoryStatus, Progress, Question
from longwatch.server._base import RefusalError, limits
from longwatch.server._streams import Hub, ServedStream

SHOWN_TURNS = 30
# Without a journal, small models copy their earlier answers and stop looking, so they get little history.
TURNS_WITHOUT_JOURNAL = 2
FIRST_FRAME_SECONDS = 20
REFRESH_SECONDS = 0.15

logger = logging.getLogger(__name__)


@dataclass
class Turn:
    stream: str
    question: str
    text: str = ""
    note: str = ""  # progress, or why there is no answer
    is_open: bool = True
    answer: Answer | None = None
    stream_started_at: float = 0
    memory_key: str = ""
    thumbnails: list[str] = field(default_factory=list)  # a path for each of the answer's moments

    def finish(self, answer: Answer, stream: ServedStream) -> None:
        self.answer, self.note = answer, "" if answer.text.strip() else "The model gave an empty answer."
        self.stream_started_at, self.memory_key = stream.clock.started_at, stream.memory.key
        self.thumbnails = [stream.thumbnail_path(each.moment_id) for each in answer.evidence]

    def reply_html(self) -> str:
        parts = [_as_text(self.text.strip())] if self.text.strip() else []
        if self.note:
            parts.append(
                f'<span class="{"lw-waiting" if self.is_open else "lw-note"}">{_as_text(self.note)}</span>'
            )
        if self.answer is not None:
            parts.append(self._evidence_html(self.answer))
            ending = " · cut short at the length limit" if self.answer.finish_reason == "length" else ""
            parts.append(
                f'<span class="lw-facts">Saw up to {self._clock_html(self.answer.seen_until)}'
                f" · first token in {self.answer.ttft:.2f}&nbsp;s{ending}</span>"
            )
        return "".join(parts)

    def _evidence_html(self, answer: Answer) -> str:
        moments = "".join(
            f'<span class="lw-moment" title="The answer drew on this moment, with weight {each.weight:.0%}">'
            f'<span class="lw-picture"><img src="{html.escape(path)}" alt="A moment behind the answer">'
            f"</span>{self._clock_html(each.time)}</span>"
            for each, path in zip(answer.evidence, self.thumbnails, strict=True)
        )
        return moments and f'<span class="lw-evidence">{moments}</span>'

    def _clock_html(self, seconds: float) -> str:
        """The page's script fills it in, in the visitor's own time zone."""
        return f'<time datetime="{int(self.stream_started_at + seconds)}"></time>'


@dataclass
class Conversation:
    turns: deque[Turn] = field(default_factory=lambda: deque(maxlen=SHOWN_TURNS))

    def messages(self) -> list[dict[str, str]]:
        return [
            {"role": role, "content": content}
            for turn in self.turns
            for role, content in (("user", _as_text(turn.question)), ("assistant", turn.reply_html()))
        ]

    def stop(self) -> None:
        for turn in self.turns:
            if turn.is_open:
                turn.is_open, turn.note = False, "Stopped."

    async def ask(self, hub: Hub, stream: str, text: str, is_sending: bool) -> AsyncGenerator[None, None]:
        """Add a turn, and yield steadily until it ends: Gradio notices a closed tab only at a yield."""
        self.stop()
        turn = Turn(stream, text[: limits.MAX_QUESTION_CHARACTERS + 1], note="Looking")
        self.turns.append(turn)
        answering = asyncio.create_task(self._answer(hub, turn, text, is_sending))
        try:
            while turn.is_open:
                yield
                await asyncio.wait([answering], timeout=REFRESH_SECONDS)
        finally:
            answering.cancel()

    async def _answer(self, hub: Hub, turn: Turn, text: str, is_sending: bool) -> None:
        arrived_at = time.monotonic()
        try:
            hub.require_model()
            await _wait_for_video(hub, turn.stream, FIRST_FRAME_SECONDS if is_sending else 0)
            stream = await hub.use(turn.stream)
            question = Question(text, self._history(turn.question, stream.memory), arrived_at=arrived_at)
            async with contextlib.aclosing(hub.ask(turn.stream, question)) as parts:
                async for part in parts:
                    if isinstance(part, Answer):
                        turn.finish(part, stream)
                    elif isinstance(part, Progress):
                        if turn.is_open:
                            turn.note = f"Looking through frames: {part.looks}"
                    elif part and turn.is_open:
                        turn.text, turn.note = turn.text + part, ""
        except Exception as error:
            if not isinstance(error, LongwatchError):
                logger.exception("an answer failed")
            turn.note = str(RefusalError.of(error))
        turn.is_open = False

    def _history(self, asked: str, memory: MemoryStatus) -> tuple[Exchange, ...]:
        """Earlier turns about the same memory. A question that is asked again gets a fresh look."""
        earlier = [
            (turn.question, turn.answer.text)
            for turn in self.turns
            if turn.answer is not None and turn.memory_key == memory.key
        ]
        if memory.journal.is_on:  # a follow-up's subject may lie several turns back
            return tuple(each for each in earlier if each[0].casefold() != asked.casefold())
        earlier = earlier[-TURNS_WITHOUT_JOURNAL:]
        is_repeat = any(question.casefold() == asked.casefold() for question, _ in earlier)
        return () if is_repeat else tuple(earlier)


async def _wait_for_video(hub: Hub, name: str, seconds: float) -> None:
    deadline = asyncio.get_running_loop().time() + seconds
    while not _has_video(hub, name):
        if asyncio.get_running_loop().time() >= deadline:
            raise NoFramesError("No video has arrived yet. Choose a source, or try the sample clip.")
        await asyncio.sleep(0.1)


def _has_video(hub: Hub, name: str) -> bool:
    if (stream := hub.streams.get(name)) is None:
        return hub.is_saved(name)
    return stream.inbox.newest is not None or stream.memory.seen_until is not None


def _as_text(text: str) -> str:
    return f'<span class="lw-text">{html.escape(text)}</span>'
