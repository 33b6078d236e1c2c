"""A simulated day before a fixed camera: what the journal still finds, and what a search costs by then."""

import dataclasses
import io
import itertools
import json
import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from longwatch.engine import Engine, Sighting, Stream
from longwatch.engine._base import EngineConfig, Pixels, check_choice, check_count
from longwatch.replay._bench.recall.material import FOOTAGE, FootageSet, pictures
from longwatch.replay._bench.recall.methods import JOURNAL, engine_for, median, stream_for
from longwatch.replay._bench.recall.story import (
    CARD_COLOURS,
    CARD_SHARES,
    EVENT_FRAMES,
    THING_SHARES,
    Event,
    Story,
    check_length,
)
from longwatch.replay._bench.recall.summary import rate
from longwatch.replay._run import progress

DAY_SECONDS, DAY_EVENTS, MIN_EVENTS = 86_400, 200, 8
STILL_SECONDS = 10  # between the frames of a still stretch
NEVER_SEEN = ("a giraffe", "a fire engine", "a teddy bear", "an elephant", "a school bus", "a violin")


class Day(Story):
    """One still view. Three things come once in the first hour, three once later, and the rest often."""

    def __init__(self, footage: FootageSet, length: int, seed: int) -> None:
        super().__init__(footage, "still", length, seed)
        rng, count = self.rng("day"), max(MIN_EVENTS, round(DAY_EVENTS * length / DAY_SECONDS))
        things, words = (rng.sample(list(pool), len(pool)) for pool in (footage.things, footage.words))
        early, late = ([things.pop(), words.pop(), words.pop()] for _ in range(2))
        later = late + [rng.choice(words if index % 2 else things) for index in range(count - 6)]
        gap, self.events = length // count, []
        for index, name in enumerate(early + rng.sample(later, len(later))):
            colour = None if name in footage.things else rng.choice(list(CARD_COLOURS))
            shares = CARD_SHARES if colour else THING_SHARES
            share = shares[1] if name in early + late else rng.choice(shares)
            start = index * gap + rng.randint(2, gap - 3)
            self.events.append(Event(name, colour, start, share, (rng.random(), rng.random())))
        self.first_hour = max(length // 24, len(early) * gap)
        self.seen_once = [[sought(e) for e in self.events if e.name in names] for names in (early, late)]

    def seconds_sampled(self) -> list[int]:
        around = (range(event.start - 1, event.start + EVENT_FRAMES + 1) for event in self.events)
        return sorted({*range(0, self.length, STILL_SECONDS), *itertools.chain(*around)})

    def _backdrop(self, index: int) -> Pixels:
        return pictures(self.footage.fixed)[0].copy()

    def _light(self, index: int) -> float:
        return 0.85 - 0.25 * math.cos(math.tau * index / DAY_SECONDS)


def sought(event: Event) -> str:
    return f"a card with the word {event.name}" if event.colour else event.name


def run_day(config: EngineConfig, footage: str, seconds: int | None, seed: int, as_json: bool) -> None:
    seconds = DAY_SECONDS if seconds is None else seconds
    check_choice("footage", footage, tuple(FOOTAGE))
    check_length(seconds)
    check_count("--seed", seed, least=0)
    with engine_for(config, [JOURNAL]) as engine, stream_for(engine, JOURNAL) as stream:
        engine.warm_up()
        report = {
            "format": "longwatch-recall-day",
            "version": 1,
            "engine": dataclasses.asdict(config),
            "options": {"footage": footage, "seconds": seconds, "seed": seed, "still_seconds": STILL_SECONDS},
        } | _measure(engine, stream, Day(FOOTAGE[footage], seconds, seed))
    print(json.dumps(report, indent=2) if as_json else _text(report))


def _measure(engine: Engine, stream: Stream, day: Day) -> dict[str, Any]:
    sampled, searches = day.seconds_sampled(), {}
    parts = {"first_hour": range(day.first_hour), "end": range(day.first_hour, day.length)}
    with progress("frames", len(sampled)) as advance:
        for (name, part), once in zip(parts.items(), day.seen_once, strict=True):
            for frame in day.frames([second for second in sampled if second in part]):
                stream.add_frame(*frame)
                advance()
            stream.save(saved := io.BytesIO())
            timings = {"once": _timed(engine, saved, once), "never": _timed(engine, saved, NEVER_SEEN)}
            searches[name] = {"at": part.stop, **timings}
    texts, sightings = dict.fromkeys([*map(sought, day.events), *NEVER_SEEN]), {}
    with progress("searches", len(texts)) as advance:
        for text in texts:
            sightings[text] = stream.find(text)
            advance()
    journal = dataclasses.asdict(stream.journal)
    return {"frames": len(sampled), "journal": journal, "searches": searches} | judge(day.events, sightings)


def judge(events: Sequence[Event], sightings: dict[str, list[Sighting]]) -> dict[str, Any]:
    """A sighting finds an event only if both its ends are within a second of it."""

    def shows(sighting: Sighting, event: Event) -> bool:
        is_within = event.start - 1 <= sighting.start and sighting.end <= event.frames[-1] + 1
        return is_within and sighting.start <= event.frames[-1] and event.start <= sighting.end

    def found(is_counted: Callable[[Event], bool]) -> dict[str, Any]:
        return rate(event not in missed for event in filter(is_counted, events))

    missed = [event for event in events if not any(shows(each, event) for each in sightings[sought(event)])]
    false = [
        {"text": text, "start": each.start, "end": each.end}
        for text, own in sightings.items()
        for each in own
        if not any(shows(each, event) for event in events if sought(event) == text)
    ]
    return {
        "found": found(lambda event: True),
        "things_found": found(lambda event: event.colour is None),
        "cards_found": found(lambda event: event.colour is not None),
        "missed": [{"text": sought(event), "start": event.start, "share": event.share} for event in missed],
        "false_sightings": false,
    }


def _timed(engine: Engine, saved: io.BytesIO, texts: Iterable[str]) -> dict[str, float | None]:
    """Each on a fresh copy of the stream, which has no verdicts or detections from an earlier search."""
    seconds, looks = [], []
    for text in texts:
        saved.seek(0)
        with engine.restore(saved) as stream:
            counter, started_at = itertools.count(), time.perf_counter()
            stream.find(text, on_look=counter.__next__)
            seconds.append(time.perf_counter() - started_at)
            looks.append(next(counter))
    return {"median_seconds": median(seconds), "median_looks": median(looks)}


def _text(report: dict[str, Any]) -> str:
    journal = report["journal"]
    lines = [
        f"{report['options']['seconds']:,} s in {report['frames']:,} frames: "
        f"still stretches are sampled every {STILL_SECONDS} s",
        "Events found: {right} of {asked} ({percent}%)".format_map(report["found"]),
        f"False sightings: {len(report['false_sightings'])}",
        f"Journal: {journal['num_bytes'] / 1e6:.1f} MB in {journal['keyframes']:,} keyframes",
    ]
    for each in report["searches"].values():
        once, never = (each[kind]["median_seconds"] for kind in ("once", "never"))
        lines.append(f"Median search at {each['at']:,} s: {once:.2f} s if seen once, {never:.2f} s if never")
    return "\n".join(lines)
