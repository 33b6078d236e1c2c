"""WHIP ingest (RFC 9725), without trickle ICE."""

from secrets import compare_digest

from aiortc import RTCIceServer
from fastapi import APIRouter, Request, Response

from longwatch.replay._rtc import Reachability, create_peer
from longwatch.server._base import Places, RefusalError, limits
from longwatch.server._sources import Publisher
from longwatch.server._streams import Hub

SDP = "application/sdp"


def whip_routes(hub: Hub, bind_host: str, reachability: Reachability) -> APIRouter:
    router = APIRouter(prefix="/whip")
    negotiating = Places(limits.MAX_OFFERS_AT_ONCE, "offers")

    @router.post("/{name}")
    async def publish(name: str, request: Request) -> Response:
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != SDP:
            raise RefusalError(415, "wrong_type", f"An offer's Content-Type is {SDP}.")
        hub.check_can_feed(name)
        offer = await request.body()
        with negotiating.take():
            publisher = Publisher(create_peer(bind_host, reachability))
            try:
                answer = await publisher.answer(offer)
                # Only now, so that a broken offer neither creates a stream nor ends its publisher.
                await hub.open_for_client(name).inbox.attach(publisher)
            except BaseException:
                await publisher.stop()
                raise
        response = Response(answer, 201, {"Location": f"/whip/{name}/{publisher.session}"}, SDP)
        for server in reachability.ice_servers:
            response.headers.append("Link", _link(server))
        return response

    def find_publisher(name: str, session: str) -> Publisher:
        source = hub.find(name).inbox.source
        if isinstance(source, Publisher) and compare_digest(source.session.encode(), session.encode()):
            return source
        raise RefusalError(404, "session_not_found", "The session has ended, or never existed.")

    @router.delete("/{name}/{session}")
    async def hang_up(name: str, session: str) -> Response:
        await find_publisher(name, session).stop()
        return Response()

    @router.get("/{name}/{session}")
    async def check_session(name: str, session: str) -> Response:
        find_publisher(name, session)
        return Response(status_code=204)

    @router.get("/{name}")
    async def check_endpoint(name: str) -> Response:
        return Response(status_code=204)

    return router


def _link(server: RTCIceServer) -> str:
    link = f'<{server.urls}>; rel="ice-server"'
    for key, value in (("username", server.username), ("credential", server.credential)):
        if value is not None:
            escaped = value.replace("\\", "\\\\").replace('"', '\\"')
            link += f'; {key}="{escaped}"'
    return link
