"""Typing slips, chat spellings and contractions, put right in the words that give a question its shape."""

import re
from collections.abc import Iterator

from longwatch.engine._wording.idioms import IDIOMS
from longwatch.engine._wording.words import CLOTHES, rewritten

_SHORT_FORMS = {
    "what": "wat wot wht wut", "when": "wen whn", "where": "wher", "which": "wich", "how": "hw",
    "was": "wuz ws", "were": "wer", "are": "r", "did": "dd", "have": "hav", "you": "u ya", "your": "ur",
    "the": "teh", "there": "ther thr", "with": "wth", "many": "meny mny", "any": "eny",
    "people": "ppl peeps folks", "anyone": "any1 ne1 anyon", "someone": "some1 sum1 sumone",
    "something": "smth sth", "through": "thru", "before": "b4 befor", "about": "abt bout", "now": "rn",
    "today": "2day tdy", "tonight": "tonite", "night": "nite", "yesterday": "yday", "arrive": "arive",
    "leave": "leav", "separate": "seperate",
    "please": "pls plz", "thanks": "thx ty", "give me": "gimme", "let me": "lemme",
    "i am": "im", "first": "frist", "long": "lng", "times": "tims tmes", "what is": "wats wots",
    "them": "em", "video": "vid",
}  # fmt: skip
# No slip in one of these makes a word that could be meant, as one in "there" makes "three".
_KEY_WORDS = (
    "what when which many long time times last come came leave does have with anyone anybody someone "
    "somebody anything something people person woman happen happened happening wearing holding carrying "
    "arrive arrived appear appeared minute minutes second seconds morning afternoon yesterday before between "
    "outside colour describe summary summarise summarize delivery visitor visitors different "
    "opened"
)
_LONG = 6  # a shorter word that lacks a letter is too often another word

_CONTRACTIONS = (
    (r"\b(any|some) (one(?! of| person)|body|thing)\b", r"\1\2"),
    (r"\bany one person\b", "anyone"),
    (r"\b(go|do|wear|hold|carry|happen|stand|sitt|com|anyth|someth|morn)in\b'?", r"\1ing"),
    (rf"\b(person|(?:wo)?man|boy|girl|guy)s(?= (?:hair|face|{'|'.join(sorted(CLOTHES))})\b)", r"\1's"),
    (r"^(\d+)m ?([0-5]\d)s\b", r"\1:\2"),
    (r"\b(at|around) like (?=\d)", r"\1 "),
    (r"\b(those|these) 2\b", r"\1 two"),
    (r"\byou c\b", "you see"),
    (r"\bw/ ?", "with "),
    (r"\b(is|was|are|were|has|anyone|anybody) their\b(?=\W*$| an?y?\b| some| now| been)", r"\1 there"),
    (r"\b(what|who|there|it|anyone|anybody|someone|he|she)'?s (been|happened|come|gone|got|done)\b",
     r"\1 has \2"),
    (r"\b(what|where|who|when|how|there|(?<=what )colou?r(?='))'?s\b", r"\1 is"),
    (r"\b(what|where|who|when|how)'d\b", r"\1 did"),
    (r"(?<=\w)'s(?= (?:gone|been)\b)", " has"),
    (r"\bhow long'?s\b", "how long has"),
    (r"\b(it|he|she|that)'s\b", r"\1 is"),
    (r"(?<=\w)'s(?= (?:the|my|an?|on|in|at|under|still|there|here|outside|open|closed)\b)", " is"),
    (r"(?<![\d:])(\d+) [-\u2013] (\d+)\b(?!:)", r"\1-\2"),  # a score
    (r" [-\u2013\u2014]+ ", ", "),
    (r"(?<=who )(is|was)n'?t\b", r"\1 not"),
    (r"\b(is|are|was|were|did|do|does|has|have)n'?t\b", r"\1"),
    (r"'ve\b", " have"),
    (r"'m\b", " am"),
    (r"'re\b", " are"),
    (r"(\bno\.|#) of\b", "number of"),
)  # fmt: skip
_DENIALS = (
    (r"\bcan(?:['\u2019]?t|not)\b", "can not"),
    (r"\b(is|are|was|were|has|have|does|do|did)n['\u2019]?t\b", r"\1 not"),
    (r"\bno[ -]?one\b", "nobody"),
)


def _slips(word: str) -> Iterator[str]:
    """Two letters swapped, or in a long word one dropped or doubled. The first letter is seldom missed."""
    for at in range(1, len(word) - 1):
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        if len(word) >= _LONG:
            yield word[:at] + word[at + 1 :]
            yield word[: at + 1] + word[at:]


_MEANT = {
    **{slip: word for word in _KEY_WORDS.split() for slip in _slips(word) if slip not in ("color", "dose")},
    **{form: word for word, forms in _SHORT_FORMS.items() for form in forms.split()},
}


def respelt(text: str) -> str:
    """`text` is in lower case."""
    text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = re.sub(
        r"(?<![\w'-])(?<!letter )(?<!word )\w+(?![\w-])", lambda word: _MEANT.get(word[0], word[0]), text
    )
    return rewritten(text, (*_CONTRACTIONS, *IDIOMS))


def respelt_with_not(text: str) -> str:
    """The "n't" of a question changes nothing, but that of a statement does."""
    return respelt(rewritten(text, _DENIALS))
