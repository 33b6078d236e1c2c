"""Which passages hold a question's words. A rare word counts for more, and so does one in the row itself."""

import collections
import difflib
import math
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from longwatch.engine._base import Steps
from longwatch.engine._transcript.passages import Passage
from longwatch.engine._transcript.words import SYNONYMS, is_a_name, key_of, keys_in, words_in

# What a word is worth, by where it stands. A table's headings alone answer nothing, nor does a footer.
IN_HEAD, IN_ROW, OVER_ROW, IN_MARGIN, NEARBY = 1.1, 1.0, 0.9, 0.5, 0.55
NAME, SYNONYM, HINT = 1.5, 0.7, 0.25  # the weights of words. A hint needn't be found
IN_SHAPE = 1.25  # for a row with a number or a date, where one is asked for
TIE = 0.97  # of the best score
MISREAD = 0.85  # how alike a long word must be to one that was misread or mistyped
MISREAD_LETTERS = 5
PASSAGES_PER_STEP = 512

Weights = dict[str, float]


class Terms(NamedTuple):
    sought: tuple[str, ...] = ()  # words, as they were typed
    hints: tuple[str, ...] = ()  # they only break ties
    is_exact: bool = False  # "contrast" won't do for "contract"
    shape: re.Pattern[str] | None = None  # of the answer, such as a date's


class Match(NamedTuple):
    passage: Passage
    score: float
    missing: tuple[str, ...]  # of the words sought
    cells: tuple[tuple[str, str], ...]  # those of the passage whose headings were asked for
    is_sure: bool  # the row and its headings have the words, so the rest of its slide isn't needed


def terms_of(words: Iterable[str], hints: Iterable[str], shape: re.Pattern[str] | None) -> Terms:
    return Terms(tuple({key_of(word): word for word in words}.values()), tuple(hints), shape=shape)


def best_matches(passages: Sequence[Passage], terms: Terms) -> Steps[list[Match]]:
    """Those that tie for the best, oldest first."""
    matches = yield from _matches(passages, terms)
    best = max((match.score for match in matches), default=0)
    return [match for match in matches if match.score >= best * TIE]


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
    forms = {f"hint {key}": {key: HINT} for key in map(key_of, terms.hints) if key in counts}
    forms |= {word: found for word in terms.sought if (found := _forms(word, counts, terms.is_exact))}
    rarity = {word: 2 + math.log(len(passages) / counts[next(iter(keys))]) for word, keys in forms.items()}
    weights = {key: each for keys in forms.values() for key, each in keys.items()}
    matches = []
    for count, passage in enumerate(passages if forms else (), 1):
        if match := _match(passage, terms, forms, weights, rarity, nearby):
            matches.append(match)
        if count % PASSAGES_PER_STEP == 0:
            yield None
    return matches


def _match(
    passage: Passage,
    terms: Terms,
    forms: dict[str, Weights],
    weights: Weights,
    rarity: Weights,
    nearby: float,
) -> Match | None:
    def among(keys: frozenset[str]) -> set[str]:
        return {word for word in terms.sought if not keys.isdisjoint(forms.get(word, ()))}

    def worth(key: str) -> float:
        return next((each for keys, each in places if key in keys), 0)

    row, own = passage.row, keys_in(passage.text)
    cells = _cells_asked_for(passage, weights)
    column, headings = keys_in(row.over), (keys_in(heading) for heading, _ in (*row.cells[:1], *cells))
    over = column.union(keys_in(passage.section.head if passage.section else ""), *headings)
    if not (among(own) or (nearby and among(over))):
        return None
    in_own = IN_HEAD if passage.is_head else IN_MARGIN if row.is_headings or row.is_margin else IN_ROW
    places = ((own, in_own), (column, IN_ROW), (over, OVER_ROW), (passage.nearby, nearby))
    score = sum(
        rarity[word] * max(each * worth(key) for key, each in keys.items()) for word, keys in forms.items()
    )
    found = among(own | over | passage.nearby if nearby else own | over)
    missing = tuple(word for word in terms.sought if word not in found)
    is_sure = not missing or bool(row.cells and among(own))
    if terms.shape and not passage.is_head:
        asked = set(map(key_of, terms.sought))
        has_shape = terms.shape.search(
            " ".join(each for each in words_in(passage.text) if key_of(each) not in asked)
        )
        num_own = len(among(own)) + bool(cells)
        score *= IN_SHAPE if has_shape and num_own else 1
        is_sure = bool(has_shape) and (is_sure or num_own >= len(missing))
    return Match(passage, score, missing, cells, is_sure and found == among(own | over))


def _forms(word: str, known: Collection[str], is_exact: bool) -> Weights:
    """The keys in the video that may stand for a word, each with its weight. The likeliest is first."""
    key, weight = key_of(word), NAME if is_a_name(word) else 1.0
    held = [each for each in (key, *SYNONYMS.get(key, ())) if each in known]
    if is_exact:
        return dict.fromkeys(held[:1], weight)
    if not held and len(key) >= MISREAD_LETTERS and key.isalpha():
        long = [each for each in known if len(each) >= MISREAD_LETTERS]
        # "config" and "configuration"
        akin = sorted(each for each in long if each.startswith(key) or key.startswith(each))
        return dict.fromkeys(akin or difflib.get_close_matches(key, known, 1, MISREAD), weight)
    return {each: weight * (1 if each == key else SYNONYM) for each in held}


def _cells_asked_for(passage: Passage, weights: Weights) -> tuple[tuple[str, str], ...]:
    """The first cell names the row."""
    scores = {
        cell: sum(weights.get(key_of(word), 0) for word in words_in(cell[0]))
        for cell in passage.row.cells[1:]
    }
    best = max(scores.values(), default=0)
    return tuple(cell for cell, score in scores.items() if score == best > 0)
