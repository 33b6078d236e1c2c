"""A frame that the journal keeps, which stands for the frames after it until something changes."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import torch
from torch import Tensor

from longwatch.engine._backbones import Features
from longwatch.engine._base import Pixels
from longwatch.engine._journal.light import Light
from longwatch.engine._journal.pictures import decoded, sketch_of
from longwatch.engine._memory import make_jpeg
from longwatch.engine._snapshots import Snapshot, StateDict

GAP_SECONDS = 10.0  # without a frame for longer than this, the camera counts as off
PICTURE_EDGE = 768  # pixels; no less than a vision encoder reads
SCREEN_EDGE = 1280  # of a screen, so that people can read its text
OVERHEAD_BYTES = 8192  # Python's own, a caption, verdicts and detections
MAX_VERDICTS = 32
PLAIN_FIELDS = ("id", "start", "end", "caption", "follows_thinning")


class Packed(NamedTuple):
    """Vision features in 8 bits, on the CPU. They only spare encoding the picture again."""

    levels: Tensor  # int8 (1 + DeepStack levels, rows * columns, hidden)
    steps: Tensor  # (1 + DeepStack levels, rows, columns)

    @classmethod
    def of(cls, features: Features) -> Self:
        deepstack = () if features.deepstack is None else features.deepstack
        stacked = torch.stack([features.embeddings, *deepstack]).float().cpu()
        steps = stacked.abs().amax(2, keepdim=True).clamp_min(1e-12) / 127
        return cls((stacked / steps).round().to(torch.int8), steps.view(-1, features.rows, features.columns))

    def unpacked(self, device: torch.device, dtype: torch.dtype) -> Features:
        stacked = (self.levels * self.steps.flatten(1)[..., None]).to(device, dtype)
        _, rows, columns = self.steps.shape
        return Features(stacked[0], rows, columns, stacked[1:] if len(stacked) > 1 else None)


@dataclass(eq=False)
class Keyframe:
    id: int  # its moment's, if it entered the KV memory too
    start: float
    end: float  # the last frame that it stood for
    vector: Tensor  # the index's, of the whole picture
    picture: bytes  # JPEG; brightened, if the frame was dim
    regions: Tensor = field(default_factory=lambda: torch.empty(0))  # int8; the index's, the whole's included
    features: Packed | None = None
    caption: str | None = None
    follows_thinning: bool = False  # keyframes were dropped between the one before and this
    verdicts: dict[str, float] = field(default_factory=dict)  # what the check has said, by thing
    detections: Tensor | None = None  # from `Detector.detect`, once they have been needed
    light: Light = field(default_factory=Light)  # of the frame as it came

    @classmethod
    def of(cls, moment_id: int, rgb: Pixels, time: float, vectors: Tensor, edge: int = PICTURE_EDGE) -> Self:
        """`vectors` are from `Index.picture`."""
        regions = (vectors * (127 / vectors.abs().amax(1, keepdim=True))).round().to(torch.int8)
        return cls(moment_id, time, time, vectors[0].clone(), make_jpeg(rgb, edge), regions)

    def remember(self, asked: str, verdict: float) -> None:
        self.verdicts[asked] = verdict
        if len(self.verdicts) > MAX_VERDICTS:
            del self.verdicts[next(iter(self.verdicts))]

    def unpacked_regions(self) -> Tensor:
        return torch.nn.functional.normalize(self.regions.float(), dim=1)

    @property
    def feature_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.features or ())

    @property
    def num_bytes(self) -> int:
        return (
            OVERHEAD_BYTES + self.vector.nbytes + self.regions.nbytes + len(self.picture) + self.feature_bytes
        )

    def distance(self, time: float) -> float:
        """Seconds from `time` to the nearest frame that it stood for."""
        return max(self.start - time, time - self.end, 0)

    def state_dict(self) -> tuple[StateDict, StateDict]:
        """Its plain fields, and its tensors by name."""
        parts = {
            "vector": self.vector,
            "regions": self.regions,
            "picture": self.picture,
            **(self.features._asdict() if self.features else {}),
        }
        fields = {name: getattr(self, name) for name in PLAIN_FIELDS} | {"light": list(self.light)}
        return fields, {f"keyframe.{self.id}.{name}": value for name, value in parts.items()}

    @classmethod
    def from_state_dict(cls, fields: StateDict, saved: Snapshot) -> Self:
        name = f"keyframe.{fields['id']}"
        features = (
            Packed(saved[f"{name}.levels"], saved[f"{name}.steps"]) if f"{name}.levels" in saved else None
        )
        vectors = {part: saved[f"{name}.{part}"] for part in ("vector", "regions")}
        picture = saved.read(f"{name}.picture")
        light = Light(*fields["light"]) if "light" in fields else Light.of(sketch_of(decoded(picture)))
        fields = {**fields, "light": light}
        return cls(**fields, **vectors, picture=picture, features=features)


def longest_pause(keyframes: Sequence[Keyframe]) -> float:
    """Between two frames, with the camera still counted as on. It may send only one a minute."""
    pauses = [
        after.start - before.end
        for before, after in itertools.pairwise(keyframes)
        if not after.follows_thinning
    ]
    is_sparse = len(pauses) > 2 and sum(each.start == each.end for each in keyframes) > len(keyframes) / 2
    return max(GAP_SECONDS, 3 * statistics.median(pauses)) if is_sparse else GAP_SECONDS
