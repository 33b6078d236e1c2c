"""Gives a stream the watches that the configuration declares. It runs where the engine does."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from longwatch.engine import InputError, Watch
from longwatch.engine._base import MAX_WATCHES

if TYPE_CHECKING:
    from longwatch.engine import Stream

NOTE_KEY = "declared_watches"  # their ids, which are saved with the stream


def declare_watches(stream: "Stream", declared: Sequence[Watch]) -> tuple[list[Watch], list[Watch]]:
    """Returns the declared watches as the stream holds them, and users' watches that had to make room.

    A watch that is there already keeps its id and its state.
    """
    earlier = stream.note.get(NOTE_KEY, [])
    others = sorted(stream.watches(), key=lambda watch: watch.id not in earlier)
    kept, missing = [], []
    for wanted in map(_settings, declared):
        if twin := next((watch for watch in others if _settings(watch) == wanted), None):
            others.remove(twin)
            kept.append(twin)
        else:
            missing.append(wanted)
    displaced = [watch for watch in others if watch.id not in earlier][MAX_WATCHES - len(declared) :]
    for watch in others:
        if watch.id in earlier or watch in displaced:
            stream.remove_watch(watch.id)
    try:
        for wanted in missing:
            kept.append(stream.add_watch(**wanted))
    except InputError as error:
        raise InputError(f"the declared watch {wanted['condition']!r} is refused: {error}") from None
    finally:
        stream.note[NOTE_KEY] = [watch.id for watch in kept]
    return kept, displaced


def has_declared_watches(note: dict[str, Any]) -> bool:
    return bool(note.get(NOTE_KEY))


def _settings(watch: Watch) -> dict[str, Any]:
    plain = {name: getattr(watch, name) for name in ("condition", "threshold", "debounce", "cooldown")}
    return {**plain, "zone": watch.zone and tuple(watch.zone)}
