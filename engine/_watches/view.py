"""What a watch looks at when the journal's keyframes won't do: a zone, or a stream without a journal."""

from dataclasses import replace

import torch

from longwatch.engine._base import Frame, Steps, Zone
from longwatch.engine._journal import Index, Keyframe, Light, Sketch, cropped, differs, sketch_of

WHOLE: Zone = (0, 0, 1, 1)


class View:
    """It keeps one keyframe, which is in no journal."""

    def __init__(self, zone: Zone, index: Index | None) -> None:
        self.zone, self._index = zone, index
        self._newest: tuple[Sketch, Keyframe] | None = None
        self.looked_at: set[float] = set()  # times, since the last frame that was not skipped

    def keyframe_for(self, frame: Frame) -> Steps[Keyframe]:
        part = cropped(frame.rgb, self.zone)
        sketch = sketch_of(part)
        if self._newest is None or differs(sketch, self._newest[0]):
            light = Light.of(sketch_of(frame.rgb))  # a dark corner of a bright picture is meant to be so
            part = light.brightened(part)
            vectors = (yield from self._index.picture(part)) if self._index else torch.ones(1, 1)
            self._newest = sketch, replace(Keyframe.of(-1, part, frame.time, vectors), light=light)
        return self._newest[1]
