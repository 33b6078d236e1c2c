"""The one thread that runs the model, and the order in which it takes steps."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import torch

from longwatch.engine._base import CapacityError, ClosedError, Condition, LongwatchError, Steps

MAX_QUESTIONS = 64
MAX_ANSWERS_AT_ONCE = 8  # each holds scratch KV
INGEST_SHARE = 0.15  # seconds of ingest earned by a second of answering
STARVED_SECONDS = 1.0  # ingest that is owed this much goes even ahead of first tokens
HELD_SECONDS, LATE_SHARE = 4.0, 3.0  # once answers have held a live frame up this long, ingest earns this
OVERTAKEN_SECONDS = 20.0  # no ageing frame goes ahead of a job that has waited this long
IDLE_SECONDS = 0.2  # a caller that feeds a file hands in its next frame sooner than this
OUT_OF_MEMORY = "the device is out of memory: close a stream, or lower the budget"
# On a CPU, torch and OpenCV have no error type for this; nor has torch on MPS.
ALLOCATION_FAILURE = re.compile(
    "DefaultCPUAllocator|bad_alloc|Failed to allocate|Insufficient memory|MPS backend out of memory"
)


@dataclass(eq=False)
class Job:
    owner: object  # an owner's ingest jobs run one after another, in order
    steps: Steps[Any]
    is_question: bool = False
    is_idle: bool = False  # it runs only when nothing else has for a while
    is_urgent: Condition = lambda: False  # a question that has no first token yet
    is_brief: bool = False  # an ingest job that goes ahead of other owners'
    starts_early: bool = (
        False  # its first step does, so that frames of several owners can be encoded together
    )
    is_ageing: Condition | None = None  # of a live frame's job: whether no newer frame replaces it
    made_at: float = field(default_factory=time.perf_counter)
    held_seconds: float = 0.0  # by answers, while its frame aged
    future: Future[Any] = field(default_factory=Future)
    parked_until: Condition | None = None
    interruption: BaseException | None = None
    last_turn: float = 0.0

    @property
    def goes_ahead(self) -> bool:
        return self.is_brief or (self.starts_early and not self.last_turn)

    @property
    def is_ingest(self) -> bool:
        return not self.is_question and not self.is_idle

    @property
    def is_overdue(self) -> bool:
        return (
            bool(self.is_ageing and self.is_ageing())
            or time.perf_counter() - self.made_at > OVERTAKEN_SECONDS
        )

    @property
    def can_run(self) -> bool:
        return self.parked_until is None or self.parked_until()


class Worker:
    def __init__(self) -> None:
        self._jobs: list[Job] = []  # in order of arrival; the caller of each ingest job waits for it
        self._changed = threading.Condition()
        self._is_closed = False
        self._owed_to_ingest = 0.0  # seconds
        self._busy_until = 0.0
        self._step_started: float | None = None
        self._thread = threading.Thread(target=self._run, name="longwatch-worker", daemon=True)
        self._thread.start()

    @property
    def questions_waiting(self) -> int:
        with self._changed:
            return sum(job.is_question for job in self._jobs)

    @property
    def num_ingesting(self) -> int:
        """Owners."""
        with self._changed:
            return len({job.owner for job in self._jobs if job.is_ingest})

    @property
    def busy_step_seconds(self) -> float:
        started = self._step_started
        return 0.0 if started is None else time.perf_counter() - started

    def submit(self, job: Job) -> Future[Any]:
        with self._changed:
            if self._is_closed:
                raise ClosedError("the engine is closed")
            if job.is_question and self.questions_waiting >= MAX_QUESTIONS:
                raise CapacityError(f"{MAX_QUESTIONS} questions are already waiting: try again shortly")
            self._jobs.append(job)
            self._changed.notify()
        return job.future

    def interrupt(self, is_target: Callable[[Job], bool], reason: BaseException) -> None:
        """End jobs at their next step boundary."""
        with self._changed:
            for job in filter(is_target, self._jobs):
                job.interruption = job.interruption or reason
            self._changed.notify()

    def wake(self) -> None:
        """Another thread has made a parked job's condition true."""
        with self._changed:
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self.interrupt(lambda _: True, ClosedError("the engine is closed"))
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _run(self) -> None:
        with torch.inference_mode():
            while self._take_turn():
                pass

    def _take_turn(self) -> bool:
        with self._changed:
            while (job := self._choose()) is None:
                if self._is_closed:
                    return False
                self._changed.wait(IDLE_SECONDS if any(job.is_idle for job in self._jobs) else None)
        self._step_started = job.last_turn = time.perf_counter()
        outcome = _step(job)
        seconds, self._step_started = time.perf_counter() - job.last_turn, None
        if not job.is_idle:
            self._busy_until = time.perf_counter()
        owed = self._owed_to_ingest + (self._earned(seconds) if job.is_question else -seconds)
        self._owed_to_ingest = max(owed, -STARVED_SECONDS)
        if outcome is not None:
            with self._changed:
                self._jobs.remove(job)
            outcome()
        return True

    def _earned(self, seconds: float) -> float:
        """By ingest, for a step of a question."""
        with self._changed:
            held = [job for job in self._jobs if job.is_ageing and (job.last_turn or job.is_ageing())]
        for job in held:
            job.held_seconds += seconds
        is_late = any(job.held_seconds > HELD_SECONDS for job in held)
        return seconds * (LATE_SHARE if is_late else INGEST_SHARE)

    def _choose(self) -> Job | None:
        for job in self._jobs:
            if job.interruption is not None:
                return job
        question, ingest = self._next_question(), self._next_ingest()
        if question is None or ingest is None:
            self._owed_to_ingest = 0.0
            return question or ingest or self._next_idle()
        return ingest if self._owed_to_ingest > (STARVED_SECONDS if question.is_urgent() else 0) else question

    def _next_idle(self) -> Job | None:
        is_quiet = time.perf_counter() - self._busy_until >= IDLE_SECONDS
        return next((job for job in self._jobs if job.is_idle and is_quiet), None)

    def _next_question(self) -> Job | None:
        admitted = [job for job in self._jobs if job.is_question][:MAX_ANSWERS_AT_ONCE]
        ready = [job for job in admitted if job.can_run]
        return min(ready, key=lambda job: 0 if job.is_urgent() else job.last_turn, default=None)

    def _next_ingest(self) -> Job | None:
        first_of_owner: dict[object, Job] = {}
        for job in self._jobs:
            if job.is_ingest:
                first = first_of_owner.setdefault(job.owner, job)
                if job.is_brief and first.is_ageing and not first.last_turn:  # it has fetched no frame yet
                    first_of_owner[job.owner] = job
        ready = [job for job in first_of_owner.values() if job.can_run]
        hurried = {job.owner for job in self._jobs if job.goes_ahead}  # with the jobs that it waits behind
        return max(
            ready,
            key=lambda job: (job.owner in hurried, job.last_turn > 0, not job.last_turn and job.is_overdue),
            default=None,
        )


def _step(job: Job) -> Callable[[], None] | None:
    """Run one step. If the job is over, return the call that tells its owner."""
    failure = job.interruption
    try:
        if failure is None:
            job.parked_until = next(job.steps)
            return None
        job.steps.close()
    except StopIteration as stop:
        result = stop.value
        return lambda: job.future.set_result(result)
    except Exception as error:
        is_full = isinstance(error, torch.OutOfMemoryError | MemoryError) or _says_out_of_memory(error)
        failure = CapacityError(OUT_OF_MEMORY) if is_full else error
    return lambda: job.future.set_exception(failure)


def _says_out_of_memory(error: Exception) -> bool:
    return not isinstance(error, LongwatchError) and bool(ALLOCATION_FAILURE.search(str(error)))
