"""`longwatch status`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from longwatch.cli._options import Json, Token
from longwatch.cli._terminal import plain
from longwatch.engine import InputError

MEGABYTE = 1024 * 1024

Report = dict[str, Any]


def status(
    url: Annotated[str, typer.Argument(help="The server's address.")] = "http://127.0.0.1:7860",
    token: Token = None,
    as_json: Json = False,
) -> None:
    """Show a running server's streams, their watches and any deliveries that fail."""
    import asyncio

    try:
        report = asyncio.run(_fetch(url, token))
        lines = [line for stream in report["data"] for line in _describe(stream)] or ["No streams."]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError):
        raise InputError("what answers at that URL is not a Longwatch server") from None
    if report["problem"]:
        lines.insert(0, f"Not ready: {plain(report['problem'])}")
    print(json.dumps(report, indent=2) if as_json else "\n".join(lines))


async def _fetch(url: str, token: str | None) -> Report:
    """The list of streams, each with its watches, and why the server isn't ready."""
    from longwatch.replay._http import check_url, get_bounded, open_client, raise_for_refusal

    address = check_url(url)
    async with open_client(address, token) as client:
        client.base_url = address.copy_with(query=None, fragment=None)  # as copied from the page
        with raise_for_refusal(address):
            report: Report = (await get_bounded(client, "v1/streams")).raise_for_status().json()
            for stream in report["data"]:
                watches = await get_bounded(client, f"v1/streams/{stream['name']}/watches")
                # It may be gone by now, or still on disk while the model loads.
                stream["watches"] = watches.json()["data"] if watches.is_success else None
            ready = await get_bounded(client, "readyz")
    return report | {"problem": None if ready.is_success else ready.json()["error"]["message"]}


def _describe(stream: Report) -> Iterator[str]:
    journal, lag = stream["journal"], stream["lag_seconds"]
    facts = [
        f"{stream['state']} ({stream['source']})" if stream["source"] else stream["state"],
        f"{stream['frames_per_second']:.1f} fps",
        "lag unknown" if lag is None else f"lag {lag:.2f} s",
        f"memory {stream['memory_tokens']:,} tokens",
        f"journal {journal['num_bytes'] / MEGABYTE:.1f} MB" if journal["is_on"] else "no journal",
    ]
    yield plain(f"{stream['name']}: {', '.join(facts)}")
    details = [f"problem: {stream['problem']}"] if stream["problem"] else []
    if num_unchecked := stream.get("frames_unchecked"):
        details.append(f"frames that a watch had no time for: {num_unchecked:,}")
    details += map(_describe_watch, stream["watches"] or ())
    details += [
        f"failing: {each['name']}: {each['problem']} ({each['pending']} waiting, {each['dropped']} dropped)"
        for each in stream.get("deliveries", ())
        if each["problem"]
    ]
    yield from (f"  {plain(line)}" for line in details)


def _describe_watch(watch: Report) -> str:
    count = f"{watch['alerts']} alert{'' if watch['alerts'] == 1 else 's'}"
    zone = f", zone {watch['zone']}" if watch.get("zone") else ""
    return (
        f"watch {watch['id']} ({'on' if watch.get('is_on') else 'off'}, {count}{zone}): {watch['condition']}"
    )
