"""Weights and inputs as 8-bit levels.

Weights are rounded per output and inputs per token, so a token's result doesn't depend on its batch.
A few channels of a transformer are far larger than the rest and would use up all eight bits, so inputs and
weights are both mixed by a Hadamard matrix first, which leaves their product as it was.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from longwatch.engine._model.kernels.compiling import Processor
from longwatch.engine._model.kernels.language import Code, Pointer, Value, Variable

MIXED = 64  # channels that are mixed together; rows are padded to a multiple
WORD = 4  # levels in a 32-bit word, which one lane multiplies and sums
LEVELS = 127  # on each side of zero
INPUT_ZERO = 128  # inputs are unsigned
TINY = 1e-20  # a step for rows of zeros


class Preparation(NamedTuple):
    """What is done to a layer's inputs as they are rounded."""

    kind: Literal["nothing", "rms_norm", "layer_norm", "silu", "gelu"] = "nothing"
    epsilon: float = 0.0
    is_gated: bool = False  # the inputs are twice as wide, and their second half multiplies the first


def round_weights(code: Code, target: Processor) -> None:
    """A task is an output. Levels are laid out as they are read: (panels, words, a panel's outputs)."""
    given, panel = code.arguments, target.tile_lanes
    weights, width, levels = given.pointer("float"), given.integer(), given.pointer("i32")
    zero_points, steps = given.pointer("i32"), given.pointer("float")
    padded = (width + (MIXED - 1)) / MIXED * MIXED
    mixed = code.scratch("float", padded)
    for output in code.tasks():
        peak = Variable(code.zeros(MIXED))
        for at in code.range(0, width, MIXED):
            (mixed + at).store(run := _mix((weights + output * width + at).load(MIXED, width - at)))
            # Without VNNI, the products of two neighbouring inputs are summed in 16 bits. So their weights
            # must fit in eight bits together, too.
            pairs = run + run.pick(lane ^ 1 for lane in range(MIXED))
            peak.value = peak.value.max(run.abs()).max(pairs.abs())
        step, total = (peak.value.largest() + TINY) / LEVELS, Variable(code.zeros(MIXED, "i32"))
        column = levels + output / panel * (padded / WORD) * panel + output % panel
        for at in code.range(0, width, MIXED):
            run = ((mixed + at).load(MIXED) / step).round().to("i32")
            total.value += run
            words, first = run.to("i8").bits("i32", MIXED // WORD), column + at / WORD * panel
            for index in range(words.lanes):
                (first + index * panel).store(words.lane(index))
        (zero_points + output).store(total.value.sum() * -INPUT_ZERO)
        (steps + output).store(step / MIXED)  # mixing made both sides larger by the root of this


def round_inputs(code: Code, _: Processor, preparation: Preparation) -> None:
    """A task is a row. It becomes its levels, and then one word that holds their step."""
    given = code.arguments
    inputs, width, norm = given.pointer("float"), given.integer(), given.pointer("float")
    rounded, padded = given.pointer("float"), (width + (MIXED - 1)) / MIXED * MIXED
    mixed = code.scratch("float", padded)
    for row in code.tasks():
        source = inputs + row * width * (1 + preparation.is_gated)
        prepared, peak = _prepare(code, preparation, source, width, norm), Variable(code.zeros(MIXED))
        for at in code.range(0, width, MIXED):
            (mixed + at).store(run := _mix(prepared(at)))
            peak.value = peak.value.max(run.abs())
        step, words = (peak.value.largest() / LEVELS).max(TINY), rounded + row * (padded / WORD + 1)
        inverse = code.constant(1) / step
        for at in code.range(0, width, MIXED):
            run = ((mixed + at).load(MIXED) * inverse).round().to("i32") + INPUT_ZERO
            (words + at / WORD).store(run.to("i8"))
        (words + padded / WORD).store(step)


def _prepare(
    code: Code, preparation: Preparation, row: Pointer, width: Value, norm: Pointer
) -> Callable[[Value], Value]:
    """Gives the prepared channels from an offset on, with zeros past the row's end."""

    def run(start: Pointer, at: Value) -> Value:
        return (start + at).load(MIXED, width - at)

    def mean(term: Callable[[Value], Value]) -> Value:
        total = Variable(code.zeros(MIXED))
        for at in code.range(0, width, MIXED):
            total.value += code.first(width - at, MIXED).choose(term(run(row, at)), 0)
        return total.value.sum() / width.to("float")

    def activated(at: Value) -> Value:
        x = run(row, at)
        if preparation.kind == "silu":
            x *= x.sigmoid()
        elif preparation.kind == "gelu":
            x *= ((x * x).times_plus(0.044715, 1) * x * math.sqrt(8 / math.pi)).sigmoid()
        return x * run(row + width, at) if preparation.is_gated else x

    if not preparation.kind.endswith("norm"):
        return activated
    centre = mean(lambda x: x) if preparation.kind == "layer_norm" else code.constant(0)
    gain = code.constant(1) / (mean(lambda x: (x - centre) * (x - centre)) + preparation.epsilon).sqrt()
    return lambda at: ((run(row, at) - centre) * gain).times_plus(run(norm, at), run(norm + width, at))


def _mix(run: Value) -> Value:
    """The fast Walsh-Hadamard transform."""
    for stride in (1 << bit for bit in range(MIXED.bit_length() - 1)):
        signs = run.code.vector([-1 if lane & stride else 1 for lane in range(MIXED)], "float")
        run = run.times_plus(signs, run.pick(lane ^ stride for lane in range(MIXED)))
    return run
