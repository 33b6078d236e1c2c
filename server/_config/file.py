"""Settles the options of `serve`: a flag or variable first, then the file, then the default."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from longwatch.engine import InputError
from longwatch.engine._base import EngineConfig, names_module
from longwatch.server._alerts import check_destination
from longwatch.server._config.streams import STREAM_KEYS, beside, checked_destinations, read_stream, source_in
from longwatch.server._config.table import checked_table, expect, inner_key, items, prefixed, read_toml
from longwatch.server._options import StreamSettings

ENGINE_FIELDS = {field.name for field in dataclasses.fields(EngineConfig)}


@dataclasses.dataclass(frozen=True)
class Option:
    """One of `serve`'s, as the command line has it."""

    name: str  # of a field of `ServerOptions` or `EngineConfig`
    flag: str
    kind: type  # `list` is of text
    value: Any
    is_given: bool  # by a flag or a variable; otherwise `value` is its default

    @property
    def key(self) -> str:
        return self.flag.removeprefix("--").replace("-", "_")


class Configuration:
    def __init__(self, options: Sequence[Option], path: Path | None) -> None:
        self.values = {option.name: option.value for option in options}
        self._path = path
        self._keys: dict[str, str] = {}  # by flag, for the options whose value is the file's
        if path is not None:
            with prefixed(f"{path}:"):
                self._read(path, {option.key: option for option in options})
        with self.naming_keys():
            self.values["notify"] = checked_destinations("--notify", "notify", self.values["notify"] or [])
            for name, flag in (("mqtt", "--mqtt"), ("webhook_secret", "--webhook-secret")):
                if self.values[name] is not None:
                    with prefixed(flag):
                        check_destination(name, self.values[name])

    @contextlib.contextmanager
    def naming_keys(self) -> Iterator[None]:
        """The server's checks name flags. For a value from the file, this names the key instead."""
        try:
            yield
        except InputError as error:
            message = re.sub(r"--[a-z-]+", lambda flag: self._keys.get(flag[0], flag[0]), str(error))
            if message == str(error):
                raise
            raise InputError(f"{self._path}: {message}") from None

    def _read(self, path: Path, options: Mapping[str, Option]) -> None:
        folder = path.absolute().parent
        kinds = {key: str if each.kind is Path else each.kind for key, each in options.items()}
        elsewhere = dict.fromkeys(STREAM_KEYS, "it belongs to a stream, under [streams.NAME]")
        written = checked_table("", read_toml(path), kinds | {"streams": dict}, elsewhere)
        streams = written.pop("streams", {})
        for key, value in written.items():
            option = options[key]
            value = _checked(option, value, folder)
            if not option.is_given:
                self.values[option.name], self._keys[option.flag] = value, key
        self.values["streams"] = self._read_streams(streams, folder, options)

    def _read_streams(
        self, tables: dict[str, Any], folder: Path, options: Mapping[str, Option]
    ) -> dict[str, StreamSettings]:
        fed = {source.partition("=")[0] for source in self.values["sources"] or ()}
        if (count := len(fed | set(tables))) > (most := self.values["max_streams"]) > 0:
            raise InputError(f"there are {count} streams, but max_streams is {most}")
        streams = {}
        for name, table in tables.items():
            if name in STREAM_KEYS and not isinstance(table, dict):
                raise InputError(f"streams.{name} needs a stream's name: put it under [streams.NAME]")
            streams[name] = read_stream(name, table, folder, options, has_other_source=name in fed)
            if name in fed and "source" in table and not options["source"].is_given:
                raise InputError(f"{inner_key('streams', name)}.source is also set in the list named source")
        return streams


def _checked(option: Option, value: Any, folder: Path) -> Any:
    """The file's value, with its paths made independent of the working directory."""
    if option.kind is list:
        value = [expect(key, each, str) for key, each in items(option.key, value)]
    if option.name == "policy" and names_module(value):
        raise InputError("policy names a module, which is code to run: only --policy or its variable may")
    if option.name in ENGINE_FIELDS:
        EngineConfig(**{option.name: value})  # whose refusals name the key
    if option.kind is Path and not value:
        raise InputError(f"{option.key} is empty")
    if option.kind is Path:
        return beside(folder, value)
    if option.name == "model" and (value.startswith(".") or beside(folder, value).is_dir()):
        return str(beside(folder, value))
    if option.name == "sources":
        parts = (source.partition("=") for source in value)
        return [f"{name}{equals}{address and source_in(folder, address)}" for name, equals, address in parts]
    return value
