"""What would make a comparison unfair or its intervals misleading, each as a sentence for the reader."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from longwatch.replay._scoring.methods import Entry, differing, spelt
from longwatch.replay._scoring.resampling import Outcome
from longwatch.replay._scoring.results import Result
from longwatch.replay._scoring.strict import chosen_letter

FEW_VIDEOS = 20
TOKEN_TOLERANCE = 0.05  # between methods at one budget
UNFILLED_SHARE = 0.75  # of the budget
HABIT_SHARE, HABIT_QUESTIONS = 0.9, 10  # one letter for this share, of at least so many, is a habit

Shared = Mapping[str, Sequence[Result]]  # by entry's name: its results for the questions that all were asked


def of_questions(entries: Sequence[Entry], shared: Shared, num_common: int) -> Iterator[str]:
    def asked(entry: Entry) -> str:
        return " or ".join(f"{count:,}" for count in sorted({len(run.results) for run in entry.runs}))

    runs = [(entry, run) for entry in entries for run in entry.runs]
    if any(len(run.results) > num_common for _, run in runs):
        counts = _sides(entries, asked)
        yield f"The runs differ in questions, and only the {num_common:,} in common count. Asked: {counts}."
    if unfinished := {
        entry.name: None for entry, run in runs if run.notes or len(run.results) < run.header.questions
    }:
        yield f"Unfinished, or with shards missing: {'; '.join(unfinished)}."
    if failed := _counted(entries, shared, lambda result: result.reply is None):
        yield f"Some questions could not be asked: {failed}."


def of_marks(
    outcomes: Sequence[Sequence[Outcome]], num_common: int, num_videos: int, judges: set[str | None]
) -> Iterator[str]:
    if unscored := num_common - len(outcomes[0]):
        yield f"Questions left out, since they have no answer or await a judge (--judge-url): {unscored:,}."
    if len(named := sorted(filter(None, judges))) > 1:
        yield f"The runs differ in judge: {', '.join(named)}."
    if most := max(sum(each.correct is None for each in run) for run in outcomes):
        yield (
            f"The publisher's rule leaves up to {most:,} of a run's replies out of its total, so the pairing "
            "is not exact. With --strict they count as wrong."
        )
    if num_videos == 1:
        yield "All questions are about one video, so there are no intervals."
    elif 1 < num_videos < FEW_VIDEOS:
        yield f"With only {num_videos} videos to resample, the intervals are too narrow."


def of_letters(entries: Sequence[Entry], shared: Shared) -> Iterator[str]:
    """Small models do this, and then every memory scores the same."""

    def is_habit(letters: Sequence[str | None]) -> bool:
        most = max(Counter(filter(None, letters)).values(), default=0)
        return len(letters) >= HABIT_QUESTIONS and most >= HABIT_SHARE * len(letters)

    names = []
    for entry in entries:
        choices = [each for each in shared[entry.name] if each.kind == "choice" and each.reply]
        said = [chosen_letter(each.reply or "", each.options) for each in choices]
        if is_habit(said) and not is_habit([each.answer for each in choices]):
            names.append(entry.name)
    if names:
        who = "every run" if len(names) == len(entries) else "; ".join(names)
        yield f"The model nearly always chose the same letter, so accuracy says little about memory: {who}."


def of_settings(entries: Sequence[Entry]) -> Iterator[str]:
    for name in differing(entries):
        if name not in ("policy", "policy_digest", "resend", "folder"):  # the rows' names tell these
            yield _difference_in(name, entries)
    machines = {
        spelt(run.header.environment.get("hardware", "unknown")) for each in entries for run in each.runs
    }
    if len(machines) > 1:
        yield f"The runs differ in hardware, so their times don't compare: {'; '.join(sorted(machines))}."


def of_memory(entries: Sequence[Entry], shared: Shared) -> Iterator[str]:
    if aside := _counted(entries, shared, lambda result: result.scope not in (None, "memory")):
        yield f"The journal answered some questions, whatever the policy kept: {aside}."
    at_budget: dict[int, dict[str, list[int]]] = defaultdict(dict)  # tokens held at each question, by method
    for entry in entries:
        tokens = [each.memory_tokens for each in shared[entry.name] if each.memory_tokens is not None]
        if entry.budget and tokens:
            at_budget[entry.budget][entry.method] = tokens
    most = {budget: max(map(max, held.values())) for budget, held in sorted(at_budget.items())}
    if over := [f"{tokens:,} for {budget:,}" for budget, tokens in most.items() if tokens > budget]:
        yield (
            "Questions also saw the open segment, and so more tokens than the budget: "
            f"up to {'; '.join(over)}. With --close-segment they see only the budget."
        )
    for budget, tokens_held in most.items():
        means = {method: statistics.fmean(tokens) for method, tokens in at_budget[budget].items()}
        if max(means.values()) > (1 + TOKEN_TOLERANCE) * min(means.values()):
            held = "; ".join(f"{mean:,.0f} for {method}" for method, mean in means.items())
            yield f"The runs differ in effective budget at {budget:,}. Mean tokens held: {held}."
        if tokens_held < UNFILLED_SHARE * budget:
            yield f"No method held over {tokens_held:,} tokens of {budget:,}: the videos may be too short."


def _difference_in(name: str, entries: Sequence[Entry]) -> str:
    subject = {"weights": "the model's weights", "journal_mb": "journal (MB)"}.get(name, name)
    sides = _sides(entries, lambda entry: spelt(entry.settings.get(name, "unset")))
    return f"The runs differ in {subject}: {sides}."


def _sides(entries: Sequence[Entry], value_of: Callable[[Entry], str]) -> str:
    """Such as "8 for window, hermes; 6 for episodic at 256"."""
    sides: dict[str, dict[str, None]] = defaultdict(dict)
    for entry in entries:
        is_even = len({value_of(each) for each in entries if each.method == entry.method}) == 1
        sides[value_of(entry)][entry.method if is_even else entry.name] = None
    return "; ".join(f"{value} for {', '.join(names)}" for value, names in sides.items())


def _counted(entries: Sequence[Entry], shared: Shared, holds: Callable[[Result], bool]) -> str:
    counts = {entry.name: sum(map(holds, shared[entry.name])) for entry in entries}
    return "; ".join(
        f"{count:,} of {len(shared[name]):,} for {name}" for name, count in counts.items() if count
    )
