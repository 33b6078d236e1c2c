import itertools
import math

import pytest

from longwatch.replay._rtc.decoding import SparingDecoder
from longwatch.replay._rtc.packets import EncodedFrame
from support.clips import frame_number, numbered_frame
from support.encoding import encode

B_FRAMES = {"bf": 3, "b_strategy": 0}


def video(seconds=12, **options):
    return encode(map(numbered_frame, range(30 * seconds)), **{"bf": 0, **options})


def play(packets, interval=1.0, lost=(), codec="h264"):
    """Pictures' numbers by when they came, and when key frames were requested. Times are in frames."""
    shown, requests = {}, []
    decoder = SparingDecoder(codec, lambda: requests.append(at))
    for at, packet in enumerate(packets):
        frame = EncodedFrame(bytes(packet), (packet.pts * 3000 - 9000) % 2**32, at - 1 in lost)
        if at not in lost and (picture := decoder.add(frame, at / 30, interval)):
            shown[at] = frame_number(picture.to_ndarray(format="rgb24"))
    return shown, requests


def oldest_age(shown):
    """In seconds, of the newest picture at any time."""
    return max(later - shown[at] for at, later in itertools.pairwise(shown)) / 30


@pytest.mark.parametrize(
    ("codec", "options"), [("h264", {}), ("h264", B_FRAMES), ("vp8", {"codec": "libvpx", "keyint_min": 30})]
)
def test_with_a_key_frame_in_each_interval_only_those_are_decoded(codec, options):
    shown, requests = play(video(g=30, **options), codec=codec)
    assert {at: number for at, number in shown.items() if at >= 60} == {at: at for at in range(60, 360, 30)}
    assert not requests


@pytest.mark.parametrize("options", [{}, B_FRAMES])
@pytest.mark.parametrize(("key_frames", "interval"), [(60, 1), (45, 1), (30, 0.2), (60, 2), (999, 1)])
def test_pictures_stay_fresh_and_in_order_and_the_rest_is_spared(key_frames, interval, options):
    shown, _ = play(video(g=key_frames, **options), interval)
    assert oldest_age(shown) <= 1.1 * interval + (0.4 if options else 0.04)
    assert list(shown.values()) == sorted(set(shown.values()))
    assert all(0 <= at - number <= (12 if options else 0) for at, number in shown.items())
    needed = max(1 - 30 * interval / key_frames, 0.02) if key_frames < 999 else 1
    assert sum(at >= 120 for at in shown) <= 240 * needed


def test_frames_that_none_depends_on_are_spared():
    shown, _ = play(video(4, g=999, **B_FRAMES, **{"b-pyramid": "none"}))
    assert len(shown) > 20 and {number % 4 for number in shown.values() if 20 < number < 110} == {0}


@pytest.mark.parametrize("options", [{}, B_FRAMES])
def test_key_frames_that_stop_coming_are_not_waited_for(options):
    steady = video(4, g=30, **options)
    rest = encode(map(numbered_frame, range(120, 300)), **{"bf": 0, "g": 999, **options})
    for packet in rest:
        packet.pts += 120
    shown, _ = play(steady + rest)
    assert oldest_age(shown) < 2 and max(shown.values()) > 290


def test_the_last_change_before_a_sender_pauses_is_shown():
    decoder = SparingDecoder("h264", list)
    for at, packet in enumerate(video(4, g=30)[:100]):
        decoder.add(EncodedFrame(bytes(packet), at * 3000, False), at / 30, 1)
    assert decoder.deadline(1) == 4.5
    assert frame_number(decoder.catch_up(4.5).to_ndarray(format="rgb24")) == 99
    assert decoder.deadline(1) == math.inf


def test_after_a_loss_no_flawed_picture_is_shown_until_the_key_frame_that_is_asked_for():
    shown, requests = play(video(4, g=80), interval=0, lost={10})
    assert shown == {at: at for at in [*range(10), *range(80, 120)]}
    assert len(requests) == 3 and requests[0] == 11


def test_a_sender_that_gives_no_key_frame_is_shown_flawed_in_the_end():
    shown, _ = play(video(5, g=999), lost={10})
    assert 3 <= (min(at for at in shown if at > 10) - 10) / 30 < 3.5


@pytest.mark.parametrize("codec", ["h264", "vp8"])
def test_rubbish_brings_a_request_and_no_error(codec):
    requests = []
    decoder = SparingDecoder(codec, lambda: requests.append(1))
    for at, data in enumerate([b"\0", b"\0\0\1\x65\x88", b"\0\0\0\x9d\1\x2a", b"\xff" * 99]):
        assert decoder.add(EncodedFrame(data, at, False), at * 5, 1) is None
    assert requests
