"""What a sign or a caption says. The model reads a word or two well, and garbles or denies more."""

import re

from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import DOUBTED_ODDS, WRITING, Keyframe, check, decoded
from longwatch.engine._transcript import SURELY_READ, legible, load_ocr, writing_in

LEAST_WORDS = 3

_NOTICE = r"(?:the|this|that|my) (?:text|writing|caption|subtitles?|sign|notice|poster|banner|label|note)"
_WHATEVER_IS_WRITTEN = re.compile(
    rf"(?:what (?:does|did) (?:it|that|this|{_NOTICE}) say|what (?:is|was) written(?: t?here| on {_NOTICE})?"
    rf"|(?:can you |could you |please )?read(?: me| out)? (?:it|that|this|{_NOTICE}))"
    r"(?: on (?:the )?screen| now| for me| please)*\W*"
)


def quoted(reply: Reply, keyframe: Keyframe) -> Steps[str | None]:
    """None if the question picks one sign out, or the model should read what little there is."""
    if not (reply.is_plainly_asked and _WHATEVER_IS_WRITTEN.fullmatch(reply.query.text)):
        return None
    if (ocr := load_ocr()) is None:
        return None
    found = yield from writing_in(ocr, legible(decoded(keyframe.picture)), least_score=SURELY_READ)
    lines = [each.text for each in sorted(found, key=lambda each: each.zone[1]) if len(each.text) > 1]
    if len(" ".join(lines).split()) >= LEAST_WORDS:
        return f'I read "{" / ".join(lines)}".'
    is_written = lines or (yield from check(reply.looker, keyframe, WRITING)) > DOUBTED_ODDS
    return None if is_written else "I can't make out any writing."  # the model would invent some
