import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import openai
import pytest

from longwatch.server._base import limits
from support.serving import eventually


@pytest.fixture
def client(server):
    server.post_frame("door")
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client:
        yield client


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def ask(client, *messages, **fields):
    return client.chat.completions.create(**{"model": "door", **fields}, messages=messages or [user("What?")])


def test_a_whole_answer(server, client):
    reply = ask(client, temperature=0.7)
    [choice] = reply.choices
    assert (choice.message.content, choice.finish_reason, reply.model) == ("A grey card.", "stop", "door")
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens, reply.usage.total_tokens) == (7, 3, 10)
    seen_until = server.status("door")["seen_until"]
    times = {"seen_until": seen_until, "ttft": 0.3, "tpot": 0.02}
    assert reply.longwatch == {**times, "scope": "memory", "evidence": []}


def test_progress_is_neither_text_nor_a_first_token(server, client):
    server.backend.looks, count = (3, 9), server.metric("time_to_first_token_seconds_count")
    server.backend.may_finish.clear()
    chunks = ask(client, stream=True)
    _, *progress = (next(chunks) for _ in range(3))
    assert [(each.choices[0].delta.to_dict(), each.longwatch) for each in progress] == [
        ({}, {"looks": 3}),
        ({}, {"looks": 9}),
    ]
    assert server.metric("time_to_first_token_seconds_count") == count
    server.backend.may_finish.set()
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "A grey card."
    assert ask(client).choices[0].message.content == "A grey card."


def test_text_arrives_before_the_answer_ends(server, client):
    server.backend.may_finish.clear()
    chunks = ask(client, stream=True, stream_options={"include_usage": True})
    assert next(chunks).choices[0].delta.role == "assistant"
    assert next(chunks).choices[0].delta.content == "A "
    server.backend.may_finish.set()
    *text, ending, usage = chunks
    assert "".join(chunk.choices[0].delta.content for chunk in text) == "grey card."
    assert ending.choices[0].finish_reason == "stop" and ending.longwatch["ttft"] == 0.3
    assert (usage.choices, usage.usage.completion_tokens) == ([], 3)


def test_streams_are_the_models(client):
    assert [model.id for model in client.models.list()] == ["door"]
    assert client.models.retrieve("door").id == "door"
    for stream in (False, True):
        with pytest.raises(openai.NotFoundError, match="The streams are: door"):
            ask(client, model="gpt", stream=stream)


def test_messages_become_a_question_and_a_bounded_history(server, client):
    turns = [message for n in range(20) for message in (user(f"q{n}"), assistant(f"a{n}"))]
    last = user([{"type": "text", "text": "And"}, {"type": "text", "text": "now?"}])
    ask(client, {"role": "system", "content": "Be brief."}, assistant("Hi"), *turns, last, max_tokens=5)
    [question] = server.backend.questions
    assert (question.instructions, question.text, question.max_tokens) == ("Be brief.", "And\nnow?", 5)
    assert question.history == tuple((f"q{n}", f"a{n}") for n in range(20 - limits.MAX_HISTORY_TURNS, 20))


@pytest.mark.parametrize(
    ("system", "instructions"),
    [
        ("You are a helpful assistant.", ""),
        ("You are ChatGPT, a large language model trained by OpenAI.\nBe brief.", "Be brief."),
        ("You are looking at a gate. Be brief.", "You are looking at a gate. Be brief."),
    ],
)
def test_an_opening_that_only_names_the_assistant_is_left_out(server, client, system, instructions):
    ask(client, {"role": "system", "content": system}, user("Who?"))
    assert server.backend.questions[0].instructions == instructions


TOOL = {"type": "function", "function": {"name": "time", "parameters": {"type": "object", "properties": {}}}}
CALL = {"id": "1", "type": "function", "function": {"name": "time", "arguments": "{}"}}
PICTURE = {"type": "image_url", "image_url": {"url": "data:,"}}
NULLABLE = "tools tool_choice stop n response_format max_tokens max_completion_tokens stream stream_options"


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": [TOOL]},
        {"tools": [TOOL], "tool_choice": "auto", "parallel_tool_calls": True},
        {"tools": [], "tool_choice": "none", "stop": [], "n": 1},
        {"tool_choice": {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [TOOL]}}},
        {"functions": [TOOL["function"]], "function_call": "auto"},
        {"response_format": {"type": "text"}, "stop": "", "max_tokens": -1, "user": "7", "seed": 1},
        dict.fromkeys(NULLABLE.split()),
    ],
)
def test_what_front_ends_send_unasked_gets_a_text_answer(server, client, fields):
    [choice] = server.ask("door", **fields).raise_for_status().json()["choices"]
    assert choice["message"]["content"] == "A grey card." and not server.backend.questions[0].stops


@pytest.mark.parametrize(
    ("messages", "history"),
    [
        ([user(["Who?"]), assistant("")], ()),
        ([user("Who?"), assistant("Wait.") | {"tool_calls": [CALL]}, {"role": "tool", "content": "9"}], ()),
        ([user("x" * 2001), user("Who?")], ()),
        ([user("Hi"), assistant(None), user("Who?") | {"name": "Ann", "tool_calls": None}], ()),
        (
            [user([PICTURE, {"type": "text", "text": "This?"}]), assistant("No."), user("Who?")],
            (("This?", "No."),),
        ),
        (
            [
                user("Time?"),
                assistant(None) | {"tool_calls": [CALL]},
                {"role": "tool", "tool_call_id": "1", "content": [{"type": "text", "text": "9"}]},
                assistant([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Nine."}]),
                user("Who?"),
            ],
            (("Time?", "Nine."),),
        ),
    ],
)
def test_tool_calls_and_refused_messages_stay_out_of_the_question(server, client, messages, history):
    system = {"role": "developer", "content": [{"type": "text", "text": "Tell the time now. " * 2000}]}
    ask(client, system, *messages)
    [question] = server.backend.questions
    assert (question.text, question.history, len(question.instructions)) == ("Who?", history, 38_000)


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"messages": [user("  ")]}, 400, "empty"),
        ({"messages": [{"role": "system", "content": "Be brief."}, user(None)]}, 400, "empty"),
        ({"messages": [user("x" * 2001)]}, 413, "2,001 characters"),
        ({"messages": []}, 400, "messages"),
        ({"messages": [user("a"), assistant("b")]}, 400, "last message"),
        ({"messages": [user([{"type": "image_url", "image_url": {"url": "data:,"}}])]}, 400, "text only"),
        ({"max_tokens": 0}, 400, "max_tokens"),
        ({"stream": "no"}, 400, "stream"),
        ({"model": None}, 400, "model"),
        ({"longwatch": {"scope": "later"}}, 400, "choose from auto, now, past, memory"),
        ({"longwatch": {"since": "noon"}}, 400, "longwatch.since"),
        ({"longwatch": {"until": True}}, 400, "longwatch.until"),
        ({"longwatch": {"since": 9, "until": 2}}, 400, "is after until"),
        ({"longwatch": {"from": 9}}, 400, "longwatch.from"),
        ({"longwatch": "past"}, 400, "longwatch"),
        ({"n": 2}, 400, "n above 1"),
        ({"stop": ["."] * 65}, 400, "stop"),
        ({"stop": [3]}, 400, "stop"),
        ({"max_tokens": -2}, 400, "max_tokens"),
        ({"tool_choice": "required"}, 400, "never a tool call"),
        ({"tool_choice": {"type": "function", "function": {"name": "time"}}}, 400, "tool_choice"),
        (
            {"tool_choice": {"type": "allowed_tools", "allowed_tools": {"mode": "required"}}},
            400,
            "tool_choice",
        ),
        ({"function_call": {"name": "time"}}, 400, "function_call"),
        ({"response_format": {"type": "json_object"}}, 400, "never JSON"),
    ],
)
def test_a_bad_request_never_reaches_the_engine(server, client, fields, status, cause):
    reply = server.ask("door", **fields)
    assert reply.status_code == status and cause in reply.json()["error"]["message"]
    assert not server.backend.questions


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", rb'{"model": "\ud800"}', b"[" * 5000])
def test_broken_json_is_refused(server, body):
    assert server.post("/v1/chat/completions", content=body).status_code == 400


def test_a_question_waits_for_a_first_frame_that_is_on_its_way(server):
    server.backend.may_ingest.clear()
    with ThreadPoolExecutor(2) as pool:
        pool.submit(server.post_frame, "door")
        eventually(lambda: server.backend.num_ingesting)
        answer = pool.submit(server.ask, "door")
        with pytest.raises(TimeoutError):
            answer.result(0.3)
        server.backend.may_ingest.set()
    assert answer.result().status_code == 200


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_cancels_its_answer(server, client, stream):
    cancelled_before = server.metric("questions_total", outcome="cancelled")
    server.backend.may_finish.clear()
    with contextlib.closing(HTTPConnection("127.0.0.1", server.base_url.port)) as connection:
        body = {"model": "door", "messages": [user("What?")], "stream": stream}
        connection.request("POST", "/v1/chat/completions", json.dumps(body))
        eventually(lambda: server.backend.num_answering)
    eventually(lambda: server.metric("questions_total", outcome="cancelled") == cancelled_before + 1)
    assert server.backend.num_answering == 0


def test_waiting_questions_are_limited(server, client):
    server.backend.may_finish.clear()
    waiting = [ask(client, stream=True) for _ in range(limits.MAX_WAITING_QUESTIONS)]
    with pytest.raises(openai.RateLimitError):
        ask(client)
    server.backend.may_finish.set()
    assert all(list(chunks)[-1].choices[0].finish_reason == "stop" for chunks in waiting)
    assert ask(client).choices


def test_a_failure_midway_is_an_error_and_not_a_short_answer(server, client):
    server.backend.answer_error = RuntimeError("an inner detail")
    with pytest.raises(openai.APIError, match="log has the cause"):
        list(ask(client, stream=True))
    with pytest.raises(openai.InternalServerError, match="log has the cause"):
        ask(client)


def test_deleting_the_stream_ends_its_answer(server, client):
    server.backend.may_finish.clear()
    chunks = ask(client, stream=True)
    server.delete("/v1/streams/door")
    server.backend.may_finish.set()
    with pytest.raises(openai.APIError, match="was closed"):
        list(chunks)
