"""Checkpoints as they are published and cached: quantised, half downloaded, or behind a silent hub."""

import hashlib
import json
import select
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import pytest
import torch
from safetensors.torch import load_file, save, save_file

from longwatch.engine import Engine, InputError
from longwatch.engine._model import checkpoint, find_description, find_weights

NAME, COMMIT = "someone/model", "a" * 40
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
FILES = {
    "config.json": b'{"model_type": "smolvlm", "text_config": {}}',
    "preprocessor_config.json": b'{"image_mean": [0.1, 0.2, 0.3]}',
    "tokenizer.json": b'{"model": {}}',
    "tokenizer_config.json": b"{}",
    "model.safetensors.index.json": json.dumps({"weight_map": dict(zip("ab", SHARDS, strict=True))}).encode(),
    **{shard: save({key: torch.ones(1)}) for key, shard in zip("ab", SHARDS, strict=True)},
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.partition("?")[0].rpartition("/")[2]
        if "/resolve/" in self.path:
            body = FILES[name]
        elif "/tree/" in self.path:
            listing = [
                {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for path, data in FILES.items()
            ]
            body = json.dumps(listing).encode()
        else:
            body = json.dumps(
                {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": n} for n in FILES]}
            ).encode()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def use_hub(monkeypatch):
    def use(port):
        address = f"http://127.0.0.1:{port}"
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    return use


@pytest.fixture
def cached(use_hub, tmp_path, monkeypatch):
    """The model's folder after a download, from a hub that is still up."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        use_hub(server.server_port)
        try:
            yield fetch()
        finally:
            server.shutdown()


@pytest.fixture
def silent_hub(use_hub, monkeypatch):
    """It takes connections and never replies. Gives a function that tells whether one came."""
    monkeypatch.setattr(checkpoint, "HUB_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        use_hub(listener.getsockname()[1])
        yield lambda: bool(select.select([listener], [], [], 0)[0])


def fetch():
    return find_weights(NAME, find_description(NAME))


def lose(folder, name):
    (folder / name).resolve().unlink()
    (folder / name).unlink()


def drop_listing(folder):
    """As in a cache that transformers or an older client filled."""
    shutil.rmtree(folder.parents[1] / "trees")


@pytest.mark.parametrize("has_listing", [True, False])
def test_a_cached_model_never_calls_the_hub(cached, silent_hub, has_listing):
    if not has_listing:
        drop_listing(cached)
    assert fetch() == cached and not silent_hub()


@pytest.mark.parametrize(
    ("name", "has_listing"),
    [(name, True) for name in FILES] + [(name, False) for name in FILES if "preprocessor" not in name],
)
def test_a_half_downloaded_model_completes_itself(cached, name, has_listing):
    lose(cached, name)
    if not has_listing:
        drop_listing(cached)
    assert {path.name: path.read_bytes() for path in fetch().iterdir()} == FILES


def test_a_silent_hub_is_given_up_on(cached, silent_hub):
    lose(cached, "preprocessor_config.json")  # which a model can do without
    assert fetch() == cached and silent_hub()
    lose(cached, SHARDS[1])
    with pytest.raises(InputError, match=r"could not be downloaded: .*timed out"):
        fetch()


@pytest.mark.parametrize(
    ("settings", "method"),
    [
        ({"quantization_config": {"quant_method": "awq", "bits": 4, "version": "gemm"}}, "AWQ"),
        ({"quantization_config": {"quant_method": "gptq", "bits": 4}}, "GPTQ"),
        ({"quantization_config": {"quant_method": "fp8", "fmt": "e4m3"}}, "FP8"),
        ({"quantization_config": {"quant_method": "bitsandbytes", "load_in_4bit": True}}, "bitsandbytes"),
        ({"quantization_config": {"load_in_8bit": True}}, "bitsandbytes"),
        (
            {"text_config": {"quantization_config": {"quant_method": "compressed-tensors"}}},
            "compressed-tensors",
        ),
        ({"quantization": {"group_size": 64, "bits": 4}}, "MLX"),
    ],
)
def test_a_quantised_model_is_refused_by_name_before_its_weights_are_sought(tmp_path, settings, method):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "qwen2_5_vl"} | settings))
    with pytest.raises(InputError, match=rf"is quantised \({method}\)"):
        Engine(tmp_path)


@pytest.mark.parametrize("name", ["ggml-org/SmolVLM2-2.2B-Instruct-GGUF", "./model-Q8_0.gguf"])
def test_gguf_is_refused_by_name(name, silent_hub):
    with pytest.raises(InputError, match=r"is quantised \(GGUF\)"):
        Engine(name)


@pytest.mark.parametrize(("dtype", "method"), [(torch.float8_e4m3fn, "FP8"), (torch.int8, "type I8")])
def test_quantised_weights_are_refused_though_the_configuration_hides_it(tiny_model, tmp_path, dtype, method):
    path = Path(shutil.copytree(tiny_model, tmp_path / "model")) / "model.safetensors"
    weights = {name: each.clone() for name, each in load_file(path).items()}
    name = next(name for name in weights if "down_proj" in name)
    save_file(weights | {name: weights[name].to(dtype)}, path)
    with pytest.raises(InputError, match=f"is quantised .*{method}"):
        Engine(path.parent)
