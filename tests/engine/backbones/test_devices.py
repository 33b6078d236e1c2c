"""GPUs that this build of torch can't use. Their replies are staged, so these run on any machine."""

import pytest
import torch

from longwatch.engine import InputError
from longwatch.engine._model import choose_placement

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nSearch for `cudaError`"


@pytest.fixture
def failing_gpu(monkeypatch):
    def stage(message):
        def launch(*_, **__):
            raise RuntimeError(message)

        replies = {
            "is_available": True,
            "device_count": 1,
            "get_device_capability": (6, 1),
            "get_device_name": "GeForce GTX 1080",
            "get_arch_list": ["sm_75", "sm_90"],
        }
        for name, reply in replies.items():
            monkeypatch.setattr(torch.cuda, name, lambda *_, reply=reply: reply)
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch, "ones", launch)

    return stage


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (NO_KERNEL, "built for sm_75, sm_90, and the GeForce GTX 1080 is sm_61"),
        ("The NVIDIA driver on your system is too old (found version 12020).\nUpdate it", "too old"),
    ],
)
def test_an_unusable_gpu_is_refused_in_one_line_and_auto_takes_the_cpu(failing_gpu, caplog, message, cause):
    failing_gpu(message)
    with pytest.raises(InputError, match=cause) as refusal:
        choose_placement("cuda", "auto")
    assert "\n" not in str(refusal.value)
    assert choose_placement("auto", "auto") == choose_placement("cpu", "auto")
    assert "Running on the CPU" in caplog.text and cause in caplog.text


def test_a_build_without_cuda_says_so(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    with pytest.raises(InputError, match=r"built without CUDA.*TORCH_INDEX_URL"):
        choose_placement("cuda", "auto")
