"""A stream's chat on the page. It shares the memory's fate: saved, forgotten and deleted with it."""

import asyncio
import secrets
from collections import deque
from pathlib import Path

from longwatch.server._base import limits
from longwatch.server._streams.chat_file import ChatFile, Turn


class Chat:
    def __init__(self, path: Path | None) -> None:
        self._file = ChatFile(path) if path else None
        self.turns = deque(self._file.read() if self._file else (), maxlen=limits.MAX_CHAT_TURNS)
        self.answering: dict[str, asyncio.Task[None]] = {}  # by the id of each turn that is still open
        self.one_answer = asyncio.Lock()  # a follow-up needs the answer before it
        self.key = secrets.token_hex(4)  # a stream that is deleted and made again has another
        self.times_cleared = 0
        self.note_change()

    @property
    def problem(self) -> str | None:
        return self._file.problem if self._file else None

    def note_change(self) -> None:
        self.version = secrets.token_hex(4)  # not a count, which a restart would repeat

    async def stop(self) -> None:
        for turn in self.turns:
            if task := self.answering.pop(turn.id, None):
                task.cancel()
                turn.note = "Stopped."
        await self.save()

    async def close(self) -> None:
        """Ends the open turns, and has a last try at any that are not on disk."""
        if self.answering or self.problem:
            await self.stop()
        elif self._file:
            await self._file.finish_writing()

    async def clear(self) -> None:
        while self.answering:
            self.answering.popitem()[1].cancel()
        self.turns.clear()
        self.times_cleared += 1
        self.note_change()
        if self._file:
            await self._file.erase()

    async def erase(self) -> None:
        """Clear it, and save no more."""
        await self.clear()
        self._file = None

    async def save(self) -> None:
        self.note_change()
        if self._file and self.turns:
            await self._file.write(self._ended_turns)

    def _ended_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.id not in self.answering]
