"""Work that the worker can pause. Each `yield` is a step boundary, where other work may run."""

from collections.abc import Callable, Generator
from typing import TypeVar

Result = TypeVar("Result")
Condition = Callable[[], bool]

# Yielding a condition parks the work until the condition holds.
Steps = Generator[Condition | None, None, Result]


def in_one_step(function: Callable[[], Result]) -> Steps[Result]:
    yield from ()
    return function()


def finish(steps: Steps[Result]) -> Result:
    """Run work to its end without pausing."""
    while True:
        try:
            condition = next(steps)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        if condition is not None and not condition():
            raise RuntimeError("the work waits for something that only the worker could bring about")
