"""Each public route: what it takes, what it gives, and how it refuses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from longwatch.engine import Watch
from longwatch.server._api.alerts import DEFAULT_LIMIT, MAX_LIMIT
from longwatch.server._api.chat_request import ChatRequest
from longwatch.server._api.openapi import shapes
from longwatch.server._api.openapi.shapes import Listing

JSON, EVENTS, JPEG, SDP = "application/json", "text/event-stream", "image/jpeg", "application/sdp"

Content = Mapping[str, Any]  # a Python type for each media type; for events, that of one event's data

PARAMETERS = {
    "stream": Annotated[
        str, Field(description="A stream's name.", pattern="^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")
    ],
    "file": Annotated[str, Field(description="The end of a path that another reply gave.")],
    "id": Annotated[int, Field(description="The watch's or the alert's.", ge=0)],
    "session": Annotated[str, Field(description="The end of the offer's Location.")],
    "q": Annotated[str, Field(description='A thing, such as "a dog".', min_length=1, max_length=200)],
    "since": Annotated[float, Field(description="From this second of the stream on.")],
    "until": Annotated[float, Field(description="Up to this second of the stream.")],
    "before": Annotated[int, Field(description="An alert's id: the last of the page before.", ge=0)],
    "limit": Annotated[int, Field(description=f"{DEFAULT_LIMIT} by default.", ge=1, le=MAX_LIMIT)],
    "Last-Event-ID": Annotated[int, Field(description="Catch up from this alert's id, or from 0.", ge=0)],
}
REFUSALS = {
    400: "A malformed request.",
    401: "The token is missing or wrong.",
    403: "The request is from another site, or under an unknown host name.",
    404: "No such stream, or no such thing in it.",
    408: "The body stopped arriving.",
    409: "The stream has no frames yet, or the operator set its source or this watch.",
    410: "The stream was deleted meanwhile.",
    413: "The body, the question or the image is too large.",
    415: "The offer is not application/sdp.",
    422: "The offer has neither VP8 nor H.264.",
    429: "Too many such requests are in progress.",
    500: "The server failed. Its log has the cause.",
    503: "The model is loading, the server is full or stopping, or a worker or the disk failed.",
}


@dataclass(frozen=True)
class Operation:
    name: str
    route: str
    summary: str
    reply: Content
    refusals: tuple[int, ...] = ()  # besides those of the guards, and of a body
    status: int = 200
    body: Content = field(default_factory=dict)
    required: tuple[str, ...] = ()  # in the query
    optional: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    reply_headers: Mapping[str, str] = field(default_factory=dict)
    other_replies: Mapping[int, tuple[str, Content]] = field(default_factory=dict)


ONE = "/v1/streams/{stream}"
IN_USE = (400, 404, 410, 503)  # what any use of a stream's memory can meet
STATUS = {JSON: shapes.Stream}

OPERATIONS = (
    Operation("list_streams", "GET /v1/streams", "Every stream's status", {JSON: Listing[shapes.Stream]}),
    Operation("get_stream", f"GET {ONE}", "A stream's status", STATUS, (404, 503)),
    Operation(
        "delete_stream",
        f"DELETE {ONE}",
        "Erase a stream's memory, watches, alerts and snapshot",
        {JSON: shapes.DeletedStream},
        (404, 410, 503),
    ),
    Operation(
        "post_frame",
        f"POST {ONE}/frames",
        "Add one frame, and create the stream if need be",
        {JSON: shapes.PostedFrame},
        (409, 410, 429, 503),
        body={JPEG: bytes, "image/png": bytes},
    ),
    Operation("forget", f"POST {ONE}/forget", "Erase every frame and alert, and carry on", STATUS, IN_USE),
    Operation(
        "list_moments",
        f"GET {ONE}/timeline",
        "What the KV memory holds, oldest first",
        {JSON: Listing[shapes.Moment]},
        IN_USE,
    ),
    Operation("get_thumbnail", f"GET {ONE}/thumbnails/{{file}}", "A moment, small", {JPEG: bytes}, IN_USE),
    Operation("get_picture", f"GET {ONE}/pictures/{{file}}", "A moment, as kept", {JPEG: bytes}, IN_USE),
    Operation(
        "list_sightings",
        f"GET {ONE}/sightings",
        "Each visit of a thing, oldest first",
        {JSON: Listing[shapes.Sighting]},
        (*IN_USE, 429),
        required=("q",),
        optional=("since", "until"),
    ),
    Operation(
        "list_events",
        f"GET {ONE}/events",
        "What happened, oldest first",
        {JSON: Listing[shapes.Event]},
        (*IN_USE, 429),
        optional=("since", "until"),
    ),
    Operation("list_watches", f"GET {ONE}/watches", "A stream's watches", {JSON: Listing[Watch]}, IN_USE),
    Operation(
        "add_watch",
        f"POST {ONE}/watches",
        "Watch for a condition, and create the stream if need be",
        {JSON: Watch},
        (409, 410, 503),
        status=201,
        body={JSON: shapes.NewWatch},
    ),
    Operation(
        "remove_watch",
        f"DELETE {ONE}/watches/{{id}}",
        "Remove a watch",
        {JSON: shapes.DeletedWatch},
        (*IN_USE, 409),
    ),
    Operation(
        "follow_alerts",
        f"GET {ONE}/alerts",
        "New alerts, as they are raised",
        {EVENTS: shapes.Alert},
        (400, 404, 429, 503),
        headers=("Last-Event-ID",),
    ),
    Operation(
        "list_alerts",
        "GET /v1/alerts",
        "Past alerts, newest first",
        {JSON: shapes.AlertPage},
        (400,),
        optional=("stream", "before", "limit"),
    ),
    Operation("get_alert_picture", "GET /v1/alerts/{id}/picture", "An alert's frame", {JPEG: bytes}, (404,)),
    Operation(
        "ask",
        "POST /v1/chat/completions",
        "Ask the stream that `model` names, in OpenAI's format. A streamed answer ends with [DONE]",
        {JSON: shapes.Completion, EVENTS: shapes.Chunk | shapes.Error},
        (*IN_USE, 409, 429),
        body={JSON: ChatRequest},
    ),
    Operation(
        "list_models", "GET /v1/models", "Streams as OpenAI's models", {JSON: Listing[shapes.Model]}, (503,)
    ),
    Operation(
        "get_model", "GET /v1/models/{stream}", "A stream as a model", {JSON: shapes.Model}, (404, 503)
    ),
    Operation(
        "publish",
        "POST /whip/{stream}",
        "Send video over WebRTC (RFC 9725), without trickle ICE",
        {SDP: str},
        (409, 415, 422, 429, 503),
        status=201,
        body={SDP: str},
        reply_headers={"Location": "The session's path.", "Link": "One for each ICE server."},
    ),
    Operation("check_endpoint", "GET /whip/{stream}", "Check a WHIP endpoint", {}, status=204),
    Operation("check_session", "GET /whip/{stream}/{session}", "Check a session", {}, (404, 503), 204),
    Operation("hang_up", "DELETE /whip/{stream}/{session}", "End a session", {}, (404, 503)),
    Operation(
        "mcp",
        "POST /mcp",
        "The Model Context Protocol over streamable HTTP, without sessions",
        {JSON: shapes.RpcMessage, EVENTS: shapes.RpcMessage},
        body={JSON: shapes.RpcMessage},
        other_replies={
            202: ("A notification was taken.", {}),
            400: ("A malformed message.", {JSON: shapes.RpcMessage, "*/*": str}),
            404: ("No such method.", {JSON: shapes.RpcMessage}),
            406: ("Accept must name JSON and events.", {JSON: shapes.RpcMessage}),
        },
    ),
    Operation("get_metrics", "GET /metrics", "Metrics for Prometheus", {"text/plain": str}, (503,)),
    Operation("check_health", "GET /healthz", "Whether the process serves", {JSON: shapes.Health}),
    Operation("check_readiness", "GET /readyz", "Whether the model is ready", {JSON: shapes.Health}, (503,)),
    Operation("get_description", "GET /openapi.json", "This document", {JSON: dict[str, object]}),
)
