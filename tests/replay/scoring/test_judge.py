"""The judge, against a mock of the chat API on the loopback interface."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from longwatch.replay._scoring import judge as judging


class MockJudge(BaseHTTPRequestHandler):
    """Follows `server.script`, of statuses and texts, and after it says yes where the texts are equal."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        case = json.loads(body["messages"][-1]["content"])
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **body, **case})
        same = case["prediction"] == case["reference"]
        usual = "{'pred': 'Yes', 'score': 4.8}" if same else '```json\n{"score": 1, "pred": "no"}\n```'
        step = self.server.script.pop(0) if self.server.script else usual
        if step is None:
            return  # drops the connection
        reply = (
            {"choices": [{"message": {"content": step}}]} if isinstance(step, str) else {"error": "secret"}
        )
        self.send_response(200 if isinstance(step, str) else step)
        if step == 429:
            self.send_header("Retry-After", "7")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def judge(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), MockJudge) as server:
        server.requests, server.script, server.waits = [], [], []
        server.options = (
            "--judge-url",
            f"http://127.0.0.1:{server.server_port}/v1/",
            "--judge-model",
            "mock",
        )
        monkeypatch.setattr(judging, "sleep", server.waits.append)
        monkeypatch.setenv("LONGWATCH_JUDGE_KEY", "secret")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(write_run):
    row = {"kind": "open", "question": "What?", "answer": "Tea"}
    replies = ["Tea", "Tea", 'Say "yes"\n}', " ", None]
    return write_run("rvs-ego", [row | {"reply": reply} for reply in replies])


def test_without_a_judge_answers_wait_and_no_accuracy_is_made_up(longwatch, run):
    score = longwatch("score", "rvs-ego", run, "--json")
    assert (score["accuracy"], score["strict_accuracy"], score["judge"], score["unjudged"]) == (
        None,
        None,
        None,
        3,
    )


def test_verdicts_give_accuracy_and_a_truncated_score(longwatch, run, judge):
    score = longwatch("score", "rvs-ego", run, "--json", *judge.options)
    assert (score["accuracy"], score["strict_accuracy"]) == (50, 40)
    assert (score["judge"], score["judge_score"], score["unjudged"]) == ("mock", (4 + 4 + 1 + 0) / 4, 0)
    first, second = judge.requests
    assert (first["path"], first["key"], first["model"]) == ("/v1/chat/completions", "Bearer secret", "mock")
    assert second["prediction"] == 'Say "yes"\n}'
    assert "secret" not in (run / "verdicts.jsonl").read_text()


def test_verdicts_are_kept_for_each_judge_and_need_no_url(longwatch, run, judge):
    first = longwatch("score", "rvs-ego", run, "--json", *judge.options)
    assert longwatch("score", "rvs-ego", run, "--json", *judge.options) == first
    assert longwatch("score", "rvs-ego", run, "--json") == first
    assert len(judge.requests) == 2
    judge.script += ["{'pred': 'no', 'score': 0}"] * 2
    assert longwatch("score", "rvs-ego", run, "--json", *judge.options[:3], "harsh")["accuracy"] == 0
    assert longwatch("score", "rvs-ego", run, "--json")["judge"] == "harsh"
    assert longwatch("score", "rvs-ego", run, "--json", "--judge-model", "mock") == first


def test_passing_faults_and_unreadable_verdicts_are_tried_again(longwatch, run, judge):
    judge.script += [500, None, 429, "I can't say", "{'pred': 'yes', 'score': 10}"]
    assert longwatch("score", "rvs-ego", run, "--json", *judge.options)["judge_score"] == 2.25
    assert judge.waits == [1, 2, 7]


def test_an_answer_that_never_gets_a_verdict_stays_unjudged(longwatch, run, judge):
    judge.script += ["{'pred': 'yes', 'score': 5}", *["Hmm"] * judging.ATTEMPTS]
    assert longwatch("score", "rvs-ego", run, "--json", *judge.options)["unjudged"] == 1


def test_a_judge_that_stays_down_loses_no_verdict(longwatch, refusal, run, judge):
    judge.script += ["{'pred': 'yes', 'score': 5}", *[503] * judging.ATTEMPTS]
    assert "status 503" in refusal("score", "rvs-ego", run, *judge.options, status=1)
    with (run / "verdicts.jsonl").open("a") as cache:
        cache.write('{"version":1,"ju')
    judge.requests.clear()
    for _ in range(2):
        assert longwatch("score", "rvs-ego", run, "--json", *judge.options)["unjudged"] == 0
    assert len(judge.requests) == 1


@pytest.mark.parametrize(("status", "message"), [(401, "status 401"), (200, "not a chat completion")])
def test_a_wrong_key_or_url_costs_one_request(refusal, run, judge, status, message):
    judge.script.append(status)
    line = refusal("score", "rvs-ego", run, *judge.options)
    assert message in line and "secret" not in line
    assert len(judge.requests) == 1


def test_bad_judge_options_are_refused(refusal, run, judge):
    assert "needs --judge-model" in refusal("score", "rvs-ego", run, *judge.options[:2])
    assert "http://" in refusal("score", "rvs-ego", run, "--judge-url", "v1", "--judge-model", "mock")
    cache = ("--judge-cache", run / "results.jsonl")
    assert "not a cache of verdicts" in refusal("score", "rvs-ego", run, *judge.options, *cache)
    assert not judge.requests


def test_other_tools_open_answers_are_judged_too(tmp_path, longwatch, judge):
    rows = [
        {"id": n, "question": "What?", "answer": "Tea", "pred": each} for n, each in enumerate(["Tea", "No"])
    ]
    (tmp_path / "pred.json").write_text("\n".join(map(json.dumps, rows)))
    for _ in range(2):  # the cache beside the outputs is not taken for more of them
        assert longwatch("score", "rvs-movie", tmp_path, "--json", *judge.options)["accuracy"] == 50
