"""The file's `[streams.NAME]` tables."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from longwatch.engine import InputError, Watch
from longwatch.engine._base import MAX_WATCHES, EngineConfig, checked_watch
from longwatch.server._alerts import check_destination
from longwatch.server._base import check_stream_name
from longwatch.server._config.table import checked_table, expect, inner_key, items, prefixed
from longwatch.server._options import StreamSettings
from longwatch.server._sources import parse_sources

MAX_DESTINATIONS = 16  # in one list
STREAM_KEYS = {"source": str, "fps": float, "watches": list, "webhooks": list}
WATCH_KEYS = {"condition": str, "zone": list, "threshold": float, "debounce": int, "cooldown": float}


def read_stream(
    name: str, table: Any, folder: Path, top_keys: Collection[str], has_other_source: bool
) -> StreamSettings:
    key = inner_key("streams", name)
    with prefixed(f"{key}:"):
        check_stream_name(name)
    elsewhere = dict.fromkeys(top_keys, "it is for the whole server, so move it above the first [table]")
    elsewhere |= dict.fromkeys(WATCH_KEYS, 'it belongs to a watch, as in watches = [{ condition = "…", … }]')
    settings = checked_table(key, table, STREAM_KEYS, elsewhere)
    with prefixed(f"{key}.fps:"):
        EngineConfig(fps=settings.get("fps"))
    has_source = "source" in settings and not has_other_source
    return StreamSettings(
        _source(f"{key}.source", name, settings["source"], folder) if has_source else None,
        settings.get("fps"),
        _watches(f"{key}.watches", settings.get("watches", [])),
        checked_destinations(f"{key}.webhooks", "webhook", settings.get("webhooks", [])),
    )


def beside(folder: Path, path: str) -> Path:
    return folder / os.path.expanduser(path)  # noqa: PTH111, as Path's raises for an unknown user


def source_in(folder: Path, address: str) -> str:
    is_file = "://" not in address and not address.startswith("camera:")
    return str(beside(folder, address)) if is_file else address


def _source(key: str, name: str, written: str, folder: Path) -> str:
    if not written.strip():
        raise InputError(f"{key} is empty: leave it out if clients send the video")
    address = source_in(folder, written)
    try:
        parse_sources((f"{name}={address}",))
    except InputError as error:
        may_be_secret = re.search("[:?]", written)  # such as a URL with a slash missing
        raise InputError(f"{key}: {str(error).replace(address, 'it') if may_be_secret else error}") from None
    return address


def _watches(key: str, values: list[Any]) -> tuple[Watch, ...]:
    if len(values) > MAX_WATCHES:
        raise InputError(f"{key} has {len(values)} watches, but a stream can have {MAX_WATCHES}")
    watches: list[Watch] = []
    for inner, value in items(key, values):
        if not isinstance(value, str | dict):
            raise InputError(f'{inner} must be text in quotes, or a table such as {{ condition = "a dog" }}')
        settings = checked_table(inner, {"condition": value} if isinstance(value, str) else value, WATCH_KEYS)
        if "condition" not in settings:
            raise InputError(f"{inner}.condition is missing")
        with prefixed(f"{inner}:"):
            watch = checked_watch(**settings)
        if watch in watches:
            raise InputError(f"{inner} repeats an earlier watch, so each alert would come twice")
        watches.append(watch)
    return tuple(watches)


def checked_destinations(key: str, kind: str, urls: list[Any]) -> tuple[str, ...]:
    if len(urls) > MAX_DESTINATIONS:
        raise InputError(f"{key} has {len(urls)} URLs, but the limit is {MAX_DESTINATIONS}")
    for inner, url in items(key, urls):
        expect(inner, url, str)
        with prefixed(inner):
            check_destination(kind, url)
    return tuple(urls)
