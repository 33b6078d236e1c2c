"""A playback sent over WebRTC to a running server, which answers its questions."""

import asyncio
import contextlib
import math
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

import av
import httpx
from anyio.from_thread import BlockingPortal, start_blocking_portal

from longwatch.engine._base import InputError, LongwatchError
from longwatch.replay._datasets import Playback
from longwatch.replay._http import check_url, open_client, raise_for_refusal
from longwatch.replay._media import TIME_TOLERANCE, Shown, VideoError
from longwatch.replay._rtc import PacedTrack, Pictures, sending
from longwatch.replay._run.frames import pictures
from longwatch.replay._run.viewers import Outcome, Query

_PATIENCE_SECONDS = 300  # for the model to load, a first frame to go in, or an answer to come
_POLL_SECONDS = 0.1
_HOLD_SECONDS = 0.1
_BAD_QUESTION = (httpx.codes.BAD_REQUEST, httpx.codes.REQUEST_ENTITY_TOO_LARGE)


class Server:
    """A Longwatch server, called from an event loop on another thread so that video plays on meanwhile."""

    def __init__(
        self, url: str, token: str | None, client: httpx.AsyncClient, portal: BlockingPortal
    ) -> None:
        self.url, self.token, self.portal = url, token, portal
        self.address = str(httpx.URL(url).copy_with(userinfo=b""))  # fit to store: no password
        self._client = client

    async def request(self, method: str, route: str, body: object = None) -> httpx.Response:
        return await self._client.request(method, self.url + route, json=body, timeout=_PATIENCE_SECONDS)

    async def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with raise_for_refusal(httpx.URL(f"{self.url}/v1/streams")):
            (await self.request("GET", "/v1/streams")).raise_for_status()
        with raise_for_refusal(httpx.URL(f"{self.url}/readyz")):
            while (reply := await self.request("GET", "/readyz")).is_server_error:
                if time.monotonic() > deadline:
                    break
                await asyncio.sleep(1)
            reply.raise_for_status()


@contextlib.contextmanager
def connect(url: str, token: str | None) -> Iterator[Server]:
    client = open_client(check_url(url), token)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        server = Server(url.rstrip("/"), token, client, portal)
        portal.call(server.wait_until_ready)
        yield server


class LiveViewer:
    """Plays in real time. The picture is held while a question is open, so no later frame can reach it."""

    def __init__(self, server: Server, playback: Playback, system_prompt: str | None) -> None:
        self._instructions = [{"role": "system", "content": system_prompt}] if system_prompt else []
        self._server = server
        self._playback = playback
        self._name = f"replay-{secrets.token_hex(4)}"
        self._opened = contextlib.ExitStack()
        self._track: PacedTrack | None = None
        self._status: dict[str, Any] = {}
        # Shared with the decoding thread.
        self._limit = playback.start  # the video's time that may be played
        self._held = (-math.inf, 0.0)  # a limit that was reached, and the track's time then

    def watch_until(self, seconds: float) -> None:
        self._limit = max(seconds, self._playback.start)
        with self._failures_end_the_run():
            if self._track is None:
                next(pictures(self._playback.video))  # a bad video fails before the server hears of it
                session = self._server.portal.wrap_async_context_manager(self._session())
                self._track = self._opened.enter_context(session)
            self._server.portal.call(self._play_to_limit, self._track)

    def ask(self, query: Query) -> Outcome:
        turns = [text for exchange in query.history for text in exchange] + [query.prompt]
        messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
        body = {
            "model": self._name,
            "messages": self._instructions + messages,
            "max_tokens": query.max_tokens,
        }
        asked_at = time.perf_counter()
        with self._failures_end_the_run():
            reply = self._server.portal.call(self._server.request, "POST", "/v1/chat/completions", body)
            if reply.status_code not in _BAD_QUESTION:
                reply.raise_for_status()
        with raise_for_refusal(reply.url):  # this question alone was refused
            completion = reply.raise_for_status().json()
        return {
            "reply": completion["choices"][0]["message"]["content"],
            "scope": completion["longwatch"].get("scope"),  # an older server gives none
            "ttft": completion["longwatch"]["ttft"],
            "tpot": completion["longwatch"]["tpot"],
            "answer_seconds": time.perf_counter() - asked_at,
            "prompt_tokens": completion["usage"]["prompt_tokens"],
            "output_tokens": completion["usage"]["completion_tokens"],
            "frames_seen": self._status["frames_ingested"],
            "memory_tokens": self._status["memory_tokens"],
        }

    def close(self) -> None:
        self._opened.close()

    @contextlib.contextmanager
    def _failures_end_the_run(self) -> Iterator[None]:
        """A server that has gone would otherwise be counted as one bad video after another."""
        try:
            with raise_for_refusal(httpx.URL(self._server.url)):
                yield
        except VideoError:
            raise
        except InputError as error:
            raise LongwatchError(str(error)) from error

    @contextlib.asynccontextmanager
    async def _session(self) -> AsyncIterator[PacedTrack]:
        server = self._server
        try:
            async with sending(self._pictures(), f"{server.url}/whip/{self._name}", server.token) as track:
                yield track
        finally:
            with contextlib.suppress(httpx.HTTPError):
                await server.request("DELETE", f"/v1/streams/{self._name}")

    async def _play_to_limit(self, track: PacedTrack) -> None:
        while self._held[0] < self._limit or track.position < self._held[1]:
            await track.wait_until(math.nextafter(track.position, math.inf))
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            reply = await self._server.request("GET", f"/v1/streams/{self._name}")
            self._status = reply.raise_for_status().json()
            if self._status["frames_ingested"]:
                return
            if time.monotonic() > deadline:
                raise LongwatchError(f"{self._server.url} took in no frame: {self._status.get('problem')}")
            await asyncio.sleep(_POLL_SECONDS)

    def _pictures(self) -> Pictures:
        """The playback on the track's clock, which runs on while the picture is held. It never ends."""
        playback = self._playback
        end = math.inf if playback.end is None else max(playback.end, playback.start)
        clock = 0.0
        with contextlib.closing(pictures(playback.video, playback.start)) as source:
            for load, shown in source:
                if shown.end <= playback.start + TIME_TOLERANCE:
                    continue
                picture = av.VideoFrame.from_ndarray(load(), format="rgb24")
                played = max(shown.start, playback.start)
                while played < shown.end:
                    # Past `limit`, this picture may give way to the next; until then it is the one to show.
                    limit = self._limit
                    is_last = shown.end > min(limit, end) + TIME_TOLERANCE
                    until = min(limit, end) if is_last else shown.end
                    if until <= played:
                        self._hold(limit, clock)
                    step = until - played if until > played else _HOLD_SECONDS
                    yield picture, Shown(clock, clock + step)
                    clock, played = clock + step, max(played, until)
        picture = av.VideoFrame.from_ndarray(load(), format="rgb24")
        while True:
            self._hold(math.inf, clock)
            yield picture, Shown(clock, clock + _HOLD_SECONDS)
            clock += _HOLD_SECONDS

    def _hold(self, limit: float, clock: float) -> None:
        if self._held[0] < limit:
            self._held = (limit, clock)
