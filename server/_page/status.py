"""All that an open page asks for each second."""

import dataclasses
import secrets
import time

import psutil
from fastapi import APIRouter

from longwatch.server._base import limits
from longwatch.server._options import ServerOptions
from longwatch.server._sources import UploadReader
from longwatch.server._streams import Hub, Phase, ServedStream


def status_routes(hub: Hub, options: ServerOptions) -> APIRouter:
    router = APIRouter(prefix="/page")
    fixed = {
        "run": secrets.token_hex(8),  # by which the page knows of a restart
        "has_token": options.token is not None,
        "keeps_state": options.state_dir is not None,
        "max_upload_bytes": limits.MAX_UPLOAD_BYTES,
        "ice_servers": [
            {"urls": server.urls, "username": server.username or "", "credential": server.credential or ""}
            for server in options.reachability.ice_servers
        ],
    }

    @router.get("/status")
    async def status(stream: str = "") -> dict[str, object]:
        hub.check_running()  # its streams are gone by then, which is not the same as lost
        gpus = (await hub.readings()).engine.gpus
        found = hub.streams.get(stream)
        shown = found and await _of_stream(hub, found)
        saved = dict.fromkeys(sorted(hub.saved_names), "saved")
        return fixed | {
            "model": hub.model and dataclasses.asdict(hub.model),
            "streams": saved | {name: _state(each) for name, each in hub.streams.items()},
            "stream": shown,
            "is_reserved": stream in hub.reserved_names,
            "is_declared": hub.is_declared(stream),
            "gpu_bytes": sum(gpu.allocated_bytes for gpu in gpus) if gpus else None,
            "process_bytes": psutil.Process().memory_info().rss,
        }

    return router


def _state(stream: ServedStream) -> str:
    if stream.phase is Phase.SAVED and not stream.inbox.source:
        return "saved"
    if stream.file:
        return "reading" if stream.inbox.source else "file"
    return stream.inbox.state


async def _of_stream(hub: Hub, stream: ServedStream) -> dict[str, object]:
    watches = [
        dataclasses.asdict(each) | {"is_declared": each.id in stream.declared_ids}
        for each in await stream.watches()
    ]
    answer, alerts, source = stream.last_answer, hub.alerts.log.of(stream.name), stream.inbox.source
    return stream.status() | {
        "is_on_disk_alone": stream.phase is Phase.SAVED,
        "has_video": stream.has_video,
        "now": stream.clock.at(time.monotonic()),
        "memory_key": stream.memory.key,
        "ttft": answer and answer.ttft,
        "tpot": answer and answer.tpot,
        "cited": [each.moment_id for each in answer.evidence] if answer else [],
        "watches": watches,
        "newest_alert": alerts[-1].id if alerts else None,
        "chat_version": stream.chat.version,
        "chat_problem": stream.chat.problem,
        "seconds_left": source.seconds_left if isinstance(source, UploadReader) else None,
    }
