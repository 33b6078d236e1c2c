"""An answer on its way from the worker to the thread that asked."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Self

from longwatch.engine._base import Answer, Evidence, FinishReason


class AnswerDraft:
    """The worker's side. Its size is bounded by the answer's `max_tokens`."""

    def __init__(self, seen_until: float) -> None:
        self.seen_until = seen_until
        self.prompt_tokens = 0
        self.evidence: tuple[Evidence, ...] = ()
        self.pieces: list[str] = []  # one a token, some empty
        self.changed = threading.Condition()
        self._asked_at = time.perf_counter()
        self._first_token_at = self._last_token_at = math.nan

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, piece: str) -> None:
        with self.changed:
            self._last_token_at = time.perf_counter()
            if not self.pieces:
                self._first_token_at = self._last_token_at
            self.pieces.append(piece)
            self.changed.notify_all()

    def answer(self, reason: FinishReason) -> Answer:
        later_tokens = len(self.pieces) - 1
        return Answer(
            text=self.text,
            ttft=self._first_token_at - self._asked_at,
            tpot=(self._last_token_at - self._first_token_at) / later_tokens if later_tokens > 0 else None,
            seen_until=self.seen_until,
            prompt_tokens=self.prompt_tokens,
            output_tokens=len(self.pieces),
            finish_reason=reason,
            evidence=self.evidence,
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
