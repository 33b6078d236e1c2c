"""A small language for vector kernels. Running a kernel's Python function writes its LLVM code.

So Python's own loops are unrolled, and `Code.range` and `Code.when` are the loops and branches that remain.
A vector may have any length: LLVM spreads it over as many registers as it takes.
"""

import itertools
import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

SUFFIXES = {"half": "f16", "float": "f32"}  # in the names of LLVM's intrinsics
EXP2_LIMIT = 64.0  # far enough to vanish in any sum, and near enough to make no slow subnormal numbers
EXP2_POLYNOMIAL = (1.3276e-3, 9.6755e-3, 5.550713e-2, 0.24022120, 0.69314697, 1.0)  # within 1/2 of 0


@dataclass(frozen=True)
class Value:
    """A number or a vector. In arithmetic, a number stands for a vector of its copies."""

    code: "Code"
    name: str
    kind: str  # LLVM's type of one element
    lanes: int = 0  # 0 for a number

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def type(self) -> str:
        return f"<{self.lanes} x {self.kind}>" if self.lanes else self.kind

    @property
    def suffix(self) -> str:
        return f"v{self.lanes}" * bool(self.lanes) + SUFFIXES.get(self.kind, self.kind)

    def __add__(self, other: "Operand") -> "Value":
        return self._with(other, "add", "fadd")

    def __sub__(self, other: "Operand") -> "Value":
        return self._with(other, "sub", "fsub")

    def __mul__(self, other: "Operand") -> "Value":
        return self._with(other, "mul", "fmul")

    def __truediv__(self, other: "Operand") -> "Value":
        """Integers round towards zero."""
        return self._with(other, "sdiv", "fdiv")

    def __mod__(self, other: "Operand") -> "Value":
        return self._with(other, "srem", "frem")

    def __lt__(self, other: "Operand") -> "Value":
        return replace(self._with(other, "icmp slt", "fcmp olt"), kind="i1")

    def __gt__(self, other: "Operand") -> "Value":
        return replace(self._with(other, "icmp sgt", "fcmp ogt"), kind="i1")

    def times_plus(self, factor: "Operand", addend: "Operand") -> "Value":
        return self._intrinsic("fma", self._like(factor), self._like(addend))

    def max(self, other: "Operand") -> "Value":
        return (self > other).choose(self, other)

    def min(self, other: "Operand") -> "Value":
        return (self < other).choose(self, other)

    def choose(self, if_true: "Value", if_false: "Operand") -> "Value":
        return replace(if_true, name=self.code.emit(f"select {self}, {if_true}, {if_true._like(if_false)}"))

    def abs(self) -> "Value":
        return self._intrinsic("fabs")

    def sqrt(self) -> "Value":
        return self._intrinsic("sqrt")

    def round(self) -> "Value":
        return self._intrinsic("roundeven")

    def exp2(self) -> "Value":
        bounded = self.max(-EXP2_LIMIT).min(EXP2_LIMIT)
        whole = bounded.round()
        fraction, power = bounded - whole, self._like(EXP2_POLYNOMIAL[0])
        for coefficient in EXP2_POLYNOMIAL[1:]:
            power = power.times_plus(fraction, coefficient)
        return (power.bits("i32") + whole.to("i32") * 2**23).bits("float")

    def sigmoid(self) -> "Value":
        return self._like(1) / ((self * -math.log2(math.e)).exp2() + 1)

    def sum(self) -> "Value":
        start = [self.code.constant(0.0)] if self.kind == "float" else []
        name = f"vector.reduce.{'fadd' if start else 'add'}.{self.suffix}"
        return self.code.call(name, self.kind, 0, *start, self, flags="reassoc" if start else "")

    def largest(self) -> "Value":
        return self.code.call(f"vector.reduce.fmax.{self.suffix}", self.kind, 0, self, flags="nnan")

    def to(self, kind: str) -> "Value":
        conversions = {
            ("half", "float"): "fpext", ("float", "half"): "fptrunc", ("double", "float"): "fptrunc",
            ("float", "i32"): "fptosi", ("i32", "float"): "sitofp", ("i64", "float"): "sitofp",
            ("i64", "i32"): "trunc", ("i32", "i8"): "trunc", ("i32", "i64"): "sext",
        }  # fmt: skip
        return self._converted(conversions[self.kind, kind], replace(self, kind=kind))

    def bits(self, kind: str, lanes: int | None = None) -> "Value":
        """The same bits as another type."""
        return self._converted("bitcast", replace(self, kind=kind, lanes=lanes or self.lanes))

    def copies(self, lanes: int) -> "Value":
        first = self.code.emit(f"insertelement <1 x {self.kind}> poison, {self}, i32 0")
        return replace(self, name=first, lanes=1).pick([0] * lanes)

    def lane(self, index: int) -> "Value":
        return Value(self.code, self.code.emit(f"extractelement {self}, i32 {index}"), self.kind)

    def pick(self, lanes: Iterable[int], following: "Value | None" = None) -> "Value":
        """These lanes, counted through this vector and on into `following`, or zeros."""
        order = self.code.vector(list(lanes))
        name = self.code.emit(
            f"shufflevector {self}, {following or self.code.zeros(self.lanes, self.kind)}, {order}"
        )
        return replace(self, name=name, lanes=order.lanes)

    def _like(self, other: "Operand") -> "Value":
        if not isinstance(other, Value):
            other = self.code.constant(other, self.kind)
        return other.copies(self.lanes) if self.lanes and not other.lanes else other

    def _with(self, other: "Operand", for_integers: str, for_floats: str) -> "Value":
        operation = for_floats if self.kind == "float" else for_integers
        return replace(self, name=self.code.emit(f"{operation} {self}, {self._like(other).name}"))

    def _intrinsic(self, name: str, *others: "Value") -> "Value":
        return self.code.call(f"{name}.{self.suffix}", self.kind, self.lanes, self, *others)

    def _converted(self, operation: str, target: "Value") -> "Value":
        return replace(target, name=self.code.emit(f"{operation} {self} to {target.type}"))


Operand = Value | float


@dataclass(frozen=True)
class Pointer:
    code: "Code"
    name: str
    kind: str

    def __str__(self) -> str:
        return f"ptr {self.name}"

    def __add__(self, elements: Value | int) -> "Pointer":
        offset = elements if isinstance(elements, Value) else f"i64 {elements}"
        return replace(self, name=self.code.emit(f"getelementptr {self.kind}, {self}, {offset}"))

    @property
    def is_given(self) -> Value:
        return Value(self.code, self.code.emit(f"icmp ne {self}, null"), "i1")

    def load(self, lanes: int = 0, count: Value | None = None) -> Value:
        """With a `count`, only so many elements are read, and the other lanes are zero."""
        blank = Value(self.code, "zeroinitializer", self.kind, lanes)
        if count is None:
            return replace(blank, name=self.code.emit(f"load {blank.type}, {self}, align 1"))
        operands = self, self.code.constant(1, "i32"), self.code.first(count, lanes), blank
        return self.code.call(f"masked.load.{blank.suffix}.p0", self.kind, lanes, *operands)

    def store(self, value: Value, count: Value | None = None) -> None:
        if count is None:
            self.code.lines.append(f"store {value}, {self}, align 1")
        else:
            operands = value, self, self.code.constant(1, "i32"), self.code.first(count, value.lanes)
            self.code.call(f"masked.store.{value.suffix}.p0", "void", 0, *operands)

    def prefetch(self) -> None:
        """Ask for its cache line. The address need not be valid."""
        read, all_levels, data = (self.code.constant(each, "i32") for each in (0, 3, 1))
        self.code.call("prefetch.p0", "void", 0, self, read, all_levels, data)


class Variable:
    """A value that loops and branches change."""

    def __init__(self, initial: Value) -> None:
        self._place, self._lanes = initial.code.scratch(initial.kind, initial.lanes or 1), initial.lanes
        self.value = initial

    @property
    def value(self) -> Value:
        return self._place.load(self._lanes)

    @value.setter
    def value(self, value: Value) -> None:
        self._place.store(value)


class Fields:
    """Reads a record of 8-byte fields, in order."""

    def __init__(self, start: Pointer) -> None:
        self.rest = start
        self.format = ""  # of `struct`, for the fields read so far

    def integer(self) -> Value:
        return self._next("i64", "q")

    def number(self) -> Value:
        return self._next("double", "d").to("float")

    def pointer(self, kind: str) -> Pointer:
        return Pointer(self.rest.code, self._next("ptr", "Q").name, kind)

    def _next(self, kind: str, letter: str) -> Value:
        field, self.rest = replace(self.rest, kind=kind), self.rest + 1
        self.format += letter
        return field.load()


class Code:
    """One function, which does the tasks from `begin` up to `end` with a record of arguments."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._allocations: list[str] = []
        self._declarations: dict[str, None] = {}
        self._numbers = itertools.count()
        self.arguments = Fields(Pointer(self, "%arguments", "i64"))

    def __str__(self) -> str:
        head = "define void @kernel(i64 %begin, i64 %end, ptr %arguments) nounwind {"
        return "\n".join([*self._declarations, head, *self._allocations, *self.lines, "ret void", "}"])

    def emit(self, instruction: str) -> str:
        self.lines.append(f"{(name := self._name())} = {instruction}")
        return name

    def call(
        self, intrinsic: str, kind: str, lanes: int, *operands: Value | Pointer, flags: str = ""
    ) -> Value:
        result = Value(self, "", kind, lanes)
        types = ", ".join(each.type if isinstance(each, Value) else "ptr" for each in operands)
        self._declarations[f"declare {result.type} @llvm.{intrinsic}({types})"] = None
        call = f"call {flags} {result.type} @llvm.{intrinsic}({', '.join(map(str, operands))})"
        if kind != "void":
            return replace(result, name=self.emit(call))
        self.lines.append(call)
        return result

    def constant(self, number: float, kind: str = "float") -> Value:
        if kind != "float":
            return Value(self, str(number), kind)
        rounded = struct.unpack("f", struct.pack("f", number))  # LLVM spells a float as the double it equals
        return Value(self, f"0x{struct.pack('>d', *rounded).hex()}", kind)

    def zeros(self, lanes: int, kind: str = "float") -> Value:
        return Value(self, "zeroinitializer", kind, lanes)

    def vector(self, numbers: Sequence[float], kind: str = "i32") -> Value:
        elements = ", ".join(str(self.constant(number, kind)) for number in numbers)
        return Value(self, f"<{elements}>", kind, len(numbers))

    def first(self, count: Value, lanes: int) -> Value:
        """True in the first `count` lanes."""
        return self.vector(list(range(lanes))) < count.to("i32")

    def scratch(self, kind: str, count: Value | int) -> Pointer:
        """On the thread's stack. One whose size is a `Value` must be made outside all loops."""
        if isinstance(count, Value):
            return Pointer(self, self.emit(f"alloca {kind}, {count}, align 64"), kind)
        self._allocations.append(f"{(name := self._name())} = alloca [{count} x {kind}], align 64")
        return Pointer(self, name, kind)

    def tasks(self) -> Iterator[Value]:
        return self.range(Value(self, "%begin", "i64"), Value(self, "%end", "i64"))

    def range(self, start: Value | int, stop: Value | int, step: int = 1) -> Iterator[Value]:
        """Yields once: what is written meanwhile is the loop's body."""
        counter = Variable(start if isinstance(start, Value) else self.constant(start, "i64"))
        self._continue_at(top := self._name())
        with self.when((index := counter.value) < stop, then=top):
            yield index
            counter.value = index + step

    @contextmanager
    def when(self, condition: Value, then: str | None = None) -> Iterator[None]:
        body, after = self._name(), self._name()
        self.lines += [f"br {condition}, label {body}, label {after}", f"{body[1:]}:"]
        yield
        self.lines += [f"br label {then or after}", f"{after[1:]}:"]

    def _continue_at(self, label: str) -> None:
        self.lines += [f"br label {label}", f"{label[1:]}:"]

    def _name(self) -> str:
        return f"%v{next(self._numbers)}"
