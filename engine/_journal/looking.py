"""The model on one keyframe, with no other frame and no history: the way that it reads best."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from longwatch.engine._base import FinishReason, Steps, Zone
from longwatch.engine._journal.journal import Journal
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.pictures import covered, cropped, decoded
from longwatch.engine._journal.referee import Impression
from longwatch.engine._journal.spotting import Spot
from longwatch.engine._model import Tokens
from longwatch.engine._reading import Reading, generate

SPARE_SLOTS = 64  # for later questions about the same keyframe
PHRASE_TOKENS = 24
KEYFRAMES_PER_STEP = 256
MAX_PARTS, MAX_IMPRESSIONS = 32, 2
UNFINISHED = re.compile(
    r"\b(an?|the) (small|large|big|long|tall|thin|round|dark|light|bright|old|lush|dense),( \w+,)*$"
)


class _Prefilled(NamedTuple):
    keyframe: Keyframe
    picture: Tokens
    reading: Reading
    slots: int


class Looker:
    """Looks on behalf of one question, or of one frame's watches."""

    def __init__(self, journal: Journal, on_look: Callable[[], object] = lambda: None) -> None:
        self.journal, self.backbone = journal, journal.state.model.backbone
        self.referee = journal.index.referee if journal.index else None
        self._state = journal.state
        self._on_look = on_look
        self._last: _Prefilled | None = None
        self._parts: dict[tuple[Keyframe, Zone, Spot | None], Keyframe] = {}
        self._impressions: dict[Keyframe, Impression] = {}

    def part(self, keyframe: Keyframe, zone: Zone, only: Spot | None = None) -> Steps[Keyframe]:
        """A keyframe of its own, which is in no journal. The neighbours of `only` are covered in it."""
        assert self.journal.index is not None
        if (part := self._parts.get((keyframe, zone, only))) is None:
            rgb = decoded(keyframe.picture)
            rgb = cropped(covered(rgb, only.neighbours, only.zone) if only else rgb, zone)
            part = Keyframe.of(-1, rgb, keyframe.start, (yield from self.journal.index.picture(rgb)))
            part.light = keyframe.light
            self._parts[keyframe, zone, only] = part
            if len(self._parts) > MAX_PARTS:
                del self._parts[next(iter(self._parts))]
        return part

    def scores(self, keyframes: Sequence[Keyframe], thing: str) -> Steps[list[float]]:
        """The index's, each in the keyframe's best region."""
        assert self.journal.index is not None
        sought, scores = (yield from self.journal.index.sought(thing)), []
        for count, keyframe in enumerate(keyframes, 1):
            scores.append(float((keyframe.unpacked_regions() @ sought).max()))
            if count % KEYFRAMES_PER_STEP == 0:
                yield None
        return scores

    def referees_next_token(
        self, keyframe: Keyframe, question: str, begun: Sequence[int] = ()
    ) -> Steps[Tensor]:
        """Its logits."""
        assert self.referee is not None
        if keyframe not in self._impressions:
            self._impressions[keyframe] = yield from self.referee.see(decoded(keyframe.picture))
            if len(self._impressions) > MAX_IMPRESSIONS:
                del self._impressions[next(iter(self._impressions))]
        return (yield from self.referee.next_token(self._impressions[keyframe], question, begun))

    def next_token(self, keyframe: Keyframe, question: str, prefill: str = "") -> Steps[Tensor]:
        """Its logits."""
        return (yield from self._read(keyframe, question, prefill, 0))[1]

    def ask(
        self,
        keyframe: Keyframe,
        question: str,
        prefill: str,
        max_tokens: int,
        on_token: Callable[[str], bool | None],
    ) -> Steps[FinishReason]:
        max_tokens = min(max_tokens, self._state.plan.dialogue_tokens)
        reading, logits = yield from self._read(keyframe, question, prefill, max_tokens)
        return (yield from generate(self._state, reading, logits, max_tokens, on_token))

    def phrase(self, keyframe: Keyframe, request: str, beginning: str) -> Steps[str]:
        """A small model invents least when its sentence is begun for it, and is cut short."""
        pieces: list[str] = []

        def take(piece: str) -> bool:
            pieces.append(piece)
            return piece.endswith(".") or (piece.endswith(",") and not UNFINISHED.search("".join(pieces)))

        reason = yield from self.ask(keyframe, request, beginning, PHRASE_TOKENS, take)
        phrase = " ".join("".join(pieces).split()).rstrip(".,")
        return re.sub(r"^(.+) (that|with|and|while) .*", r"\1", phrase) if reason == "length" else phrase

    def _read(
        self, keyframe: Keyframe, question: str, prefill: str, room: int
    ) -> Steps[tuple[Reading, Tensor]]:
        tokens, last = self.backbone.about_picture(question, prefill), self._last
        if last and last.keyframe is keyframe and len(last.picture) + len(tokens) + room <= last.slots:
            last.reading.rewind(last.picture)
        else:
            picture = self.backbone.alone((yield from self.journal.features(keyframe)))
            tokens = Tokens.join([picture, tokens])
            slots = len(tokens) + room + SPARE_SLOTS
            last = _Prefilled(keyframe, picture, Reading(self._state, slots, "nothing"), slots)
        logits = yield from last.reading.read_gently(tokens)
        self._last = last
        self._on_look()
        return last.reading, logits
