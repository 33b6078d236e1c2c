"""Steady questions, put to the streams in turn. Some are abandoned, as by a client that is killed."""

import itertools
import json
import threading
import time

import httpx

from _soak.verdict import Record

QUESTIONS = (
    "What is in view now?",
    "Describe the video.",
    "When did you last see a cat?",
    "Why is the ball moving?",
    "What happened at the start?",
    "Is there a cat?",
    "How many times did a cat appear?",
)
LISTS = ("sightings?q=a cat", "events")
LIST_EVERY = 9
ABANDON_EVERY = 5
MAX_TOKENS = 16


def ask_steadily(
    client: httpx.Client, names: list[str], interval: float, record: Record, stop: threading.Event
) -> None:
    due = time.monotonic()
    for number, name, question in zip(itertools.count(1), itertools.cycle(names), itertools.cycle(QUESTIONS)):
        if stop.wait(due - time.monotonic()):
            return
        due = time.monotonic() + interval
        try:
            ttft = _ask(client, name, question, abandons=number % ABANDON_EVERY == 0)
            if number % LIST_EVERY < len(LISTS):
                client.get(f"/v1/streams/{name}/{LISTS[number % LIST_EVERY]}").raise_for_status()
        except Exception as error:  # a thread that died of it would leave the soak looking healthy
            record.failed_answers.append(f"question {number} to {name}: {error!r}")
            continue
        if ttft is None:
            record.abandoned_answers += 1
        else:
            record.ttfts.append(ttft)


def _ask(client: httpx.Client, name: str, question: str, abandons: bool) -> float | None:
    """The seconds to the first text of a whole answer, or None for one that was left midway."""
    messages = [{"role": "user", "content": question}]
    body = {"model": name, "messages": messages, "max_tokens": MAX_TOKENS, "stream": True}
    asked_at, ttft = time.monotonic(), None
    with client.stream("POST", "/v1/chat/completions", json=body) as reply:
        if not reply.is_success:
            raise RuntimeError(f"{reply.status_code} {reply.read().decode()}")
        events = (line.removeprefix("data: ") for line in reply.iter_lines() if line.startswith("data: "))
        is_finished = False
        for chunk in (json.loads(event) for event in events if event != "[DONE]"):
            if "error" in chunk:
                raise RuntimeError(chunk["error"]["message"])
            [choice] = chunk["choices"]
            is_finished = choice["finish_reason"] is not None
            if ttft is None and choice["delta"].get("content"):
                if abandons:
                    return None
                ttft = time.monotonic() - asked_at
    if ttft is None or not is_finished:
        raise RuntimeError("the answer was empty or cut short")
    return ttft
