"""The question put to the model about one frame. A short answer also gets the referee's opinion."""

import re

from longwatch.engine._answer.appearance import in_fixed_words
from longwatch.engine._answer.lighting import NO_COLOURS
from longwatch.engine._answer.prompts import (
    about_writing,
    asks_for_one_thing,
    asks_for_yes_or_no,
    for_the_referee,
    is_about_looks,
    is_of_writing,
    offers_a_choice,
)
from longwatch.engine._answer.reply import Reply
from longwatch.engine._answer.signs import quoted
from longwatch.engine._answer.way import side
from longwatch.engine._base import Steps, capitalised
from longwatch.engine._journal import (
    DOUBTED_ODDS,
    UNFINISHED,
    WRITING,
    Keyframe,
    check,
    close_up_of,
    head_of,
    is_borne_out,
    is_so,
    kind_of,
    referees_answer,
    spots,
    without_brands,
)
from longwatch.engine._wording import PERSON, PRONOUNS

MAX_SENTENCES = 2  # a small model that goes on starts to invent
MAX_REFEREED_CHARACTERS = 160  # of a message
EMBELLISHMENT = re.compile(r", (with|which|\w+ing) (?!.* and )[^,]*$")  # where the model invents most
REFUSAL = re.compile(r"\b(I'm sorry|I cannot|(not|no) (\w+ )?(mention|provid|specif|information))")
OF_A_COLOUR = re.compile(r"\bwh(at|ich) colou?r\b")
OWN = re.compile(r"\b(?:their|his|her(?= \w))\b")
WHERE = re.compile(r"where(abouts)? (in the \w+ )?(is|was) ")
FURTHER_DOINGS = re.compile(r", .*")
ASKS_FOR_MUCH = re.compile(r"\b(detail|everything|all the\b|read|list)", re.IGNORECASE)


def look(
    reply: Reply,
    keyframe: Keyframe,
    lead: str = "",
    is_dated: bool = True,
    max_sentences: int = MAX_SENTENCES,
) -> Steps[None]:
    query, seen = reply.query, (yield from _singled_out(reply, keyframe))
    question = (
        for_the_referee(reply.asked.question) if (yield from _may_be_refereed(reply, keyframe)) else None
    )
    if query.asks_for_a_side and not reply.has_form:
        reply.write(lead + (yield from side(reply, keyframe, _meant(reply))))
    elif words := (yield from quoted(reply, keyframe)):
        reply.write(lead + words)
    elif question and query.is_yes_no and asks_for_yes_or_no(question):
        reply.write(lead + ("Yes." if (yield from is_so(reply.looker, seen, question)) else "No."))
    elif question and asks_for_one_thing(question) and not query.asks_for_the_view:
        reply.write(lead + (yield from _refereed(reply, seen, question)))
    else:
        yield from _streamed(reply, seen, lead, max_sentences)
    if keyframe.light.is_grey and OF_A_COLOUR.search(query.text):
        reply.remark(f"{_stop(reply)} {NO_COLOURS}")
    yield from _add_its_side(reply, keyframe)
    if is_dated:
        reply.cite([keyframe])
    if query.kind == "match" and re.match(r"[Nn]o\b", reply.said):
        reply.remark(" Not that I could see.")
    elif is_dated:
        reply.remark(f"{_stop(reply)} That was at {reply.clock.say(keyframe.start)}.")


def _singled_out(reply: Reply, keyframe: Keyframe) -> Steps[Keyframe]:
    """A close-up, if the question is of one subject's looks. Then it needn't say who that is."""
    query, close_up = reply.query, None
    fixed = in_fixed_words(query) if reply.is_plainly_asked else None
    if query.subjects and not reply.has_form and (fixed or is_about_looks(reply.prompt)):
        close_up = yield from close_up_of(reply.looker, keyframe, _meant(reply))
    if fixed and (close_up or not any(each.extra for each in query.subjects)):
        reply.asked, reply.prompt = fixed, fixed.question
    return close_up or keyframe


def _add_its_side(reply: Reply, keyframe: Keyframe) -> Steps[None]:
    """To a "where?", which the model answers with the place that the camera watches."""
    query = reply.query
    if reply.has_form or not (WHERE.match(query.text) and query.subjects):
        return
    thing, is_told = _meant(reply), query.asks_for_a_side or query.subjects[0].side
    if not is_told and (yield from spots(reply.journal.index, keyframe, kind_of(head_of(thing)))):
        reply.remark(f"{_stop(reply)} {(yield from side(reply, keyframe, thing))}")


def _stop(reply: Reply) -> str:
    return "" if reply.said.endswith((".", "!", "?")) else "."


def _meant(reply: Reply) -> str:
    """The chat may have spoken only of "someone", yet "she" isn't the man beside her."""
    thing = reply.query.subjects[0].thing
    named = {PRONOUNS[word] for word in reply.query.words if word in PRONOUNS} & {"a man", "a woman"}
    return named.pop() if thing == PERSON.thing and len(named) == 1 else thing


def _may_be_refereed(reply: Reply, keyframe: Keyframe) -> Steps[bool]:
    """The referee follows no form or instructions, knows only English, and can't read."""
    asked = reply.question
    if (
        reply.looker.referee is None
        or reply.query.kind == "open"
        or len(asked.text) > MAX_REFEREED_CHARACTERS
    ):
        return False
    if not reply.is_plainly_asked or ASKS_FOR_MUCH.search(reply.prompt):
        return False
    return not (yield from reply.journal.is_of_a_screen(keyframe.vector))


def _refereed(reply: Reply, keyframe: Keyframe, question: str) -> Steps[str]:
    """The model's sentence, unless the referee disputes it."""
    asked, looker, pieces = reply.asked, reply.looker, list[str]()

    def take(piece: str) -> bool:
        reply.draft.time_token()
        pieces.append(piece)
        return piece.endswith(".")

    prompt = reply.question.instructed(looker.backbone, reply.prompt)
    reason = yield from looker.ask(keyframe, prompt, asked.beginning, reply.draft.max_tokens, take)
    reply.draft.is_cut_short = reason == "length"
    said = without_brands("".join(pieces))
    if (
        more := (FURTHER_DOINGS if "doing" in question else EMBELLISHMENT).search(said)
    ) and not UNFINISHED.search(said[: more.start() + 1]):
        said = f"{said[: more.start()]}."
    said = OWN.sub("your", said) if asked.shown.startswith("You") else said
    if REFUSAL.search(said) or (offers_a_choice(question) and " or " in said):
        own = yield from referees_answer(looker, keyframe, question)
        return f"{own.capitalize()}." if own else "I can't make that out."
    answer = capitalised(f"{asked.shown} {said.strip()}".strip())
    if reason == "length" or is_of_writing(said):
        return answer
    # It agrees to the colour of what is beside the thing, but names the right one.
    claim, is_of_a_colour = asked.beginning + said, OF_A_COLOUR.search(question)
    if not is_of_a_colour and (yield from is_borne_out(looker, keyframe, claim)):
        return answer
    if own := (yield from referees_answer(looker, keyframe, question)):
        is_said = re.search(rf"\b{re.escape(own)}\b", said.lower().replace("grey", "gray"))
        return answer if is_said else f"{own.capitalize()}."
    is_agreed = is_of_a_colour and (yield from is_borne_out(looker, keyframe, claim))
    return answer if is_agreed else f"I'm not sure. {answer}"


def _streamed(reply: Reply, keyframe: Keyframe, lead: str, max_sentences: int) -> Steps[None]:
    draft, looker, is_brief = reply.draft, reply.looker, not ASKS_FOR_MUCH.search(reply.prompt)

    def take(piece: str) -> bool:
        draft.add(piece if reply.has_begun else lead + f"{reply.asked.shown} {piece.lstrip()}".strip())
        sentences = re.findall(r"[a-z]{3}\.", reply.said[len(lead) :])
        return is_brief and piece.endswith(".") and len(sentences) >= max_sentences

    prompt = reply.prompt if reply.has_form else about_writing(reply.prompt)
    if prompt != reply.prompt and (yield from check(looker, keyframe, WRITING)) <= DOUBTED_ODDS:
        prompt = reply.prompt  # or it would make some up
    prompt = reply.question.instructed(looker.backbone, prompt)
    reason = yield from looker.ask(keyframe, prompt, reply.asked.beginning, draft.max_tokens, take)
    draft.is_cut_short = reason == "length"
