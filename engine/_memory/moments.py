"""What a stream knows about each frame, pair or piece of text of which it still holds a token."""

from dataclasses import dataclass, replace

import cv2
import torch
from torch import Tensor

from longwatch.engine._base.types import Moment, Pixels
from longwatch.engine._model.bands import layer_bands

THUMBNAIL_EDGE = 160  # pixels
MAX_THUMBNAILS = 256  # HERMES can hold a few tokens each of thousands of frames


@dataclass(frozen=True)
class Record:
    moment: Moment
    tokens: int  # as it entered
    thumbnail: bytes | None  # JPEG
    signature: Tensor | None  # whatever the policy wants to remember


class Moments:
    """Keyed by the ids in `Memory.origins`, oldest first. Other threads may read `records`."""

    def __init__(self) -> None:
        self.records: dict[int, Record] = {}  # replaced, never changed in place
        self.next_id = 0

    def add(self, time: float, tokens: int, picture: Pixels | None, signature: Tensor | None) -> int:
        thumbnail = None if picture is None else make_thumbnail(picture)
        moment = Moment(self.next_id, time, held=(1.0, 1.0, 1.0), has_thumbnail=thumbnail is not None)
        self.records = self.records | {moment.id: Record(moment, tokens, thumbnail, signature)}
        self.next_id += 1
        return moment.id

    def reopen_newest(self) -> None:
        """The next `add` takes the newest moment's place and id."""
        self.next_id -= 1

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


def make_thumbnail(rgb: Pixels) -> bytes:
    height, width = (max(1, side * THUMBNAIL_EDGE // max(rgb.shape[:2])) for side in rgb.shape[:2])
    small = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 80])[
        1
    ].tobytes()
