"""Which of a file's packets need decoding, when only the pictures at some ticks are wanted."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from longwatch.replay._media.base import Shown
from longwatch.replay._media.clock import Clock
from longwatch.replay._media.decoder import Decoder, Packet
from longwatch.replay._media.ticks import Ticks

_MAX_RUN_PACKETS, _MAX_RUN_BYTES = 600, 16 * 1024 * 1024
_OVERLAP_PACKETS = 32  # how far from its place in time a packet may be stored


class Run(NamedTuple):
    """Packets in a row, up to the next entry if that comes soon enough."""

    packets: list[Packet]
    is_entry: bool


def needed(
    packets: Iterable[Packet], decoder: Decoder, clock: Clock, ticks: Ticks
) -> Iterator[tuple[Packet, bool] | None]:
    """Each packet to decode, and whether its own picture is wanted. None stands where some were left out.

    No tick falls on a picture that is left out, so the ticks get what decoding everything would give.
    """
    if ticks == Ticks():
        yield from ((each, True) for each in packets)
        return
    is_ordered = True  # until a clock restarts in a way that only the decoded pictures will show
    before: list[Packet] = []
    for run, after in itertools.pairwise(itertools.chain(_runs(packets, decoder), [Run([], False)])):
        near = [*before, *run.packets, *after.packets]
        before = [*before, *run.packets][-_OVERLAP_PACKETS:]
        stamps = [each.pts for each in near if each.pts is not None and not each.is_discard]
        order = sorted(stamps)
        is_ordered &= all(a < b for a, b in zip(stamps, stamps[_OVERLAP_PACKETS:], strict=False))
        if not (is_ordered and clock.stamps_fit and len(set(stamps)) == len(near)):
            yield from ((each, True) for each in run.packets)
            continue
        times = [*map(clock.seconds, order), math.inf]
        times[0] = min(times[0], 0.0) if near[0] is run.packets[0] else times[0]  # the first is shown from 0
        wanted = {
            stamp
            for stamp, start, end in zip(order, times, times[1:], strict=False)
            if ticks.sees(Shown(start, end))
        }
        count = _count_needed(run, after, wanted, decoder)
        yield from ((each, each.pts in wanted) for each in run.packets[:count])
        if count < len(run.packets):
            yield None


def _count_needed(run: Run, after: Run, wanted: set[int], decoder: Decoder) -> int:
    if not after.is_entry:
        return len(run.packets)
    entry = after.packets[0].pts or 0
    if any(each.pts in wanted and each.pts < entry for each in after.packets):  # it leans on this run
        return len(run.packets)
    least = 0 if decoder.is_intra_only else 1  # an entry may hold parameters that later ones don't repeat
    return max((at for at, each in enumerate(run.packets, 1) if each.pts in wanted), default=least)


def _runs(packets: Iterable[Packet], decoder: Decoder) -> Iterator[Run]:
    run, num_bytes = Run([], False), 0
    for packet in packets:
        is_entry = decoder.is_entry(packet)
        if is_entry or len(run.packets) >= _MAX_RUN_PACKETS or num_bytes >= _MAX_RUN_BYTES:
            if run.packets:
                yield run
            run, num_bytes = Run([], is_entry), 0
        run.packets.append(packet)
        num_bytes += packet.size
    if run.packets:
        yield run
