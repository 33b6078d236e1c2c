"""OpenAI's `stop`: an answer ends before the first of some strings, wherever its pieces happen to part."""

from collections.abc import Sequence


class StopFilter:
    def __init__(self, stops: Sequence[str]) -> None:
        self.text = ""  # all that has passed
        self.held = ""  # which may be the beginning of a stop
        self.has_stopped = False
        self._stops = stops

    def take(self, piece: str) -> str:
        """What may be sent now."""
        unsent = self.held + piece
        if starts := [at for stop in self._stops if (at := unsent.find(stop)) >= 0]:
            passed, self.held, self.has_stopped = unsent[: min(starts)], "", True
        else:
            doubtful = (at for at in range(len(unsent)) if self._begins_a_stop(unsent[at:]))
            end = next(doubtful, len(unsent))
            passed, self.held = unsent[:end], unsent[end:]
        self.text += passed
        return passed

    def _begins_a_stop(self, text: str) -> bool:
        return any(stop.startswith(text) for stop in self._stops)
