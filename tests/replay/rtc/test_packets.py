import random
from types import SimpleNamespace

import pytest
from aiortc.rtp import RtpPacket

from longwatch.replay._rtc import packets
from longwatch.replay._rtc.packets import Losses, Reassembler


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(packets, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def packets_of(*sizes, first=65_000, source=1):
    """Frames of so many packets, each of which holds its place."""
    made = []
    for timestamp, size in enumerate(sizes):
        for part in range(size):
            number = (first + len(made)) % 2**16
            packet = RtpPacket(0, part == size - 1, number, timestamp, source)
            packet._data = f"{timestamp}.{part} ".encode()
            made.append(packet)
    return made


def whole(timestamp, size):
    return "".join(f"{timestamp}.{part} " for part in range(size)).encode()


def assembled(arrivals, reassembler=None):
    reassembler = reassembler or Reassembler()
    return [frame for packet in arrivals for frame in reassembler.add(packet)[1]]


@pytest.mark.parametrize("seed", range(3))
def test_frames_of_any_size_are_mended_though_repairs_are_lost_too(seed, clock):
    sizes = [1, 3000, *[2] * 60]
    sent, chance = packets_of(*sizes), random.Random(seed)
    by_number = {packet.sequence_number: packet for packet in sent}
    losses, reassembler, frames, num_requests = Losses(), Reassembler(), [], 0
    for packet in sent:
        clock.now += 1 / 30 if packet.marker else 0
        arrivals = [packet]
        while arrivals:
            if (arrival := arrivals.pop(0)).timestamp in (0, 61) or chance.random() > 0.1:
                if losses.add(arrival):
                    arrivals += [by_number[number] for number in losses.missing]
                    num_requests += 1
                frames += assembled([arrival], reassembler)
    assert [frame.data for frame in frames[:50]] == [whole(*each) for each in enumerate(sizes[:50])]
    assert 2 < num_requests < len(sizes)


def test_disorder_repeats_padding_and_a_missing_marker_do_no_harm():
    first, *rest = sent = packets_of(2, 700, 1, 3, 2)
    sent[702]._data = b""  # the third frame is padding
    sent[705].marker = 0
    rest = random.Random(0).sample(rest * 2, 2 * len(rest))
    frames = assembled([first, *rest])
    assert [frame.data for frame in frames] == [whole(0, 2), whole(1, 700), whole(3, 3), whole(4, 2)]
    assert [frame.follows_loss for frame in frames] == [True, False, False, False]


def test_a_packet_that_never_comes_is_given_up_and_no_longer_asked_for(clock):
    sent, losses, reassembler = packets_of(1, 3, 1, 1), Losses(), Reassembler()
    lost, last = sent.pop(3), sent.pop()
    assert [losses.missing for packet in sent if losses.add(packet)] == [[lost.sequence_number]]
    assert len(assembled(sent, reassembler)) == 1
    clock.now += 1.1
    assert not losses.add(last)
    frames = assembled([last, lost], reassembler)
    assert [(frame.data, frame.follows_loss) for frame in frames] == [(b"2.0 ", True), (b"3.0 ", False)]


def test_a_new_source_starts_afresh():
    frames = assembled([*packets_of(1, 5)[:-1], *packets_of(2, first=60_000, source=2)])
    assert [frame.data for frame in frames] == [whole(0, 1), whole(0, 2)]


def test_what_waits_has_a_bound(monkeypatch):
    monkeypatch.setattr(packets, "MAX_PACKETS", 10)
    [endless] = assembled(packets_of(35))
    assert endless.data.count(b" ") <= 10 and endless.follows_loss
    first, _, *rest = packets_of(*[1] * 13)
    assert len(assembled([first, *rest])) == 12
