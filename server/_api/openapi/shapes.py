"""The shapes of bodies and replies, for the description alone. A test holds real ones to them."""

from dataclasses import dataclass
from typing import Annotated, Generic, Literal, NotRequired, TypeVar

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict  # pydantic can't read the standard library's before Python 3.12

from longwatch import engine
from longwatch.engine._base import FinishReason, JournalStats, Scope, Zone

Item = TypeVar("Item")
Seconds = Annotated[float, Field(description="Seconds of the stream.")]
UnixTime = Annotated[float, Field(description="Unix time.")]
JpegPath = Annotated[str, Field(description="The path of a JPEG on this server.")]


class Listing(TypedDict, Generic[Item]):
    object: Literal["list"]
    data: list[Item]


class Cause(TypedDict):
    message: str
    type: Literal["invalid_request_error", "server_error"]
    param: None
    code: str


class Error(TypedDict):
    error: Cause


class Health(TypedDict):
    status: Literal["ok"]


class Delivery(TypedDict):
    """A destination of the stream's alerts. Its address is never shown."""

    name: str
    kind: Literal["notify", "mqtt", "webhook"]
    problem: Annotated[str | None, Field(description="Why the last try failed.")]
    pending: int
    delivered: int
    dropped: int


class File(TypedDict):
    name: str
    seconds: Annotated[float | None, Field(description="Its length, if its header gives one.")]
    is_whole: Annotated[bool, Field(description="Whether it was read to its end.")]


class Stream(TypedDict):
    name: str
    state: Literal["connecting", "live", "stalled", "idle"]
    source: Literal["webrtc", "network", "camera", "file", "upload"] | None
    problem: Annotated[str | None, Field(description="Why the source or the last frame failed.")]
    frames_ingested: int
    frames_dropped: int
    frames_unchecked: Annotated[int, Field(description="Those that a watch had no time for.")]
    frames_per_second: float
    lag_seconds: Annotated[float | None, Field(description="From the last frame's arrival to memory.")]
    memory_tokens: int
    seen_until: Seconds | None
    started_at: Annotated[float, Field(description="The Unix time from which the stream's seconds count.")]
    file: Annotated[File | None, Field(description="What the page uploaded. Times are then the file's.")]
    journal: JournalStats
    deliveries: list[Delivery]


class PostedFrame(Stream):
    ingested: Annotated[bool, Field(description="False if a newer frame took its place.")]


class DeletedStream(TypedDict):
    name: str
    deleted: Literal[True]


@with_config(ConfigDict(extra="forbid"))
class NewWatch(TypedDict):
    condition: Annotated[str, Field(description="What one frame can show, in up to 200 characters.")]
    zone: NotRequired[Annotated[Zone | None, Field(description="Left, top, right and bottom, from 0 to 1.")]]
    threshold: NotRequired[Annotated[float | None, Field(description="How sure to be.", gt=0, lt=1)]]
    debounce: NotRequired[Annotated[int | None, Field(description="Frames in a row that must agree.", ge=1)]]
    cooldown: NotRequired[Annotated[float | None, Field(description="Least seconds between alerts.", ge=0)]]


class DeletedWatch(TypedDict):
    id: int
    deleted: Literal[True]


class Moment(TypedDict):
    id: int
    time: Seconds
    held: Annotated[
        dict[Literal["sensory", "working", "long_term"], float],
        Field(description="The share of its tokens that each band of layers holds."),
    ]
    thumbnail: JpegPath | None


@dataclass(frozen=True, kw_only=True)
class _Pictured:
    thumbnail: JpegPath
    picture: JpegPath


@dataclass(frozen=True)
class Sighting(_Pictured, engine.Sighting):
    """One visit of a thing. Times are seconds of the stream."""


@dataclass(frozen=True)
class Event(_Pictured, engine.Event):
    """A stretch in which the view was not its usual self. Times are seconds of the stream."""


@dataclass(frozen=True)
class Evidence(_Pictured, engine.Evidence):
    """A moment that an answer drew on."""


class Alert(TypedDict):
    id: Annotated[int, Field(description="It rises, across streams and restarts.")]
    stream: str
    watch_id: int
    condition: str
    description: str
    time: Seconds
    unix_time: UnixTime
    probability: float
    thumbnail: Annotated[str, Field(description="A JPEG, as a data: URL.")]
    picture: JpegPath


class AlertPage(Listing[Alert]):
    has_more: bool


class AlertWebhook(TypedDict):
    type: Literal["alert"]
    timestamp: Annotated[str, Field(json_schema_extra={"format": "date-time"})]
    data: Alert


class Model(TypedDict):
    id: Annotated[str, Field(description="A stream's name.")]
    object: Literal["model"]
    created: int
    owned_by: Literal["longwatch"]


class Usage(TypedDict):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class AnswerDetails(TypedDict):
    seen_until: Seconds
    ttft: Annotated[float, Field(description="Seconds to the first token.")]
    tpot: Annotated[float | None, Field(description="Seconds for each later token.")]
    scope: Scope
    evidence: list[Evidence]


class SearchProgress(TypedDict):
    looks: Annotated[int, Field(description="Frames looked at so far.")]


class Message(TypedDict):
    role: Literal["assistant"]
    content: str


class Delta(TypedDict, total=False):
    role: Literal["assistant"]
    content: str


class Choice(TypedDict):
    index: int
    message: Message
    logprobs: None
    finish_reason: FinishReason


class ChunkChoice(TypedDict):
    index: int
    delta: Delta
    logprobs: None
    finish_reason: FinishReason | None


class _Head(TypedDict):
    id: str
    created: int
    model: str


class Completion(_Head):
    object: Literal["chat.completion"]
    choices: list[Choice]
    usage: Usage
    longwatch: AnswerDetails


class Chunk(_Head):
    object: Literal["chat.completion.chunk"]
    choices: list[ChunkChoice]
    usage: NotRequired[Usage]
    longwatch: NotRequired[AnswerDetails | SearchProgress]


class RpcMessage(TypedDict):
    """JSON-RPC 2.0, as the Model Context Protocol defines it."""

    jsonrpc: Literal["2.0"]
    id: NotRequired[int | str | None]
    method: NotRequired[str]
    params: NotRequired[dict[str, object]]
    result: NotRequired[dict[str, object]]
    error: NotRequired[dict[str, object]]
