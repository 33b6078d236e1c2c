"""A file gets a stream of its own, so that its times are the file's and no live memory is mixed in."""

from pathlib import Path

from longwatch.engine import Watch
from longwatch.server._base import RefusalError
from longwatch.server._sources import UploadReader
from longwatch.server._streams.clock import VideoFile
from longwatch.server._streams.hub import Hub
from longwatch.server._streams.stream import Phase, ServedStream


async def check_can_take_file(hub: Hub, name: str) -> None:
    hub.check_has_place(name)
    hub.require_model()
    if name in hub.streams or hub.is_saved(name):
        stream = await hub.use(name)
        if hub.is_declared(name) or (not stream.file and (stream.has_video or stream.inbox.source)):
            raise _taken(name)


async def read_file(hub: Hub, name: str, path: Path, file: VideoFile, watches_of: str) -> ServedStream:
    """Replaces an earlier file. The watches of `watches_of` see it from its first frame."""
    watches: list[Watch] = []
    if watches_of in hub.streams or hub.is_saved(watches_of):
        watches = await hub.watches(watches_of)
    await check_can_take_file(hub, name)  # again, since the upload took time
    if name in hub.streams or hub.has_only_leftovers(name):
        await hub.delete(name)  # `forget` would leave its time where it was
    stream = hub.open_for_client(name)
    if stream.phase is not Phase.NEW or stream.has_video or stream.inbox.source:
        raise _taken(name)  # while the old one closed
    stream.file = file
    for each in watches:
        settings = {key: getattr(each, key) for key in ("threshold", "debounce", "cooldown", "zone")}
        await hub.add_watch(name, condition=each.condition, **settings)
    assert hub.model is not None
    with stream.in_use():  # which refuses if it was deleted meanwhile
        await stream.inbox.attach(UploadReader(path, file.seconds, hub.model.fps, stream.finish_file))
    return stream


def _taken(name: str) -> RefusalError:
    return RefusalError(409, "reserved", f"Stream '{name}' is for live video. Give the file another name.")
