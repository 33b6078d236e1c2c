"""One real `longwatch serve` is taken through every route, and its replies and files are compared."""

import io
import json
import re
import shutil
import subprocess
import sys
import time
import zlib
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

pytestmark = pytest.mark.slow

LONGWATCH = [sys.executable, "-c", "import sys; from longwatch.cli._main import main; sys.exit(main())"]
OFFER = f"""v=0
o=- 1 1 IN IP4 127.0.0.1
s=-
t=0 0
a=group:BUNDLE 0
m=video 9 UDP/TLS/RTP/SAVPF 96
c=IN IP4 127.0.0.1
a=mid:0
a=sendonly
a=rtcp-mux
a=rtpmap:96 VP8/90000
a=ice-ufrag:user
a=ice-pwd:{"p" * 22}
a=fingerprint:sha-256 {":".join(["00"] * 32)}
a=setup:actpass
""".replace("\n", "\r\n")  # no candidates, so the server sends nothing anywhere


def fixed_weight(name, weight):
    """The same on every machine and with every release of torch."""
    steps = np.random.RandomState(zlib.crc32(name.encode())).randint(-64, 64, weight.shape, dtype=np.int32)
    return torch.from_numpy(steps).float() / 256 + (weight.ndim == 1 and "bias" not in name)


def picture(seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (64, 64, 3), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def events(lines):
    return (json.loads(line[5:]) for line in lines if line.startswith("data:") and "[DONE]" not in line)


def tour(client, fields):
    """The facts of every route's reply."""
    facts = []

    def call(route, path=None, case="", **request):
        method, template = route.split()
        reply = client.request(method, path or template.format(stream="door"), **request)
        label = f"{route}{case} {reply.status_code}"
        kind = reply.headers.get("content-type", "").partition(";")[0]
        facts.append(f"{label} {kind}".strip())
        if kind == "application/json":
            facts.extend(fields(label, reply.json()))
            if reply.is_error:
                facts.append(f"{label} is {reply.json()['error']['code']}")
        elif kind == "text/event-stream":
            facts.extend(fields(f"{label} event", list(events(reply.iter_lines()))))
        return reply

    watch = {"condition": "a card is shown", "threshold": 1e-9, "debounce": 1, "cooldown": 10}
    chat = {"model": "door", "messages": [{"role": "user", "content": "What was there?"}], "max_tokens": 3}
    call("POST /v1/streams/{stream}/watches", json=watch)
    call("POST /v1/chat/completions", case=" too early", json=chat)
    for seed in range(17):  # one more than a segment, so that the policy has run
        call("POST /v1/streams/{stream}/frames", content=picture(seed))
    call("POST /v1/streams/{stream}/frames", case=" broken", content=b"no picture")
    call("POST /v1/chat/completions", json=chat)
    streamed = {**chat, "stream": True, "stream_options": {"include_usage": True}}
    call("POST /v1/chat/completions", case=" streamed", json=streamed)
    for path in ("/", "/healthz", "/readyz", "/metrics", "/v1/models", "/v1/models/{stream}", "/v1/streams"):
        call(f"GET {path}")
    call("GET /v1/streams/{stream}")
    call("GET /v1/streams/{stream}", "/v1/streams/nobody", " unknown")
    call("GET /v1/streams/{stream}/watches")
    moments = call("GET /v1/streams/{stream}/timeline").json()["data"]
    call("GET /v1/streams/{stream}/thumbnails/{file}", moments[-1]["thumbnail"])
    with client.stream("GET", "/v1/streams/door/alerts", headers={"Last-Event-ID": "0"}) as reply:
        facts.extend(fields("GET /v1/streams/{stream}/alerts 200 event", next(events(reply.iter_lines()))))

    call("GET /whip/{stream}", "/whip/other")
    offered = call(
        "POST /whip/{stream}", "/whip/other", content=OFFER, headers={"Content-Type": "application/sdp"}
    )
    call("GET /whip/{stream}/{session}", offered.headers["Location"])
    call("DELETE /whip/{stream}/{session}", offered.headers["Location"])
    watch_id = client.post("/v1/streams/other/watches", json=watch).json()["id"]
    call("DELETE /v1/streams/{stream}/watches/{id}", f"/v1/streams/other/watches/{watch_id}")
    call("POST /v1/streams/{stream}/forget", "/v1/streams/other/forget")
    call("DELETE /v1/streams/{stream}", "/v1/streams/other")
    return facts


@pytest.fixture(scope="module")
def served(tiny_model, fields, pytestconfig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    model, state = shutil.copytree(tiny_model, folder / "model"), folder / "state"
    weights = safetensors.torch.load_file(model / "model.safetensors")
    weights = {name: fixed_weight(name, weight) for name, weight in weights.items()}
    safetensors.torch.save_file(weights, model / "model.safetensors", {"format": "pt"})
    state.mkdir()
    [version_1] = (pytestconfig.rootpath / "tests").rglob("version-1.snapshot")
    shutil.copy(version_1, state / "old.snapshot")

    options = ["--model", model, "--state-dir", state, "--port", "0", "--device", "cpu", "--budget", "64"]
    options += ["--journal-mb", "0"]  # which loads no index
    with subprocess.Popen([*LONGWATCH, "serve", *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.fullmatch(r"Longwatch is at (\S+)\n", server.stdout.readline())[1]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                deadline = time.monotonic() + 300
                while client.get("/readyz").status_code != 200:
                    assert time.monotonic() < deadline
                    time.sleep(0.1)
                old = [client.get(f"/v1/streams/old{part}").json() for part in ("", "/timeline", "/watches")]
                facts, metrics = tour(client, fields), client.get("/metrics").text
            server.terminate()  # which saves the streams
            assert server.wait(120) == 0
        finally:
            server.kill()
    return SimpleNamespace(facts=facts, metrics=metrics, old=old, snapshot=state / "door.snapshot")


def test_routes_and_their_fields_stay(served, assert_kept):
    assert_kept("http", served.facts)


def test_metrics_and_their_labels_stay(served, assert_kept):
    facts = []
    for family in text_string_to_metric_families(served.metrics):
        if family.name.startswith("longwatch_") and not family.name.endswith("_created"):
            facts.append(f"{family.name} is a {family.type}")
            for sample in family.samples:
                labels = [f"{name}={value}" for name, value in sample.labels.items() if name != "le"]
                facts += [f"{family.name} has {label}" for label in labels]
    assert_kept("metrics", facts)


def test_a_snapshot_of_version_1_is_served(served):
    status, timeline, watches = served.old
    assert (status["frames_ingested"], status["frames_dropped"]) == (17, 2)
    assert (status["seen_until"], status["started_at"]) == (16, 1_798_000_000.5)
    assert [moment["time"] for moment in timeline["data"]] == [0, 15, 16, 17]
    assert [(watch["condition"], watch["alerts"]) for watch in watches["data"]] == [("a card is shown", 1)]


def test_snapshots_of_version_2_have_all_the_fields_of_version_1(served, fields, assert_kept):
    data = served.snapshot.read_bytes()
    assert zlib.crc32(data[:-4]) == int.from_bytes(data[-4:], "little")
    table = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    metadata = table.pop("__metadata__")
    assert (metadata["format"], metadata["version"]) == ("longwatch-snapshot", "2")
    facts = list(fields("stream", json.loads(metadata["stream"])))
    for name, entry in table.items():
        # Keys and values are stored in memory's type, which the format leaves open.
        dtype = "F32" if name.endswith(("keys", "values")) and entry["dtype"] == "F16" else entry["dtype"]
        facts.append(f"tensor {re.sub('[0-9]+$', 'ID', name)}: {dtype}, {len(entry['shape'])} axes")
    assert_kept("snapshot", facts)
