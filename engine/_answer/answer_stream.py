"""An answer on its way from the worker to the thread that asked."""

import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Self

from longwatch.engine._base import Answer, Evidence, FinishReason, Scope

URGENT_LOOKS = 8  # a longer search takes turns with other answers and with frames


class AnswerDraft:
    """The worker's side. Its size is bounded by the answer's `max_tokens`."""

    def __init__(self, seen_until: float, max_tokens: int, prompt_tokens: int = 0) -> None:
        self.seen_until = seen_until
        self.prompt_tokens = prompt_tokens
        self.scope: Scope = "memory"
        self.looks = 0
        self.is_cut_short = False
        self.max_tokens = max_tokens
        self.evidence: tuple[Evidence, ...] = ()
        self.pieces: list[str] = []  # one a token, some empty
        self.changed = threading.Condition()
        self._space = ""  # that ended the last text, and is given only if more follows
        self._asked_at = time.perf_counter()
        self._first_piece_at = math.nan
        self._token_times: list[float] = []  # of the model's own

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def is_urgent(self) -> bool:
        return not self.pieces and self.looks < URGENT_LOOKS

    @property
    def is_full(self) -> bool:
        return len(self.pieces) >= self.max_tokens

    def add(self, piece: str) -> None:
        """A token of the model's."""
        self.time_token()
        self._append([self._space + piece])
        self._space = ""

    def time_token(self) -> None:
        self._token_times.append(time.perf_counter())

    def write(self, text: str) -> None:
        """Computed text, in which each word counts as a token."""
        text = self._space + text
        words, room = re.findall(r"\s*\S+", text), self.max_tokens - len(self.pieces)
        self._space = text[len(text.rstrip()) :]
        self.is_cut_short |= len(words) > room
        self._append(words[:room])

    def has_room_for(self, text: str) -> bool:
        return len(self.pieces) + len(text.split()) <= self.max_tokens

    def count_look(self) -> None:
        self.looks += 1

    def _append(self, pieces: list[str]) -> None:
        with self.changed:
            if not self.pieces:
                self._first_piece_at = time.perf_counter()
            self.pieces += pieces
            self.changed.notify_all()

    def answer(self, reason: FinishReason) -> Answer:
        times, later_tokens = self._token_times, len(self._token_times) - 1
        return Answer(
            text=self.text,
            ttft=self._first_piece_at - self._asked_at,
            tpot=(times[-1] - times[0]) / later_tokens if later_tokens > 0 else None,
            seen_until=self.seen_until,
            prompt_tokens=self.prompt_tokens,
            output_tokens=len(self.pieces),
            finish_reason=reason,
            evidence=self.evidence,
            scope=self.scope,
        )


class AnswerStream:
    """Iterate over it for the text as it comes. Leaving a `with` block cancels what is left."""

    def __init__(self, draft: AnswerDraft, future: Future[FinishReason], cancel: Callable[[], None]) -> None:
        self._draft = draft
        self._future = future
        self._cancel = cancel
        future.add_done_callback(self._wake)

    def __iter__(self) -> Iterator[str]:
        draft, given = self._draft, 0
        while True:
            with draft.changed:
                while given == len(draft.pieces) and not self._future.done():
                    draft.changed.wait()
                fresh = draft.pieces[given:]
            if not fresh:
                self.result()  # raises what went wrong, if anything did
                return
            given += len(fresh)
            yield from filter(None, fresh)

    @property
    def looks(self) -> int:
        """How many frames a search has looked at so far."""
        return self._draft.looks

    @property
    def scope(self) -> Scope | None:
        """As in `Answer`, but None until the first token."""
        return self._draft.scope if self._draft.pieces else None

    def cancel(self) -> None:
        """Stop at the next token. Any thread may call this, at any time."""
        self._cancel()

    def result(self) -> Answer:
        """Wait for the end. A cancelled answer holds the text that it had reached."""
        try:
            return self._draft.answer(self._future.result())
        except CancelledError:
            return self._draft.answer("cancelled")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def _wake(self, _: object) -> None:
        with self._draft.changed:
            self._draft.changed.notify_all()
