"""Text as the keys that it is searched by, so that "hiring" finds "hire" and "second quarter" finds "Q2"."""

import functools
import re
import unicodedata

PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DIGITS = {word: str(number) for words in (PLACES, NUMBERS) for number, word in enumerate(words, 1)}
_SAME = {
    **{"paid": "pay", "spent": "spend", "sold": "sell", "built": "build", "took": "take", "taken": "take"},
    **{"grew": "grow", "grown": "grow", "growth": "grow", "rose": "rise", "fell": "fall", "made": "make"},
    **{"sent": "send", "began": "begin", "chose": "choose", "chosen": "choose", "failure": "fail"},
    **{"won": "win", "lost": "lose", "led": "lead", "held": "hold", "bought": "buy", "taught": "teach"},
    **{"kept": "keep", "met": "meet", "died": "die", "dead": "die", "death": "die", "children": "child"},
    **{"%": "percent", "percentage": "percent", "@": "email", "annual": "year", "daily": "day"},
}
_SUFFIX = re.compile(r"(?<=\w{3})(?:ments?|ings?|ions?|ies|ied|ers?|ed|es|ly|(?<![su])s|[ey])$")
SIGNS = "%$£€°"  # each is a word
_WORD = re.compile(
    rf"(?P<label>(?<=\w )A\b)|\d+(?:[.,:]\d+)+|[^\W_]+(?:'[a-z]{{1,2}}\b)?|[{SIGNS}]|@(?=[\w-]+\.\w)"
)
_QUARTER = re.compile(rf"(?i)\b({'|'.join(PLACES[:4])}|[1-4](?:st|nd|rd|th))[- ]quarter\b")
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")  # written without spaces
LABEL_A = "(a)"  # as in "Plan A", which is no article


def words_in(text: str) -> list[str]:
    """As they are written, but without accents and endings such as 's."""
    text = _QUARTER.sub(lambda match: f"Q{_DIGITS.get(match[1].lower(), match[1][0])}", text)
    text = unicodedata.normalize("NFKD", text.replace("\u2019", "'"))
    text = _CJK.sub(r" \g<0> ", "".join(each for each in text if not unicodedata.combining(each)))
    return [LABEL_A if word["label"] else word[0].partition("'")[0] for word in _WORD.finditer(text)]


def key_of(word: str) -> str:
    word = word.lower()
    if word[0].isdigit():
        return re.sub(r",|(?<=\d)(st|nd|rd|th|s)$", "", word)
    stem = _SUFFIX.sub("", word := _DIGITS.get(word) or _SAME.get(word, word))
    stem = re.sub(r"(?<=\w{3})(?:er|e)$", "", stem)  # "engineering" and "engineers" end alike
    return re.sub(r"(?<=\w\w)([a-z])\1$", r"\1", stem)


@functools.lru_cache(8192)
def keys_in(text: str) -> frozenset[str]:
    return frozenset(map(key_of, words_in(text)))


def is_a_name(word: str) -> bool:
    """A passage without "Q3" or "Lisbon" is about something else, however well the rest fits."""
    return word == LABEL_A or not (word in SIGNS or (word.islower() and word.isalpha()))


_GROUPS = (
    "cost expense spending expenditure price fee $ £ €", "revenue sales income turnover earnings",
    "staff employee headcount personnel", "salary wage", "customer client user", "deadline due",
    "goal objective aim target", "problem issue challenge", "schedule timeline roadmap", "agenda outline",
    "conclusion summary takeaway", "homework assignment exercise", "exam test", "increase rise grow",
    "decrease fall drop cut", "start begin", "buy purchase", "folder directory", "cause reason",
    "website url link https www com org gov edu", "temperature degrees °",
)  # fmt: skip
SYNONYMS = {key_of(word): tuple(map(key_of, group.split())) for group in _GROUPS for word in group.split()}
