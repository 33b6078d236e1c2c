"""Questions about one video file, or about a saved memory of one."""

import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from longwatch.engine._base import (
    SCOPES,
    Answer,
    EngineConfig,
    Exchange,
    InputError,
    NoFramesError,
    Sighting,
    check_choice,
    check_count,
)
from longwatch.replay._run.footage import Footage, watched
from longwatch.replay._run.progress_bar import progress

if TYPE_CHECKING:
    from longwatch.engine import AnswerStream, Stream

POLL_SECONDS = 0.2
MAX_TURNS = 32

_search_progress = functools.partial(progress, "frames looked at", None, log_seconds=5)


@contextmanager
def ask_video(
    footage: Footage, questions: Sequence[str], config: EngineConfig, max_tokens: int, scope: str
) -> Iterator[Callable[[str], Answer]]:
    """Gives a function that answers. `questions` are those known so far, which are checked before watching.

    To the journal the questions are one conversation. The KV memory answers each on its own.
    """
    check_count("--max-tokens", max_tokens)
    check_choice("scope", scope, SCOPES)
    if not all(question.strip() for question in questions):
        raise InputError("a question is empty")
    if scope == "past" and not config.journal_mb:
        raise InputError("--scope past needs the journal, which --journal-mb 0 turns off")

    def rehearse(stream: "Stream") -> None:
        for question in questions:
            with suppress(NoFramesError):
                stream.ask(question, max_tokens=max_tokens)

    history: list[Exchange] = []

    def answer_to(question: str) -> Answer:
        ask = functools.partial(stream.ask_stream, question, max_tokens, remember=False, scope=scope)
        answer = _awaited(ask(history=history), needs_journal=bool(history))
        if history and answer.scope == "memory":
            answer = _awaited(ask())
        if stream.journal.is_on and stream.journal.keyframes and scope != "memory":
            history[:] = [*history[1 - MAX_TURNS :], (question, answer.text)]
        return answer

    with watched(footage, config, rehearse) as stream:
        yield answer_to


def find_in_video(footage: Footage, text: str, config: EngineConfig) -> list[Sighting]:
    if not text.strip():
        raise InputError("the text to find is empty")
    if not config.journal_mb:
        raise InputError("find needs the journal, which --journal-mb 0 turns off")
    with watched(footage, config, lambda stream: stream.find(text)) as stream:
        if not stream.journal.keyframes:
            raise InputError(f"{footage.memory} has no journal to search: watch its video again")
        with _search_progress() as advance:
            return stream.find(text, on_look=advance)


def _awaited(pieces: "AnswerStream", needs_journal: bool = False) -> Answer:
    """With `needs_journal`, an answer from the KV memory is cancelled at its first tokens."""
    # In this order, so that Ctrl-C cancels the answer before its thread is waited for.
    with ThreadPoolExecutor(1) as pool, pieces, _search_progress() as advance:
        answering, shown = pool.submit(pieces.result), 0
        while wait([answering], POLL_SECONDS).not_done:
            if needs_journal and pieces.scope == "memory":
                pieces.cancel()
            while shown < pieces.looks:
                shown += 1
                advance()
        return answering.result()
