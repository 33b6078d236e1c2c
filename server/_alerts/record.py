"""An alert as the server keeps it."""

import base64
import datetime
import time
from dataclasses import dataclass


@dataclass(eq=False)
class Record:
    id: int  # the clock's milliseconds when it was raised, or more, so that it always rises
    message_id: str  # by which a webhook's receiver knows a repeat, whichever server sent it
    stream: str
    watch_id: int
    condition: str
    description: str
    time: float
    unix_time: float
    probability: float
    thumbnail: str  # a data: URL
    picture_bytes: int
    picture: bytes | None = None  # None once it is on disk

    @property
    def num_bytes(self) -> int:
        return len(self.thumbnail) + self.picture_bytes

    @property
    def age_seconds(self) -> float:
        """Not by `unix_time`, which falls behind the clock while a machine sleeps."""
        return time.time() - self.id / 1000

    @property
    def happened_at(self) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(self.unix_time, datetime.UTC)

    def describe(self) -> dict[str, object]:
        return {
            "id": self.id,
            "stream": self.stream,
            "watch_id": self.watch_id,
            "condition": self.condition,
            "description": self.description,
            "time": self.time,
            "unix_time": self.unix_time,
            "probability": self.probability,
            "thumbnail": self.thumbnail,
            "picture": f"/v1/alerts/{self.id}/picture",
        }


def data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
