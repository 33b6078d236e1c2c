"""Which passages hold a question's words. A rare word counts for more, and so does one in the row itself."""

import collections
import difflib
import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from longwatch.engine._base import Steps
from longwatch.engine._transcript.passages import Passage
from longwatch.engine._transcript.words import SYNONYMS, key_of, keys_in, words_in

# What a word is worth, by where it stands. A table's headings alone answer nothing, nor does a footer.
IN_HEAD, IN_ROW, OVER_ROW, IN_MARGIN, NEARBY = 1.1, 1.0, 0.9, 0.5, 0.4
HINT = 0.25  # the weight of a word that needn't be found
TIE = 0.97  # of the best score
MISREAD = 0.85  # how alike a long word must be to one that was misread or mistyped
MISREAD_LETTERS = 5
PASSAGES_PER_STEP = 1024


class Terms(NamedTuple):
    sought: tuple[str, ...] = ()  # words, as they were typed
    hints: tuple[str, ...] = ()  # they only break ties
    is_exact: bool = False  # "contrast" won't do for "contract"


class Match(NamedTuple):
    passage: Passage
    score: float
    missing: tuple[str, ...]  # of the words sought
    cells: tuple[tuple[str, str], ...]  # those of the passage whose headings were asked for


def terms_of(words: Iterable[str], hints: Iterable[str] = ()) -> Terms:
    return Terms(tuple({key_of(word): word for word in words}.values()), tuple(hints))


def best_matches(passages: Sequence[Passage], terms: Terms, wants_number: bool = False) -> Steps[list[Match]]:
    """Those that tie for the best, oldest first."""
    matches = yield from _matches(passages, terms)
    asked = {key_of(word) for word in terms.sought}

    def score(match: Match) -> float:
        keys = keys_in(match.passage.text)
        has_number = (keys & asked or match.cells) and any(key[0].isdigit() for key in keys - asked)
        return match.score * (1.25 if wants_number and has_number else 1)

    best = max(map(score, matches), default=0)
    return [match for match in matches if score(match) >= best * TIE]


def literal_matches(passages: Sequence[Passage], terms: Terms) -> Steps[list[Match]]:
    """All that hold every word, in the row or over it. A title that holds them stands for its slide."""
    matches = [each for each in (yield from _matches(passages, terms, nearby=0)) if not each.missing]
    titled = {each.passage.section for each in matches if each.passage.is_head}
    return [each for each in matches if each.passage.is_head or each.passage.section not in titled]


def _matches(passages: Sequence[Passage], terms: Terms, nearby: float = NEARBY) -> Steps[list[Match]]:
    counts: collections.Counter[str] = collections.Counter()
    for count, passage in enumerate(passages, 1):
        counts.update(keys_in(passage.text))
        if count % PASSAGES_PER_STEP == 0:
            yield None
    sought = {word: _as_read(key_of(word), counts, terms.is_exact) for word in terms.sought}
    weights = {key_of(word): HINT for word in terms.hints} | dict.fromkeys(sought.values(), 1.0)
    rarity = {key: 2 + math.log(len(passages) / counts[key]) for key in weights if key in counts}
    matches = []
    for count, passage in enumerate(passages if rarity else (), 1):
        cells = _cells_asked_for(passage, weights)
        own, over = keys_in(passage.text), keys_in(passage.section.head if passage.section else "")
        column = keys_in(passage.row.over)
        over = over.union(column, *(keys_in(heading) for heading, _ in cells))
        is_margin = passage.row.is_headings or passage.row.is_footer
        in_own = IN_HEAD if passage.is_head else IN_MARGIN if is_margin else IN_ROW
        places = ((own, in_own), (column, IN_ROW), (over, OVER_ROW), (passage.nearby, nearby))
        worth = {key: next((each for keys, each in places if key in keys), 0) for key in rarity}
        if any(key in own or (nearby and key in over) for key in sought.values()):
            score = sum(weights[key] * rarity[key] * each for key, each in worth.items())
            missing = tuple(word for word, key in sought.items() if not worth.get(key))
            matches.append(Match(passage, score, missing, cells))
        if count % PASSAGES_PER_STEP == 0:
            yield None
    return matches


def _as_read(key: str, known: Collection[str], is_exact: bool) -> str:
    if held := next((each for each in (key, *SYNONYMS.get(key, ())) if each in known), None):
        return held
    if is_exact or len(key) < MISREAD_LETTERS or not key.isalpha():
        return key
    if longer := next((each for each in known if each.startswith(key)), None):  # "invite" and "invitation"
        return longer
    return next(iter(difflib.get_close_matches(key, known, 1, MISREAD)), key)


def _cells_asked_for(passage: Passage, weights: dict[str, float]) -> tuple[tuple[str, str], ...]:
    """The first cell names the row."""
    scores = {
        cell: sum(weights.get(key_of(word), 0) for word in words_in(cell[0]))
        for cell in passage.row.cells[1:]
    }
    best = max(scores.values(), default=0)
    return tuple(cell for cell, score in scores.items() if score == best > 0)
