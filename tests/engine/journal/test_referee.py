"""The referee's layers against transformers', on random weights. test_real_model.py runs the real one."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from longwatch.engine._backbones import CLIP_STATISTICS, normalize
from longwatch.engine._base import finish
from longwatch.engine._journal import referee
from longwatch.engine._model import choose_placement
from support.cards import noise
from support.needs import needs_cuda
from support.tiny import save_randomized

WORDS = ["?", "is", "it", "red", "yes", "no", "start", "end"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.save(str(tmp_path / "tokenizer.json"))
    shape = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.BlipConfig(
        text_config=shape | {"vocab_size": len(WORDS), "bos_token_id": 6, "sep_token_id": 7},
        vision_config=shape | {"image_size": 32, "patch_size": 8},
    )
    saved = save_randomized(transformers.BlipForQuestionAnswering(config), tmp_path)
    monkeypatch.setattr(referee, "REFEREE_MODEL", saved)
    return saved


@pytest.mark.parametrize(
    ("device", "precision", "tolerance"),
    [("cpu", "exact", 1e-4), ("cpu", "auto", 0.1), pytest.param("cuda", "auto", 0.1, marks=needs_cuda)],
)
@pytest.mark.parametrize("begun", [[], [3, 4]])
@torch.inference_mode()
def test_its_logits_are_transformers(folder, device, precision, tolerance, begun):
    stock, rgb = transformers.BlipForQuestionAnswering.from_pretrained(folder), noise(0, 32, 32)
    image = normalize(torch.tensor(rgb).permute(2, 0, 1), torch.zeros(1), CLIP_STATISTICS)
    seen = stock.vision_model(image[None])[0]
    asked = stock.text_encoder(torch.tensor([[1, 2, 3, 0]]), encoder_hidden_states=seen)[0]
    expected = stock.text_decoder(torch.tensor([[6, *begun]]), encoder_hidden_states=asked).logits[0, -1]

    own = referee.load_referee(choose_placement(device, precision))
    logits = finish(own.next_token(finish(own.see(rgb)), "is it red?", begun))
    torch.testing.assert_close(logits, expected, atol=tolerance * float(expected.std()), rtol=0)


@torch.inference_mode()
def test_a_question_of_any_length_or_characters_is_taken(folder):
    own = referee.load_referee(choose_placement("cpu", "exact"))
    assert finish(own.next_token(finish(own.see(noise(0))), "red \ud800 " * 600)).isfinite().all()


def test_a_missing_referee_is_a_warning(monkeypatch, caplog):
    monkeypatch.setattr(referee, "REFEREE_MODEL", "./no-such-referee")
    assert referee.load_referee(choose_placement("cpu", "exact")) is None
    assert "There is no referee" in caplog.text
