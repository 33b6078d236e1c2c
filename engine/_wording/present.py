"""Whether the KV memory should favour its newest frame. With a journal, the tagger decides first."""

import re

_PRESENT = re.compile(
    r"\b(now|currently|at (the|this) moment(?! (when|that|the|a|an|he|she|it|they|of)\b)|at present"
    r"|(current|latest|newest) (frame|scene|view|picture))\b"
)
_PAST = re.compile(
    r"\b(was|were|did|had|been|happened|appeared|before|earlier|ago|previous(ly)?|ever|since|so far|in total"
    r"|at (first|the (start|beginning))|first (frame|scene|time)|summar\w+|chang\w+|differ\w+"
    r"|(just|until|till|by|up to) now)\b"
)
_OPENING_NOW = re.compile(
    r"^\W*((ok(ay)?|so|and|good|thanks)\W+)*now\W+(?=\w)"
)  # "Now tell me": no time is meant


def is_about_the_present(text: str) -> bool:
    """Judged by the English words of the sentences that ask; a preamble and options don't count."""
    sentences = re.split(r"(?<=[.!?])\s+|\n", text.lower())
    asking = [sentence for sentence in sentences if "?" in sentence] or sentences
    words = " ".join(_OPENING_NOW.sub("", sentence) for sentence in asking)
    return bool(_PRESENT.search(words)) and not _PAST.search(words)
