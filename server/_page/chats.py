"""The routes of each stream's chat."""

from fastapi import APIRouter, Request

from longwatch.server._api import JsonBody
from longwatch.server._page.conversation import ask
from longwatch.server._streams import Chat, Hub, Turn


class _Asked(JsonBody):
    question: str
    about: float | None = None
    is_sending: bool = False  # the page's video is on its way, so the question may wait for it


def chat_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/page/chats/{name}")

    @router.get("")
    async def show(name: str) -> dict[str, object]:
        """Brings a saved stream back."""
        return _described((await hub.use(name)).chat)

    @router.post("", status_code=202)
    async def add(name: str, request: Request) -> None:
        asked = _Asked.parse(await request.body())
        await ask(hub, name, asked.question.strip(), asked.about, asked.is_sending)

    @router.post("/stop")
    async def stop(name: str) -> None:
        await hub.find(name).chat.stop()

    @router.delete("")
    async def clear(name: str) -> None:
        await (await hub.use(name)).chat.clear()

    return router


def _described(chat: Chat) -> dict[str, object]:
    turns = [
        turn.model_dump(exclude={"text", "links"})
        | {"parts": _parts(turn), "is_open": turn.id in chat.answering}
        for turn in chat.turns
    ]
    return {"key": chat.key, "version": chat.version, "times_cleared": chat.times_cleared, "turns": turns}


def _parts(turn: Turn) -> list[dict[str, object]]:
    """The answer, cut at its times. A script would count characters differently."""
    parts: list[dict[str, object]] = []
    done = 0
    for link in turn.links:
        parts.append({"text": turn.text[done : link.start]})
        parts.append({"text": turn.text[link.start : link.end], "time": link.time})
        done = link.end
    return [*parts, {"text": turn.text[done:] if done else turn.text.lstrip()}]
