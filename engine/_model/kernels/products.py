"""Linear layers in 8-bit integers."""

import math

import torch
from torch import Tensor

from longwatch.engine._model.kernels.compiling import CACHE_LINE, Processor, checked, compiled
from longwatch.engine._model.kernels.language import Code, Pointer, Value, Variable
from longwatch.engine._model.kernels.pages import Pages
from longwatch.engine._model.kernels.rounding import MIXED, WORD, Preparation, round_inputs, round_weights

AHEAD_WORDS = 1024  # weights are asked for this far ahead of their use


class Product:
    def __init__(
        self,
        pages: Pages,
        weight: Tensor,
        bias: Tensor | None,
        preparation: Preparation,
        norm: Tensor | None = None,
    ) -> None:
        """`weight` is (outputs, inputs). `norm` is (2, inputs): the norm's weight and bias."""
        self._round, self._multiply = compiled(round_inputs, preparation), compiled(_multiply)
        target, weight = self._multiply.target, weight.float().contiguous()
        self._outputs, self._width = weight.shape
        self._input_width = self._width * (1 + preparation.is_gated)
        self._words = math.ceil(self._width / MIXED) * MIXED // WORD  # in a row
        self._panels = math.ceil(self._outputs / target.tile_lanes)
        self._norm = weight.new_zeros(2, self._width) if norm is None else norm.float().contiguous()
        checked(self._norm, torch.float32, 2, self._width)
        self._levels = pages.zeros((self._panels, self._words, target.tile_lanes), torch.int32)
        self._columns = weight.new_zeros(3, self._panels * target.tile_lanes)  # zero point, step and bias
        if bias is not None:
            self._columns[2, : self._outputs] = bias
        compiled(round_weights)(
            self._outputs, checked(weight, torch.float32, *weight.shape), self._width,
            self._levels.data_ptr(), self._columns[0].data_ptr(), self._columns[1].data_ptr(),
        )  # fmt: skip

    def __call__(self, inputs: Tensor, residual: Tensor | None = None) -> Tensor:
        """(n, inputs) to (n, outputs), plus `residual`."""
        rows, inputs = inputs.shape[0], inputs.contiguous()
        residual = None if residual is None else residual.contiguous()
        source = checked(inputs, torch.float32, rows, self._input_width)
        addend = 0 if residual is None else checked(residual, torch.float32, rows, self._outputs)
        rounded, outputs = inputs.new_empty(rows, self._words + 1), inputs.new_empty(rows, self._outputs)
        self._round(rows, source, self._width, self._norm.data_ptr(), rounded.data_ptr())
        self._multiply(
            self._panels, rounded.data_ptr(), rows, self._words, self._levels.data_ptr(),
            self._columns.data_ptr(), self._panels, addend, outputs.data_ptr(), self._outputs,
        )  # fmt: skip
        return outputs


def _multiply(code: Code, target: Processor) -> None:
    """A task is a panel of outputs. Its weights stay in the cache while all rows pass, a few at a time."""
    given, lanes, panel = code.arguments, target.lanes, target.tile_lanes
    rounded, rows, words = given.pointer("i32"), given.integer(), given.integer()
    levels, columns, padded = given.pointer("i32"), given.pointer("float"), given.integer() * panel
    residual, outputs, width = given.pointer("float"), given.pointer("float"), given.integer()

    def tile(task: Value, first_row: Value, height: int) -> None:
        starts = [task * panel + offset for offset in range(0, panel, lanes)]
        inputs = [rounded + (first_row + row) * (words + 1) for row in range(height)]
        sums = [[Variable((columns + at).load(lanes).bits("i32")) for at in starts] for _ in inputs]
        for word in code.range(0, words):
            _add_word(target, sums, [row + word for row in inputs], levels + (task * words + word) * panel)
        for row, row_sums in enumerate(sums):
            step, offset = (inputs[row] + words).load().bits("float"), (first_row + row) * width
            for total, at in zip(row_sums, starts, strict=True):
                steps, bias = ((columns + padded * part + at).load(lanes) for part in (1, 2))
                result = Variable((total.value.to("float") * steps).times_plus(step, bias))
                with code.when(residual.is_given):
                    result.value += (residual + offset + at).load(lanes, width - at)
                (outputs + offset + at).store(result.value, width - at)

    for task in code.tasks():
        done = code.constant(0, "i64")
        # With 16 registers and no VNNI, six rows of sums leave too few to work in.
        for height in (6, 4, 2, 1) if target.has_vnni or lanes == 16 else (4, 2, 1):
            stop = rows - (rows - done) % height
            for first_row in code.range(done, stop, height):
                tile(task, first_row, height)
            done = stop


def _add_word(target: Processor, sums: list[list[Variable]], inputs: list[Pointer], weights: Pointer) -> None:
    """One word of each row, times that word of all the panel's outputs."""
    for line in range(0, target.tile_lanes, CACHE_LINE // WORD):
        (weights + (AHEAD_WORDS + line)).prefetch()
    loaded = [(weights + offset).load(target.lanes) for offset in range(0, target.tile_lanes, target.lanes)]
    for source, row_sums in zip(inputs, sums, strict=True):
        copies = source.load().copies(target.lanes)
        for total, weight in zip(row_sums, loaded, strict=True):
            total.value = _add_products(target, total.value, copies, weight)


def _add_products(target: Processor, total: Value, inputs: Value, weights: Value) -> Value:
    """To each lane, the products of its word's four unsigned inputs and signed weights."""
    code, lanes = total.code, target.lanes
    if target.has_vnni:
        return code.call(f"x86.avx512.vpdpbusd.{32 * lanes}", "i32", lanes, total, inputs, weights)
    if lanes == 16:
        bytes_to_pairs, pairs_to_words = "x86.avx512.pmaddubs.w.512", "x86.avx512.pmaddw.d.512"
    else:
        bytes_to_pairs, pairs_to_words = "x86.avx2.pmadd.ub.sw", "x86.avx2.pmadd.wd"
    operands = (each.bits("i8", WORD * lanes) for each in (inputs, weights))
    pairs, ones = code.call(bytes_to_pairs, "i16", 2 * lanes, *operands), code.vector([1] * 2 * lanes, "i16")
    return total + code.call(pairs_to_words, "i32", lanes, pairs, ones)
