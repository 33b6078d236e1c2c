"""The answer to a message that asks several things."""

from collections.abc import Callable
from dataclasses import replace

from longwatch.engine._answer.answer_stream import AnswerDraft
from longwatch.engine._answer.reply import NotServedError
from longwatch.engine._base import Evidence, Steps
from longwatch.engine._reading import MAX_EVIDENCE, Question
from longwatch.engine._wording import Clock, NoWallClockError, parts_of, read_readout, understand

ASK_IT_ALONE = "Ask me the rest on its own."


def served_parts(question: Question, clock: Clock) -> list[str]:
    """Of a message that asks several things. Empty if the KV memory is needed, which takes it whole."""
    parts, history = parts_of(question.text), list(question.history)
    if len(parts) == 1 or question.prefill:
        return []
    for part in parts:
        try:
            if understand(part, history, clock).kind == "open" and not read_readout(part, history, clock):
                return []
        except NoWallClockError:
            return []
        history.append((part, ""))
    return parts


def answer_parts(
    question: Question, parts: list[str], draft: AnswerDraft, answer_one: Callable[[Question], Steps[None]]
) -> Steps[None]:
    """A line for each, with the earlier ones as its history."""
    history, evidence = list(question.history), dict[int, Evidence]()
    for part in parts:
        draft.write("\n" * bool(draft.pieces))
        if draft.is_full:
            draft.is_cut_short = True
            break
        before = len(draft.text)
        try:
            yield from answer_one(replace(question, text=part, history=tuple(history)))
        except NotServedError:
            if not draft.pieces:
                raise
            draft.write(ASK_IT_ALONE)
        history.append((part, draft.text[before:].strip()))
        evidence |= {each.moment_id: each for each in draft.evidence}
    cited = list(evidence.values())[:MAX_EVIDENCE]
    draft.evidence = tuple(replace(each, weight=1 / len(cited)) for each in cited)
