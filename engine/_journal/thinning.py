"""What a journal gives up when it is over its bound: first time, then the repeated, then the old."""

import torch

from longwatch.engine._journal.keyframe import Keyframe

TARGET_SHARE = 0.97  # of the bound, so that thinning is not due at every frame
FEATURE_SHARE = 0.5  # of the bound, at most; a keyframe without features is only slower to look at
RECENT_SECONDS = 600.0  # these go only when nothing else is left
ALIKE = 0.96  # cosine; such a keyframe's time passes to the one before it
MERGE_SECONDS = 10.0  # but not across a longer gap than this
AGE_EXPONENT = 0.5


def thinned(keyframes: list[Keyframe], bound: float) -> list[Keyframe]:
    """The newest always stays."""
    excess = sum(each.num_bytes for each in keyframes) - bound * TARGET_SHARE
    spare = sum(each.feature_bytes for each in keyframes) - bound * FEATURE_SHARE
    for keyframe in keyframes[:-1]:
        if min(excess, spare) > 0:
            excess, spare = excess - keyframe.feature_bytes, spare - keyframe.feature_bytes
            keyframe.features = None
    while excess > 0 and len(keyframes) > 1:
        keyframes, excess = _drop_some(keyframes, excess)
    return keyframes


def _drop_some(keyframes: list[Keyframe], excess: float) -> tuple[list[Keyframe], float]:
    """Never two neighbours in one round, since each may be what stands in for the other."""
    vectors = torch.stack([each.vector for each in keyframes])
    likeness = torch.cat([torch.zeros(1), (vectors[1:-1] * vectors[:-2]).sum(1)])  # to the one before
    ages = torch.tensor([keyframes[-1].end - each.end for each in keyframes[:-1]])
    worth = (1.001 - likeness) / (ages + RECENT_SECONDS) ** AGE_EXPONENT
    is_old = ages > RECENT_SECONDS
    candidates = worth.masked_fill(~is_old, torch.inf) if is_old.any() else worth
    dropped: set[int] = set()
    for at in candidates.argsort()[: max(1, int(candidates.isfinite().sum()) // 8)].tolist():
        if excess > 0 and not dropped & {at - 1, at + 1}:
            before, keyframe, after = keyframes[at - 1], keyframes[at], keyframes[at + 1]
            is_next = not keyframe.follows_thinning and keyframe.start - before.end <= MERGE_SECONDS
            if likeness[at] >= ALIKE and is_next and keyframe.light.is_like(before.light):
                before.end = keyframe.end
            else:
                after.follows_thinning = True
            dropped.add(at)
            excess -= keyframe.num_bytes
    return [each for at, each in enumerate(keyframes) if at not in dropped], excess
