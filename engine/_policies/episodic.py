"""Whole frames, chosen so that whatever was seen has something like it still in memory.

A frame is worth what would be lost with it: how far its few most novel tokens are from every token of the
other kept frames. The frame worth least goes, the rest are judged again, and so on until they fit.
"""

import functools
import itertools

import torch
from torch import Tensor, nn

from longwatch.engine._base import Steps
from longwatch.engine._memory import MemoryView, Policy, Selection
from longwatch.engine._policies.window import Window

SIGNATURE_WIDTH = 256
NOVEL_SHARE = 1 / 16  # of a frame's tokens; a mean over all of them would hide a small object
PINNED_FRAMES = 4  # the newest, if they take no more than a third of the budget
WHITENING_FLOOR = 0.1  # of the mean variance, so that noise isn't blown up
PAIRS_PER_STEP = 4_000_000  # of tokens compared, so that a question never waits long
GAP_EXPONENT = 0.1  # among equally novel frames, thin out where they are densest in time
# Up to this share of the budget, a recent frame outweighs an old one that is not twice as novel.
RECENT_SECONDS, RECENT_SHARE, RECENT_FAVOUR = 600, 1 / 2, 2


class Episodic(Policy):
    keeps_whole_moments = True

    def signature(self, embeddings: Tensor) -> Tensor:
        return (embeddings.float() @ _projection(embeddings.shape[1], embeddings.device)).bfloat16()

    def select(self, memory: MemoryView, budget: int) -> Steps[Selection]:
        moments, sizes = memory.moments, memory.origins().unique_consecutive(return_counts=True)[1]
        if sizes[-1] > budget:
            return Window().select(memory, budget)
        distances = yield from token_distances([memory.signature(moment) for moment in moments])
        times = torch.tensor([moment.time for moment in moments], dtype=torch.float64)
        is_kept = yield from choose(distances, times, sizes, budget)
        return memory.keep(itertools.compress(moments, is_kept.tolist()))


def token_distances(signatures: list[Tensor]) -> Steps[list[Tensor]]:
    """For each frame, (tokens, frames): the cosine distance to the nearest token of every other frame."""
    tokens = nn.functional.normalize(_whitened(torch.cat(signatures).float()), dim=1)
    yield None
    sizes, columns, pairs = [len(signature) for signature in signatures], [], 0
    for frame in tokens.split(sizes):
        columns.append(1 - (frame @ tokens.T).amax(0))
        pairs += len(frame) * len(tokens)
        if pairs > PAIRS_PER_STEP:
            pairs = 0
            yield None
    distances = list(torch.stack(columns, 1).cpu().split(sizes))
    for index, frame in enumerate(distances):
        frame[:, index] = 2  # as far as can be: a frame doesn't stand in for itself
    return distances


def choose(distances: list[Tensor], times: Tensor, sizes: Tensor, budget: int) -> Steps[Tensor]:
    """Which frames stay, as a mask. `sizes` counts their slots."""
    padded = nn.utils.rnn.pad_sequence(
        distances, batch_first=True, padding_value=-1
    )  # (frames, tokens, frames)
    novel_counts = torch.tensor([max(1, round(len(frame) * NOVEL_SHARE)) for frame in distances])
    weights = (torch.arange(int(novel_counts.max())) < novel_counts[:, None]) / novel_counts[:, None]
    pinned = min(PINNED_FRAMES, max(1, int((sizes.flip(0).cumsum(0) <= budget / 3).sum())))
    is_kept = torch.ones(len(sizes), dtype=torch.bool)
    while sizes[is_kept].sum() > budget:
        kept = is_kept.nonzero()[:, 0]
        novelty = (padded.amin(2).topk(weights.shape[1]).values * weights).sum(1)[kept]
        spacing = _gaps(times[kept]) ** GAP_EXPONENT
        is_recent = times[kept] > times[-1] - RECENT_SECONDS
        if sizes[kept][is_recent].sum() <= budget * RECENT_SHARE:
            spacing[is_recent] = RECENT_FAVOUR * spacing.max()
        worth = novelty.clamp_min(1e-4) * spacing
        dropped = kept[worth[:-pinned].argmin()]
        is_kept[dropped] = False
        padded[:, :, dropped] = 2  # the newest frame's column is never dropped, so padding stays lowest
        yield None
    return is_kept


def _whitened(tokens: Tensor) -> Tensor:
    """Shrink the directions in which this stream always varies, so that a rare direction stands out."""
    tokens = tokens - tokens.mean(0)
    variances, directions = torch.linalg.eigh((tokens.T @ tokens / len(tokens)).cpu().double())
    scales = (variances + WHITENING_FLOOR * variances.mean() + 1e-12).rsqrt()
    return torch.mm(tokens, (directions * scales).float().to(tokens.device))


def _gaps(times: Tensor) -> Tensor:
    """The seconds that would lie empty without each frame. The first and last count their one side twice."""
    steps = times.diff().clamp_min(1e-3)
    return torch.cat([steps[:1], steps]) + torch.cat([steps, steps[-1:]])


@functools.cache
def _projection(width: int, device: torch.device) -> Tensor:
    """A fixed random projection keeps angles nearly as they were, at a fraction of the size."""
    generator = torch.Generator().manual_seed(0)
    return torch.randn(width, SIGNATURE_WIDTH, generator=generator).div_(width**0.5).to(device)
