"""Each publisher's rule for a reply, faults included: a figure compares with theirs only under their rule."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from longwatch.replay._scoring.judge import Verdict
from longwatch.replay._scoring.results import Header, Result
from longwatch.replay._scoring.strict import chosen_letter, stated_count, stated_yes_or_no

PROACTIVE_TOLERANCE_SECONDS = 2

# Only lead-ins with a capital that could be read as a letter matter. Video-MME's list means to hold
# "Best answer:" and "Best option:" too, but a missing comma joins them into one.
_VIDEOMME_LEAD_INS = ("Best answer:Best option:", "Answer:")
_LMMS_EVAL_LEAD_INS = ("Best answer:", "Best option:")

_Rule = Callable[[Result, str, str], bool | None]  # of a result, its reply and the gold letter


@dataclass(frozen=True)
class Mark:
    result: Result
    correct: bool | None  # by the publisher's rule; None leaves its denominator
    strictly_correct: bool
    judge_score: int | None = None


def _first_capital(reply: str, letters: str, lead_ins: tuple[str, ...]) -> str | None:
    for lead_in in lead_ins:
        reply = reply.replace(lead_in, "")
    return next((character for character in reply if character in letters), None)


def _streamingbench(result: Result, reply: str, gold: str) -> bool | None:
    return reply[0] == gold if reply else None


def _mvbench(result: Result, reply: str, gold: str) -> bool:
    opened = "(" if result.prefill.endswith("(") else ""
    word, wanted = (opened + reply.strip().split("\n")[0]).lower().split(" ")[0], f"({gold.lower()})"
    return word.replace(".", "") in wanted or wanted in word


def _videomme(result: Result, reply: str, gold: str) -> bool | None:
    letter = _first_capital(reply, "ABCD", _VIDEOMME_LEAD_INS)
    return None if letter is None else letter == gold


def _hermes(result: Result, reply: str, gold: str) -> bool:
    reply = reply.strip()
    return (reply.partition(")")[0][-1:] if ")" in reply else reply[:1]) == gold


def _strict(result: Result, reply: str, gold: str) -> bool:
    return chosen_letter(reply, result.options) == gold


_CHOICE_RULES: dict[str, _Rule] = {
    "streamingbench": _streamingbench,
    "ovobench": lambda result, reply, gold: gold in reply,
    "mvbench": _mvbench,
    "videomme": _videomme,
    "longvideobench": lambda result, reply, gold: _first_capital(reply, "ABCDE", _LMMS_EVAL_LEAD_INS) == gold,
}
# These publishers score only the questions that have a reply.
_LEAVE_OUT_MISSING = ("streamingbench", "mvbench", "videomme", "rvs-ego", "rvs-movie")


def mark(header: Header, result: Result, verdict: Verdict | None = None) -> Mark | None:
    """None where there is nothing to mark by: no gold answer, or an open answer that awaits its judge."""
    gold, reply = result.answer, result.reply
    if gold is None:
        return None
    if reply is None:
        return Mark(result, None if header.benchmark in _LEAVE_OUT_MISSING else False, False)
    match result.kind:
        case "choice":
            rule = _hermes if header.prompts == "hermes" else _CHOICE_RULES.get(header.benchmark, _strict)
            return Mark(result, rule(result, reply, gold), _strict(result, reply, gold))
        case "count":
            return Mark(result, "".join(re.findall(r"\d+", reply)) == gold, stated_count(reply) == gold)
        case "yes_no":
            return Mark(result, gold in reply or reply == gold[0], stated_yes_or_no(reply) == gold)
        case "proactive":
            on_time = _fired_on_time(result)
            return Mark(result, on_time, on_time and gold in reply)
    if not reply.strip():
        return Mark(result, False, False, 0)
    return Mark(result, verdict.correct, verdict.correct, verdict.score) if verdict else None


def _fired_on_time(result: Result) -> bool:
    if result.fired_at is None or result.target_time is None:
        return False
    return abs(result.fired_at - result.target_time) <= PROACTIVE_TOLERANCE_SECONDS
