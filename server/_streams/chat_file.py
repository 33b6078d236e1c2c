"""A chat's turns, and their file in the state folder."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from longwatch.engine._base import write_atomically
from longwatch.server._base import RefusalError
from longwatch.server._streams.state_dir import PASSING_ERRORS, set_aside

logger = logging.getLogger(__name__)


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class TimeLink(_Stored):
    """The characters of an answer that name a moment."""

    start: int
    end: int
    time: float


class Turn(_Stored):
    """Its pictures go by their seconds of the stream, since a crash can give a moment's id to another."""

    id: str = Field(default_factory=lambda: secrets.token_hex(6))
    started_at: float  # the stream's, which tells one memory from another of the same name
    question: str
    about: float | None = None  # the moment that was asked about
    text: str = ""
    note: str = ""  # progress, or why the answer is not whole
    links: list[TimeLink] = []
    evidence: list[float] = []
    seen_until: float | None = None  # None unless it was answered
    ttft: float | None = None


class _Content(_Stored):
    format: Literal["longwatch-chat"]
    version: Literal[1]
    turns: list[Turn]


class ChatFile:
    def __init__(self, path: Path) -> None:
        self.problem: str | None = None  # why the last write failed
        self._path = path
        self._is_in_the_way = False  # it was neither read nor moved, and must not be written over
        self._writing = asyncio.Lock()

    def read(self) -> list[Turn]:
        try:
            return _Content.model_validate_json(self._path.read_bytes()).turns
        except FileNotFoundError:
            return []
        except (OSError, ValidationError) as fault:
            try:
                if isinstance(fault, OSError) and fault.errno in PASSING_ERRORS:
                    raise
                logger.error("a chat is damaged, or of a later version: see %s", set_aside(self._path))
            except OSError as error:
                self._is_in_the_way = True
                self._report(error)
            return []

    async def write(self, turns: Callable[[], list[Turn]]) -> None:
        """Takes the turns only when it is its turn, so that it can't bring back what was erased."""
        await asyncio.shield(self._write(turns))

    async def _write(self, turns: Callable[[], list[Turn]]) -> None:
        async with self._writing:
            content = _Content(format="longwatch-chat", version=1, turns=turns())
            if self._is_in_the_way or not content.turns:
                return
            try:
                await asyncio.to_thread(write_atomically, self._path, [content.model_dump_json().encode()])
                self.problem = None
            except OSError as error:
                self._report(error)

    async def finish_writing(self) -> None:
        async with self._writing:
            pass

    async def erase(self) -> None:
        async with self._writing:
            try:
                await asyncio.to_thread(self._path.unlink, missing_ok=True)
            except OSError as error:
                raise RefusalError(503, "storage", f"The chat can't be erased: {error.strerror}.") from None
            self.problem, self._is_in_the_way = None, False

    def _report(self, error: OSError) -> None:
        if (problem := f"The chat can't be saved: {error.strerror}.") != self.problem:
            logger.error("%s can't be saved: %s", self._path, error.strerror)
        self.problem = problem
