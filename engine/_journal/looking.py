"""The model on one keyframe, with no other frame and no history: the way that it reads best."""

import re
from collections.abc import Callable

from torch import Tensor

from longwatch.engine._base import FinishReason, Steps
from longwatch.engine._journal.journal import Journal
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._reading import Reading, generate

# The model says yes to related things, and the index has no fixed cut; together they err least.
# Both were fitted on the recall benchmark's tuning footage, with SmolVLM2-500M.
INDEX_WEIGHT, DOUBT = 10.0, 1.25
MAX_VERDICTS = 4096
# A small model invents least when its sentence is begun for it, and is cut short.
CAPTION = "Describe this image briefly.", "A photo of"
CLOTHES = "What is the person wearing?", "The person is wearing"
PHRASE_TOKENS = 24
PEOPLE, PEOPLE_MARGIN = ("a man", "a woman", "a child"), 0.02  # of the index's score


class Looker:
    """Looks on behalf of one question."""

    def __init__(self, journal: Journal, on_look: Callable[[], object] = lambda: None) -> None:
        self.journal = journal
        self._state, self._backbone = journal.state, journal.state.model.backbone
        self._on_look = on_look

    def vector(self, thing: str) -> Steps[Tensor]:
        assert self.journal.index is not None
        return self.journal.index.text(f"a photo of {thing}")

    def check(self, keyframe: Keyframe, thing: str) -> Steps[float]:
        """The log-odds that `thing`, such as "a dog", is in the keyframe. This is the one check."""
        verdicts, key = self.journal.verdicts, (keyframe.id, thing)
        if (verdict := verdicts.get(key)) is None:
            score = float((yield from self.vector(thing)) @ keyframe.vector)
            _, logits = yield from self._read(keyframe, f"Is there {thing} in this image?", "", 0)
            verdict = verdicts[key] = self._backbone.odds_of_yes(logits) + INDEX_WEIGHT * score - DOUBT
            if len(verdicts) > MAX_VERDICTS:
                del verdicts[next(iter(verdicts))]
        return verdict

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

    def caption(self, keyframe: Keyframe) -> Steps[str]:
        if keyframe.caption is None:
            phrase = yield from self._phrase(keyframe, *CAPTION)
            if re.match(r"an? (person|man|woman) (standing|walking)\b", phrase):  # which tells nobody apart
                keyframe.caption = yield from self.portrait(keyframe)
            else:
                keyframe.caption = f"{phrase[:1].upper()}{phrase[1:]}."
        return keyframe.caption

    def portrait(self, keyframe: Keyframe) -> Steps[str]:
        """Of the person whom the keyframe shows."""
        scores = []
        for noun in PEOPLE:
            scores.append((float((yield from self.vector(noun)) @ keyframe.vector), noun))
        (best, noun), (second, rival), _ = sorted(scores, reverse=True)
        if best - second < PEOPLE_MARGIN and (yield from self.check(keyframe, rival)) > 0:
            noun = "a person"
        return f"{noun.capitalize()} wearing {(yield from self._phrase(keyframe, *CLOTHES))}."

    def _phrase(self, keyframe: Keyframe, request: str, beginning: str) -> Steps[str]:
        pieces: list[str] = []

        def take(piece: str) -> bool:
            pieces.append(piece)
            return piece.endswith((".", ","))

        reason = yield from self.ask(keyframe, request, beginning, PHRASE_TOKENS, take)
        phrase = " ".join("".join(pieces).split()).rstrip(".,")
        return re.sub(r"^(.+) (that|with|and|while) .*", r"\1", phrase) if reason == "length" else phrase

    def _read(
        self, keyframe: Keyframe, question: str, prefill: str, room: int
    ) -> Steps[tuple[Reading, Tensor]]:
        features = yield from self.journal.features(keyframe)
        tokens = self._backbone.alone(features, question, prefill)
        reading = Reading(self._state, len(tokens) + room, "nothing")
        logits = yield from reading.read_gently(tokens)
        self._on_look()
        return reading, logits
