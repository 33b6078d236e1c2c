"""A run's results on disk: JSON Lines, with a header and then one line a question.

Lines are only ever appended. A question that failed is asked again on resuming, and its later line counts.
"""

import contextlib
import hashlib
import json
import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from longwatch.engine import InputError
from longwatch.replay._datasets import (
    OFFLINE_BENCHMARKS,
    Benchmark,
    Kind,
    Playback,
    Prompts,
    Question,
    Shard,
    refusing_to,
)

FORMAT = "longwatch-results"
VERSION = 1

logger = logging.getLogger(__name__)

_Line = TypeVar("_Line", bound=BaseModel)


class Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: str = FORMAT
    version: int = VERSION
    benchmark: str
    prompts: Prompts = "publisher"
    config: dict[str, Any] = {}  # every option that can change an answer; a resumed run must match it
    environment: dict[str, Any] = {}  # versions, hardware, paths: of these only `weights` must match
    shard: Shard | None = None
    questions: int = 0  # how many this file holds when complete
    with_answers: dict[str, int] = {}  # how many of them can be scored, by task
    digest: str = ""  # of the questions, so that changed annotations are noticed

    @classmethod
    def describe(
        cls, benchmark: Benchmark, config: dict[str, Any], environment: dict[str, Any], shard: Shard | None
    ) -> Self:
        """`benchmark` holds just the questions that this run, or this shard of it, will ask."""
        # Neither the order nor the bounds go in: both can change as missing videos are found.
        asked = sorted(
            (question.id, playback.video.name, question.time, question.prompt, question.answer)
            for playback in benchmark.playbacks
            for question in playback.questions
        )
        return cls(
            benchmark=benchmark.name,
            prompts=benchmark.prompts,
            config=json.loads(json.dumps(config)),  # as it will read back: tuples become lists
            environment=environment,
            shard=shard,
            questions=len(asked),
            with_answers=Counter(each.task for each in benchmark.questions() if each.answer is not None),
            digest=hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16],
        )

    @property
    def streaming(self) -> bool:
        """Streaming benchmarks time the question alone; offline ones time ingest and answer."""
        return self.benchmark not in OFFLINE_BENCHMARKS

    def differences(self, other: "Header") -> list[str]:
        mine, theirs = ({"benchmark": h.benchmark, "prompts": h.prompts, **h.config} for h in (self, other))
        sources = mine.pop("policy_digest", None), theirs.pop("policy_digest", None)
        changes = [
            f"{key} was {mine.get(key)!r} and is now {theirs.get(key)!r}"
            for key in mine | theirs
            if mine.get(key) != theirs.get(key)
        ]
        weights = self.environment.get("weights"), other.environment.get("weights")
        digests = {
            f"the source of policy {mine.get('policy')!r} was edited": sources,
            "the model's weights have changed": weights,
        }
        # Older files lack these, and where a name has changed they add nothing.
        return changes or [
            cause for cause, (before, now) in digests.items() if before and now and before != now
        ]


class Result(BaseModel):
    """One question's outcome, with all that scoring needs. What was not measured stays None."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: str
    task: str
    kind: Kind
    video: str = ""
    question: str = ""
    time: float | None = None
    options: tuple[str, ...] = ()
    answer: str | None = None
    groups: dict[str, str] = {}
    prefill: str = ""
    target_time: float | None = None  # of a proactive question

    reply: str | None = None  # what the model wrote after the prefill; None if it could not be asked
    error: str | None = None  # why it could not
    scope: str | None = None  # what answered: now, past or memory
    fired_at: float | None = None  # the poll at which a proactive question fired

    ttft: float | None = Field(None, ge=0)
    tpot: float | None = Field(None, ge=0)
    answer_seconds: float | None = Field(None, ge=0)  # from asking to the last token
    ingest_seconds: float | None = Field(None, ge=0)  # to take in all that the question saw, without answers
    # `Stream.stage_seconds`: ingest from the playback's start, and `answer` for this question alone.
    stage_seconds: dict[str, float] = {}
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    frames_seen: int | None = None
    cached_frames: int | None = None  # of those, how many had their features from a sweep's cache
    seen_until: float | None = None
    memory_tokens: int | None = None
    kv_bytes: int | None = None
    peak_gpu_bytes: int | None = None
    peak_process_bytes: int | None = None

    @classmethod
    def of(cls, playback: Playback, question: Question, **outcome: Any) -> Self:
        """`outcome` is `reply` and the measurements, or `error`."""
        if unknown := outcome.keys() - cls.model_fields.keys():
            raise TypeError(f"a result has no field {min(unknown)!r}")
        return cls(
            id=question.id,
            task=question.task,
            kind=question.kind,
            video=playback.video.name,
            question=question.text,
            time=question.time,
            options=question.options,
            answer=question.answer,
            groups=dict(question.groups),
            prefill=question.prefill,
            target_time=question.polling.target if question.polling else None,
            **outcome,
        )


@dataclass(frozen=True)
class Run:
    header: Header  # of all its shards together
    results: tuple[Result, ...]
    paths: tuple[Path, ...]
    notes: tuple[str, ...] = ()


class ResultsFile:
    """Starts a run's file in `folder`, or resumes the one that is there. One process holds it at a time."""

    def __init__(self, folder: Path, header: Header) -> None:
        shard = f"-{header.shard[0]}-of-{header.shard[1]}" if header.shard else ""
        self.path = folder / f"results{shard}.jsonl"
        self._results: dict[str, Result] = {}
        # Beside the file, since on Windows a lock on it would keep `score` from reading.
        lock = FileLock(folder / f".{self.path.name}.lock", timeout=0, thread_local=False)
        with contextlib.ExitStack() as opened, refusing_to(f"write results in {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                opened.enter_context(lock)
            except Timeout:
                raise InputError(f"{self.path} is being written by another run") from None
            self._file = opened.enter_context(self.path.open("a+b"))
            self._start(header)
            self._opened = opened.pop_all()

    def _start(self, header: Header) -> None:
        self._file.seek(0)
        stored = self._file.read()
        first_line = header.model_dump_json().encode()
        if b"\n" not in stored and stored[:30] == first_line[: len(stored[:30])]:  # new, or a torn header
            self._file.truncate(0)
            self._write(first_line)
            return
        earlier, self._results = _parse(self.path, stored)
        changes = earlier.differences(header)
        if changes or earlier.digest != header.digest:
            cause = "; ".join(changes) or "the questions have changed"
            raise InputError(
                f"{self.path} holds a different run ({cause}): choose another --out, or delete it"
            )
        if header.config.get("policy_digest") and not earlier.config.get("policy_digest"):
            logger.warning("%s has no digest of its policy's source, so an edit goes unnoticed", self.path)
        whole = _whole_lines(stored)
        self._file.truncate(len(whole))
        if not whole.endswith(b"\n"):
            self._write(b"")

    @property
    def answered(self) -> dict[str, Result]:
        """By id, from earlier attempts and this one. Failures are left out, so that they are tried again."""
        return {key: result for key, result in self._results.items() if result.reply is not None}

    def append(self, result: Result) -> None:
        """Returns once the line is on disk."""
        earlier = self._results.get(result.id)
        if earlier is not None and earlier.reply is not None:
            raise ValueError(f"question {result.id} is already answered")
        if result != earlier:
            self._write(result.model_dump_json(exclude_defaults=True).encode())
            self._results[result.id] = result

    def _write(self, line: bytes) -> None:
        self._file.write(line + b"\n")
        self._file.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._opened.close()


def began_without_journal(folder: Path) -> bool:
    """Whether the run in `folder`, if there is one, or any shard of it, ran with the journal off."""
    for path in folder.glob("results*.jsonl"):
        with (
            contextlib.suppress(OSError, InputError),
            path.open("rb") as file,
        ):  # `ResultsFile` tells of these
            if _parse(path, file.readline())[0].config.get("journal_mb") == 0:
                return True
    return False


def read_run(files: Sequence[Path]) -> Run:
    """Shards are joined; files of different runs are refused."""
    headers: list[Header] = []
    results: dict[str, Result] = {}
    for file in files:
        with refusing_to(f"read {file}"):
            header, part = _parse(file, file.read_bytes())
        if headers and (changes := headers[0].differences(header)):
            raise InputError(f"{file} is not of the same run as {files[0]}: {'; '.join(changes)}")
        if doubled := results.keys() & part.keys():
            raise InputError(f"{file} repeats question {min(doubled)} of another file")
        headers.append(header)
        results |= part
    totals = {
        "shard": None,
        "questions": sum(header.questions for header in headers),
        "with_answers": dict(sum((Counter(header.with_answers) for header in headers), Counter())),
    }
    shards = [header.shard for header in headers if header.shard]
    partial = shards and len(shards) < shards[0][1]
    notes = (f"only {len(shards)} of the run's {shards[0][1]} shards are here",) if partial else ()
    return Run(headers[0].model_copy(update=totals), tuple(results.values()), tuple(files), notes)


def _whole_lines(stored: bytes) -> bytes:
    """Leaves out a last line that a kill has cut short."""
    cut = stored.rfind(b"\n") + 1
    try:
        json.loads(stored[cut:])
    except ValueError:
        return stored[:cut]
    return stored


def _parse(path: Path, stored: bytes) -> tuple[Header, dict[str, Result]]:
    if b"\0" in stored[:4]:
        raise InputError(f"{path} is not a Longwatch results file, or its encoding is no longer UTF-8")
    first, *lines = _whole_lines(stored).split(b"\n")
    try:
        stamp = json.loads(first)
    except ValueError:
        stamp = None
    if not isinstance(stamp, dict) or stamp.get("format") != FORMAT:
        raise InputError(f"{path} is not a Longwatch results file")
    if (version := stamp.get("version")) != VERSION:
        raise InputError(f"{path} has format version {version!r}; this Longwatch reads {VERSION}")
    results: dict[str, Result] = {}
    for number, line in enumerate(lines, start=2):
        if line.strip():
            result = _parse_line(Result, path, number, line)
            if result.id in results and results[result.id].reply is not None:
                raise InputError(f"{path}, line {number}: question {result.id} is answered twice")
            results[result.id] = result
    header = _parse_line(Header, path, 1, first.removeprefix(b"\xef\xbb\xbf"))
    if "model" in header.config:  # an engine of our own, which had no journal unless the header names one
        header.config.setdefault("journal_mb", 0)
        header.config.setdefault("close_segment", False)
    return header, results


def _parse_line(shape: type[_Line], path: Path, number: int, line: bytes) -> _Line:
    try:
        return shape.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        field = f", field '{fault['loc'][0]}'" if fault["loc"] else ""
        raise InputError(f"{path}, line {number}{field}: {fault['msg']}") from None
