"""Users' files as records whose faults name the file, the record and the field."""

import ast
import contextlib
import csv
import io
import json
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import webencodings

from longwatch.engine import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_OPTIONS = 26
HEADER_SEARCH_ROWS = 20

PathLike = str | os.PathLike[str]

# Each may have a unit after it.
_THOUSANDS_OR_DECIMALS = re.compile(r"\s*([1-9]\d{0,2})([.,])(\d{3})[A-Za-z\s]*")
_NUMBER = re.compile(r"\s*\d+(?:([.,])\d+)?[A-Za-z\s]*")


def brief(value: object) -> str:
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


@dataclass(frozen=True)
class Record:
    path: Path
    place: str  # such as "record 3" or "line 12"; both count from 1
    fields: Mapping[str, Any]
    unsure_columns: frozenset[str] = frozenset()  # of a table: a point in these may mark thousands

    @classmethod
    def of(cls, path: Path, place: str, value: object) -> "Record":
        if not isinstance(value, dict):
            raise InputError(f"{path}, {place}: expected an object, not {brief(value)}")
        return cls(path, place, value)

    def fault(self, name: str, cause: str) -> InputError:
        return InputError(f"{self.path}, {self.place}, field '{name}': {cause}")

    def expected(self, name: str, what: str) -> InputError:
        return self.fault(name, f"expected {what}, not {brief(self.fields.get(name))}")

    def has(self, name: str) -> bool:
        value = self.fields.get(name)
        return bool(value.strip()) if isinstance(value, str) else value is not None

    def value(self, name: str) -> Any:
        if not self.has(name):
            raise self.fault(name, "is empty" if name in self.fields else "is missing")
        return self.fields[name]

    def text(self, name: str, default: str | None = None) -> str:
        if default is not None and not self.has(name):
            return default
        value = self.value(name)
        if not _is_text(value):
            raise self.expected(name, "text")
        return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()

    def check_separator(self, name: str) -> None:
        """Refuses a number that reads as 1250 in one country and 1.25 in another."""
        value = self.value(name)
        match = _THOUSANDS_OR_DECIMALS.fullmatch(value) if isinstance(value, str) else None
        if match and (match[2] == "," or name in self.unsure_columns):
            whole, _, rest = match.groups()
            readings = f"{whole}{rest} or {whole}.{rest}0"
            raise self.fault(name, f"{value.strip()!r} could be {readings}: write one of those")

    def number(self, name: str) -> float:
        self.check_separator(name)
        value = self.value(name)
        try:
            number = float(value) if _is_text(value) else math.nan
        except (ValueError, OverflowError):
            number = math.nan
        if not 0 <= number < math.inf:
            raise self.expected(name, "a number, 0 or more")
        return number

    def whole(self, name: str, below: float = math.inf) -> int:
        number = self.number(name)
        if number != int(number) or number >= below:
            bounds = f" from 0 to {below - 1}" if below < math.inf else ""
            raise self.expected(name, f"a whole number{bounds}")
        return int(number)

    def one_of(self, name: str, choices: Sequence[str]) -> str:
        if (value := self.text(name)) not in choices:
            raise self.expected(name, f"one of {', '.join(choices)}")
        return value

    def options(self, name: str) -> tuple[str, ...]:
        """A list of texts, which a CSV cell holds as a Python literal."""
        value = self.value(name)
        if isinstance(value, str):
            try:
                value = ast.literal_eval(value.strip())
            except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                value = None
        if not isinstance(value, list) or not 0 < len(value) <= MAX_OPTIONS or not all(map(_is_text, value)):
            raise self.expected(name, f"a list of 1 to {MAX_OPTIONS} texts")
        return tuple(str(option).strip() for option in value)

    def children(self, name: str) -> list["Record"]:
        if not isinstance(items := self.value(name), list):
            raise self.expected(name, "a list")
        return [Record.of(self.path, f"{self.place}, {name} {n}", item) for n, item in enumerate(items, 1)]


def _is_text(value: object) -> bool:
    if isinstance(value, str):  # JSON can spell half a surrogate pair, which can't be stored again
        return value.isascii() or not any("\ud800" <= character <= "\udfff" for character in value)
    return isinstance(value, int | float) and not isinstance(value, bool)


@contextlib.contextmanager
def refusing_to(action: str) -> Iterator[None]:
    """A file that can't be read or written is the user's to mend."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {action}: {error.strerror}") from error


def read_bytes(path: Path) -> bytes:
    with refusing_to(f"read {path}"), path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES // 2**20} MiB: is it the right file?")
    if content.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a Git LFS pointer: fetch the file with 'git lfs pull'")
    return content


def read_text(path: Path) -> str:
    """UTF-8, or as its byte-order mark says. Nothing tells Windows-1252 from GBK, so a guess would garble."""
    with contextlib.suppress(UnicodeError):
        text: str = webencodings.decode(read_bytes(path), "utf-8", errors="strict")[0]
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(
        f"{path} is not a text file, or its encoding is not UTF-8: "
        'save it as UTF-8 (in a spreadsheet, as "CSV UTF-8")'
    )


def parse_json(path: Path, text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{path}, {place}: not valid JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not valid JSON (a number is too long, or nesting too deep)") from None


def read_json(path: Path) -> Any:
    return parse_json(path, read_text(path))


def as_records(path: Path, content: object, label: str = "record") -> list[Record]:
    if not isinstance(content, list):
        raise InputError(f"{path}: expected a list of records, not {brief(content)}")
    return [Record.of(path, f"{label} {number}", item) for number, item in enumerate(content, 1)]


def read_records(path: Path, columns: Sequence[str] = ("question",)) -> list[Record]:
    """A JSON list, JSON Lines, parquet, or a table whose header row has `columns`."""
    if (suffix := path.suffix.lower()) == ".parquet":
        return as_records(path, _parquet_rows(path))
    text = read_text(path)
    start = text.lstrip()[:1]
    if not start:
        raise InputError(f"{path} is empty")
    if suffix in (".csv", ".tsv") or (start not in "[{" and suffix not in (".json", ".jsonl")):
        return _table(path, text, columns)
    if start == "[":
        return as_records(path, parse_json(path, text))
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines[0][1].rstrip().endswith("}"):  # one object over several lines
        return [Record.of(path, "record 1", parse_json(path, text))]
    return [Record.of(path, f"line {number}", parse_json(path, line, number)) for number, line in lines]


def _parquet_rows(path: Path) -> Any:
    import pyarrow
    import pyarrow.parquet

    try:
        return pyarrow.parquet.ParquetFile(pyarrow.BufferReader(read_bytes(path))).read().to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable parquet file: {error}") from None


def column_name(cell: str) -> str:
    return cell.strip().lower()


def _table(path: Path, text: str, columns: Sequence[str]) -> list[Record]:
    delimiter, skipped, names = _find_header(path, text, columns)
    records = list(_rows(path, text, delimiter, skipped, names))
    unsure = frozenset(
        name
        for name in names
        if not _has_decimal_points([record.fields.get(name, "") for record in records], delimiter)
    )
    return [replace(record, unsure_columns=unsure) for record in records]


def _has_decimal_points(cells: Sequence[str], delimiter: str) -> bool:
    """Whether a column shows it, by a number such as 0.5 or by a point in every number between commas."""
    numbers = [match for cell in cells if (match := _NUMBER.fullmatch(cell))]
    separators = {number[1] for number in numbers}
    is_shown = any(number[1] == "." and not _THOUSANDS_OR_DECIMALS.fullmatch(number[0]) for number in numbers)
    return "," not in separators and (is_shown or (delimiter == "," and separators == {"."}))


def _rows(path: Path, text: str, delimiter: str, skipped: int, names: list[str]) -> Iterator[Record]:
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{path}, line {skipped}: there are two columns named '{name}'")
    body = text.split("\n", skipped)[skipped:]
    rows = csv.reader(io.StringIO("".join(body)), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for row in rows:
            if any(cell.strip() for cell in row[len(names) :]):
                raise InputError(
                    f"{path}, line {line}: {len(row)} cells under {len(names)} headers; "
                    f"put quotes around text that holds {delimiter!r}"
                )
            if any(cell.strip() for cell in row) and [column_name(cell) for cell in row] != names:
                yield Record(path, f"line {line}", dict(zip(names, row, strict=False)))
            line = skipped + rows.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV ({error}); check its quotes") from None


def _find_header(path: Path, text: str, columns: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line number and names of the first row that has `columns`. Titles may come before it."""
    fewest_missing = list(columns)
    for number, line in enumerate(text.split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS], 1):
        for delimiter in ",;\t|":
            row = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            names = [column_name(cell) for cell in row]
            missing = [column for column in columns if column not in names]
            if not missing:
                return delimiter, number, names
            fewest_missing = min(fewest_missing, missing, key=len)
    raise InputError(
        f"{path}: no header row has the column '{fewest_missing[0]}' (needed: {', '.join(columns)})"
    )
