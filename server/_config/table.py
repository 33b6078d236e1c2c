"""TOML read strictly. Every refusal names its key, and none repeats a value, which may be a secret."""

import contextlib
import difflib
import json
import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from longwatch.engine import InputError

MAX_CHARACTERS = 256 * 1024
KINDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list in [ ]",
    dict: "a table",
}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"it can't be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("its encoding is not UTF-8, which TOML requires: save it as UTF-8") from None
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is over the limit of {MAX_CHARACTERS:,} characters")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("end of document", f"the end of line {len(text.splitlines())}")
        raise InputError(f"it is not valid TOML (in UTF-8): {cause}{_culprit(text, cause)}") from None


def _culprit(text: str, cause: str) -> str:
    """Pasted text brings curly quotes and no-break spaces, which look right."""
    if place := re.search(r"line (\d+), column (\d+)", cause):
        character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not character.isascii():
            return f", where there is a {unicodedata.name(character, 'control character').lower()}"
    return ""


def expect(key: str, value: Any, kind: type) -> Any:
    if kind is float and type(value) is int and abs(value) < 2**63:
        return float(value)
    if type(value) is not kind:
        found = "a number with a point" if type(value) is float else KINDS.get(type(value), "a date or time")
        raise InputError(f"{key} must be {KINDS[kind]}, not {found}")
    if isinstance(value, str) and "\0" in value:
        raise InputError(f"{key} has a NUL character in it")
    return value


def items(key: str, values: list[Any]) -> list[tuple[str, Any]]:
    """Each with its own key. They count from 1, as people do."""
    return [(f"{key}[{number}]", value) for number, value in enumerate(values, 1)]


def inner_key(outer: str, name: str) -> str:
    """As TOML spells it."""
    name = name if re.fullmatch(r"[A-Za-z0-9_-]{1,80}", name) else json.dumps(name[:80])
    return f"{outer}.{name}" if outer else name


def checked_table(
    key: str, table: Any, kinds: Mapping[str, type], elsewhere: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """`elsewhere` says where some keys that this table lacks do belong."""
    checked = {}
    for spelling, value in expect(key, table, dict).items():
        name, inner = spelling.replace("-", "_"), inner_key(key, spelling)  # people copy from --help
        if name not in kinds:
            raise InputError(f"unknown key {inner}: {(elsewhere or {}).get(name) or _nearest(name, kinds)}")
        if name in checked:
            raise InputError(f"{inner} is set twice, with dashes and with underscores")
        checked[name] = expect(inner, value, kinds[name])
    return checked


def _nearest(name: str, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"the keys here are {', '.join(known)}"


@contextlib.contextmanager
def prefixed(prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix} {error}") from None
