"""What a stream knows about each frame, pair or piece of text of which it still holds a token."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import torch
from torch import Tensor

from longwatch.engine._base import Moment, Pixels
from longwatch.engine._model import layer_bands
from longwatch.engine._snapshots import Snapshot, StateDict

THUMBNAIL_EDGE = 160  # pixels
MAX_THUMBNAILS = 256  # HERMES can hold a few tokens each of thousands of frames


@dataclass(frozen=True)
class Record:
    moment: Moment
    tokens: int  # as it entered
    thumbnail: bytes | None  # JPEG
    signature: Tensor | None  # whatever the policy wants to remember

    @classmethod
    def of(
        cls, moment_id: int, time: float, tokens: int, picture: Pixels | None, signature: Tensor | None
    ) -> Self:
        thumbnail = None if picture is None else make_thumbnail(picture)
        return cls(
            Moment(moment_id, time, (1.0, 1.0, 1.0), picture is not None), tokens, thumbnail, signature
        )


class Moments:
    """Keyed by the ids in `Memory.origins`, oldest first. Other threads may read `records`."""

    def __init__(self) -> None:
        self.records: dict[int, Record] = {}  # replaced, never changed in place
        self.next_id = 0

    def add(self, record: Record) -> None:
        """It has `next_id`, or the newest moment's id, whose place it then takes."""
        self.records = self.records | {record.moment.id: record}
        self.next_id = max(self.next_id, record.moment.id + 1)

    def take_id(self) -> int:
        """For a frame that only the journal keeps."""
        self.next_id += 1
        return self.next_id - 1

    def recount(self, origins: Tensor) -> None:
        """Follow an eviction, which left these (layers, slots) origins."""
        ids, ranks = origins.unique(return_inverse=True)
        counts = torch.zeros(len(origins), len(ids)).scatter_add_(1, ranks, torch.ones(ranks.shape))
        # A model with few layers has empty bands, which show as their neighbour.
        by_band = [
            counts[band.start : max(band.stop, band.start + 1)].mean(0) for band in layer_bands(len(origins))
        ]
        best_held = set(ids[counts.sum(0).argsort(descending=True)[:MAX_THUMBNAILS]].tolist())
        records = {}
        for moment_id, (sensory, working, long_term) in zip(
            ids.tolist(), torch.stack(by_band, 1).tolist(), strict=True
        ):
            if record := self.records.get(moment_id):
                thumbnail = record.thumbnail if moment_id in best_held else None
                held = (sensory / record.tokens, working / record.tokens, long_term / record.tokens)
                moment = replace(record.moment, held=held, has_thumbnail=thumbnail is not None)
                records[moment_id] = replace(record, moment=moment, thumbnail=thumbnail)
        self.records = records

    def state_dict(self) -> StateDict:
        state: StateDict = {"moments": [], "next_moment_id": self.next_id}
        for key, each in self.records.items():
            moment = each.moment
            state["moments"].append(
                {"id": key, "time": moment.time, "held": moment.held, "tokens": each.tokens}
            )
            extras = {f"signature.{key}": each.signature, f"thumbnail.{key}": each.thumbnail}
            state |= {name: value for name, value in extras.items() if value is not None}
        return state

    def load_state_dict(self, saved: Snapshot, device: torch.device) -> None:
        for each in saved["moments"]:
            picture, signed = f"thumbnail.{each['id']}", f"signature.{each['id']}"
            thumbnail = saved.read(picture) if picture in saved else None
            moment = Moment(each["id"], each["time"], tuple(each["held"]), picture in saved)
            self.add(
                Record(
                    moment, each["tokens"], thumbnail, saved[signed].to(device) if signed in saved else None
                )
            )
        self.next_id = saved["next_moment_id"]


def make_thumbnail(rgb: Pixels) -> bytes:
    return make_jpeg(rgb, THUMBNAIL_EDGE)


def make_jpeg(rgb: Pixels, longest_edge: int) -> bytes:
    height, width = (
        max(1, side * longest_edge // max(longest_edge, *rgb.shape[:2])) for side in rgb.shape[:2]
    )
    small = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 80])
    return jpeg.tobytes()
