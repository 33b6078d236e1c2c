"""The MQTT topics, and what Home Assistant's discovery is told of them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from longwatch.engine import Watch

DISCOVERY = "homeassistant"
BIRTH_TOPIC = f"{DISCOVERY}/status"


@dataclass(frozen=True)
class StreamView:
    name: str
    is_watching: bool = False
    watches: Sequence[Watch] | None = None  # None while they are unknown, as when it is on disk alone


class Topics:
    """Only a stream's name and a watch's id go into a topic, and neither can hold / + or #."""

    def __init__(self, prefix: str) -> None:
        self.status = f"{prefix}/status"
        self._prefix = prefix

    def of(self, stream: str, leaf: str) -> str:
        return f"{self._prefix}/{stream}/{leaf}"

    @property
    def retained(self) -> list[str]:
        """Filters for all that a stream leaves on the broker."""
        own = [self.of("+", leaf) for leaf in ("status", "picture", "watches/+")]
        return [*own, f"{DISCOVERY}/+/{self._prefix}/+/config"]

    def stream_in(self, topic: str) -> str:
        """For a topic that matches `retained`."""
        levels = topic.split("/")
        if levels[-1] != "config" or len(levels) < 5:
            return levels[1]
        return re.sub("_[_-]", lambda pair: "_."[pair[0] == "_-"], levels[3].rpartition("_")[0])

    def discovery(self, stream: str, watches: Sequence[Watch]) -> dict[str, str]:
        """A device for the stream, with its last picture and a binary sensor for each watch."""
        picture = {
            "name": "Last alert",
            "image_topic": self.of(stream, "picture"),
            "content_type": "image/jpeg",
            "availability_topic": self.status,
        }
        messages = self._entity("image", stream, "picture", picture)
        for watch in watches:
            sensor = {
                "name": watch.condition,  # which Home Assistant never reads as a template
                "state_topic": self.of(stream, f"watches/{watch.id}"),
                "availability": [{"topic": self.status}, {"topic": self.of(stream, "status")}],
                "availability_mode": "all",
            }
            messages |= self._entity("binary_sensor", stream, str(watch.id), sensor)
        return messages

    def _entity(self, component: str, stream: str, part: str, fields: dict[str, Any]) -> dict[str, str]:
        device_id = f"{_as_id(self._prefix)}_{_as_id(stream)}"
        shared = {
            "unique_id": f"{device_id}_{part}",
            "device": {"identifiers": [device_id], "name": stream, "manufacturer": "Longwatch"},
            "origin": {"name": "Longwatch"},
        }
        topic = f"{DISCOVERY}/{component}/{self._prefix}/{_as_id(stream)}_{part}/config"
        return {topic: json.dumps(fields | shared)}


def _as_id(name: str) -> str:
    """Ids can't hold a dot. No two names share one, and a lone underscore is left to join them."""
    return name.replace("_", "__").replace(".", "_-")
