"""Finds a benchmark's files, reads them, and gathers the questions that can share a pass over a video."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from longwatch.engine._base import InputError, check_choice
from longwatch.replay._datasets import (
    custom,
    egoschema,
    longvideobench,
    mvbench,
    ovobench,
    rekv,
    rvs,
    streamingbench,
    videomme,
)
from longwatch.replay._datasets.model import Benchmark, Playback, Question
from longwatch.replay._datasets.prompts import prefilled
from longwatch.replay._datasets.reading import Reading, exists

# A reader yields a playback for each question. A folder gives the first file found of each row of names.
_Reader = Callable[[Path, Reading], Iterable[Playback]]
_READERS: dict[str, tuple[_Reader, Sequence[Sequence[str]]]] = {
    "streamingbench": (streamingbench.read, streamingbench.FILES),
    "ovobench": (ovobench.read, ovobench.FILES),
    "rvs-ego": (rvs.read, rvs.EGO_FILES),
    "rvs-movie": (rvs.read, rvs.MOVIE_FILES),
    "mvbench": (mvbench.read, mvbench.FILES),
    "videomme": (videomme.read, videomme.FILES),
    "egoschema": (egoschema.read, egoschema.FILES),
    "longvideobench": (longvideobench.read, longvideobench.FILES),
    "custom": (custom.read, custom.FILES),
}
BENCHMARKS = tuple(_READERS)
_SUBFOLDERS = ("", "data", "src/data", "json", "StreamingBench")
_WITH_SUBTITLES = ("videomme", "longvideobench")


def load_benchmark(
    name: str,
    annotations: Path,
    videos: Path | None = None,
    subtitles: bool = False,
    context_seconds: float | None = None,
    hermes_prompts: bool = False,
) -> Benchmark:
    """Read a benchmark as its publisher ships it, or raise `InputError` naming the file, record and field.

    `annotations` is a file, or the folder that holds the benchmark's files. Without `videos`, no video or
    subtitle is looked for. `subtitles` is for Video-MME and LongVideoBench. `context_seconds` shows each
    timed question only that much video, so each gets a starting point of its own. `hermes_prompts` words
    multiple-choice questions as HERMES's runs do, which its converted files always get.
    """
    check_choice("benchmark", name, BENCHMARKS)
    if videos is not None and not (exists(videos) and videos.is_dir()):
        raise InputError(f"{videos} is not a folder of videos")
    if subtitles and name not in _WITH_SUBTITLES:
        raise InputError(f"{name} has no subtitles: only {' and '.join(_WITH_SUBTITLES)} do")
    reading, (reader, file_names) = Reading(videos, subtitles), _READERS[name]
    singles: list[Playback] = []
    for path in _files(annotations, file_names):
        if converted := rekv.records(path):
            if subtitles:
                raise InputError(f"{path} is a converted file, which names no subtitles: use the publisher's")
            part, hermes_prompts = list(rekv.read(name, converted, reading)), True
        else:
            part = list(reader(path, reading))
        _check_ids(path, part)
        singles += part
    if hermes_prompts:
        singles = [replace(single, questions=tuple(map(_as_hermes, single.questions))) for single in singles]
    if context_seconds is not None:
        singles = list(_shortened(singles, context_seconds))
    return Benchmark(name, _gathered(singles), "hermes" if hermes_prompts else "publisher", reading.notes)


def _files(annotations: Path, file_names: Sequence[Sequence[str]]) -> list[Path]:
    if not exists(annotations):
        raise InputError(f"{annotations} does not exist")
    if not annotations.is_dir():
        return [annotations]
    rows = ([annotations / folder / name for name in names for folder in _SUBFOLDERS] for names in file_names)
    found = [path for row in rows if (path := next(filter(exists, row), None))]
    if not found:
        raise InputError(
            f"{annotations} holds no annotations, such as {file_names[0][0]}: name the file itself"
        )
    return list(dict.fromkeys(found))


def _check_ids(path: Path, singles: Sequence[Playback]) -> None:
    if not singles:
        raise InputError(f"{path} holds no questions")
    key, uses = Counter(single.questions[0].id for single in singles).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{path}: {uses} records have the id {key!r}")


def _as_hermes(question: Question) -> Question:
    if question.kind != "choice" or question.task == streamingbench.SEQUENTIAL:
        return question  # HERMES runs no sequential questions, and its prompt has no place for their context
    return prefilled(question)


def _shortened(singles: Sequence[Playback], seconds: float) -> Iterator[Playback]:
    if not 0 < seconds < math.inf:
        raise InputError(f"--context-seconds must be a number above 0, not {seconds!r}")
    if all(single.questions[0].time is None for single in singles):
        raise InputError("--context-seconds needs questions with times, and these are about whole videos")
    for single in singles:
        [question] = single.questions
        is_fixed = question.time is None or question.polling is not None
        yield single if is_fixed else replace(single, start=max(single.start, (question.time or 0) - seconds))


def _gathered(singles: Iterable[Playback]) -> tuple[Playback, ...]:
    shared: dict[object, list[Playback]] = defaultdict(list)
    for single in singles:
        [question] = single.questions
        alone = question.id if question.polling else None
        one_pass = (single.video, single.start, single.end, single.cues[:1], single.independent, alone)
        shared[one_pass].append(single)
    return tuple(
        replace(group[0], questions=tuple(sorted((single.questions[0] for single in group), key=_when)))
        for group in shared.values()
    )


def _when(question: Question) -> float:
    return math.inf if question.time is None else question.time
