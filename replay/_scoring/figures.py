"""A run's figures. A `Score` is what `--json` prints."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from longwatch.replay._datasets import OVOBENCH_GROUPS, Prompts
from longwatch.replay._scoring import timing
from longwatch.replay._scoring.accuracy import accuracy
from longwatch.replay._scoring.judge import Judgement
from longwatch.replay._scoring.results import Run
from longwatch.replay._scoring.rules import Mark, mark


@dataclass(frozen=True)
class Part:
    questions: int
    accuracy: float | None
    strict_accuracy: float | None


@dataclass(frozen=True)
class Score:
    """Accuracies are in percent, and None where nothing could be scored."""

    benchmark: str
    rule: Prompts
    accuracy: float | None
    accuracy_interval: tuple[float, float] | None
    strict_accuracy: float | None
    strict_accuracy_interval: tuple[float, float] | None
    questions: int
    answered: int
    failed: int  # no reply, as when the video is missing
    not_asked: int  # the run stopped before them
    without_answer: int  # the annotations withhold it
    unjudged: int
    tasks: dict[str, Part]
    groups: dict[str, dict[str, Part]]
    judge: str | None
    judge_score: float | None  # out of 5
    proactive_content_accuracy: float | None
    accuracy_within_seconds: dict[str, float | None]
    latency: timing.Spread | None
    ttft: timing.Spread | None
    tpot: timing.Spread | None
    peak_gpu_bytes: int | None
    peak_process_bytes: int | None
    speed_up: timing.SpeedUp | None
    notes: list[str]


def mark_run(run: Run, judgement: Judgement) -> list[Mark]:
    marks = (mark(run.header, result, judgement.verdicts.get(result.id)) for result in run.results)
    return [each for each in marks if each]


def score_run(run: Run, judgement: Judgement, limits: Sequence[float], baseline: Run | None) -> Score:
    header, results, marks = run.header, run.results, mark_run(run, judgement)
    name = header.benchmark
    recorded = Counter(result.task for result in results if result.answer is not None)
    unasked = Counter(header.with_answers) - recorded
    unjudged = recorded.total() - len(marks)
    if unjudged and not any((each.result.reply or "").strip() for each in marks):
        marks, unasked = [], Counter()  # the failures alone would read as an accuracy of 0
    published, strict = accuracy(name, _by_rule(marks)), accuracy(name, _strictly(marks, unasked))
    answered = sum(result.reply is not None for result in results)
    latency = timing.spread(timing.latency(header, result) for result in results)
    judge_scores = [each.judge_score for each in marks if each.judge_score is not None]
    proactive = [each for each in marks if each.result.kind == "proactive" and each.correct is not None]
    score = Score(
        benchmark=name,
        rule=header.prompts,
        accuracy=published.percent,
        accuracy_interval=published.interval,
        strict_accuracy=strict.percent,
        strict_accuracy_interval=strict.interval,
        questions=max(header.questions, len(results)),
        answered=answered,
        failed=len(results) - answered,
        not_asked=max(0, header.questions - len(results)),
        without_answer=len(results) - recorded.total(),
        unjudged=unjudged,
        tasks=_tasks(name, marks, unasked),
        groups=_groups(name, marks),
        judge=judgement.judge,
        judge_score=round(statistics.fmean(judge_scores), 2) if judge_scores else None,
        proactive_content_accuracy=accuracy(name, _strictly(proactive)).percent,
        accuracy_within_seconds={
            f"{limit:g}": timing.accuracy_within(header, marks, limit) for limit in sorted(limits) if latency
        },
        latency=latency,
        ttft=timing.spread(result.ttft for result in results),
        tpot=timing.spread(result.tpot for result in results),
        peak_gpu_bytes=max((result.peak_gpu_bytes or 0 for result in results), default=0) or None,
        peak_process_bytes=max((result.peak_process_bytes or 0 for result in results), default=0) or None,
        speed_up=timing.speed_up(run, baseline) if baseline else None,
        notes=list(run.notes),
    )
    score.notes.extend(_caveats(score, marks))
    if not header.streaming and any(result.cached_frames for result in results):
        score.notes.append("vision features came from a sweep's cache, so latency leaves out their encoding")
    return score


def _by_rule(marks: Sequence[Mark]) -> list[tuple[str, bool | None]]:
    return [(each.result.task, each.correct) for each in marks]


def _strictly(marks: Sequence[Mark], unasked: Counter[str] | None = None) -> list[tuple[str, bool | None]]:
    missing = [(task, False) for task in (unasked or Counter()).elements()]
    return [*((each.result.task, each.strictly_correct) for each in marks), *missing]


def _part(benchmark: str, marks: Sequence[Mark], unasked: Counter[str] | None = None) -> Part:
    strictly = _strictly(marks, unasked)
    published, strict = accuracy(benchmark, _by_rule(marks)), accuracy(benchmark, strictly)
    return Part(len(strictly), published.percent, strict.percent)


def _tasks(benchmark: str, marks: Sequence[Mark], unasked: Counter[str]) -> dict[str, Part]:
    by_task: dict[str, list[Mark]] = {task: [] for task in unasked}
    for each in marks:
        by_task.setdefault(each.result.task, []).append(each)
    tasks = sorted(by_task, key=lambda task: (OVOBENCH_GROUPS.get(task, ""), task))
    return {task: _part(benchmark, by_task[task], Counter({task: unasked[task]})) for task in tasks}


def _groups(benchmark: str, marks: Sequence[Mark]) -> dict[str, dict[str, Part]]:
    grouped: dict[str, dict[str, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    for each in marks:
        for breakdown, group in each.result.groups.items():
            grouped[breakdown][group].append(each)
    return {  # sorted by length among numbers, so that 60 comes before 600 and 3600
        breakdown: {
            group: _part(benchmark, groups[group])
            for group in sorted(groups, key=lambda group: (len(group) if group.isdigit() else 0, group))
        }
        for breakdown, groups in grouped.items()
    }


def _caveats(score: Score, marks: Sequence[Mark]) -> Iterable[str]:
    counted = {
        "questions not asked yet, which only strict accuracy counts": score.not_asked,
        "questions without a reply": score.failed,
        "questions that the publisher's rule leaves out": sum(each.correct is None for each in marks),
        "questions with no answer to score against": score.without_answer,
        "open answers that await a judge (longwatch score --judge-url --judge-model)": score.unjudged,
    }
    yield from (f"{what}: {count}" for what, count in counted.items() if count)
    absent = [task for task in OVOBENCH_GROUPS if task not in score.tasks]
    if score.benchmark == "ovobench" and absent:
        yield f"the means leave out {', '.join(absent)}, so the total is not the published table's"
