"""Tiny checkpoints with random weights, saved as a user's would be. For invariants and parity only."""

import lzma
from pathlib import Path

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from longwatch.engine._journal.common_things import COMMON_THINGS

# The tokenizer.json of Hugging Face's SmolVLM2-256M-Video-Instruct (Apache-2.0), less its white space.
TOKENIZER_FILE = Path(__file__).with_name("smolvlm-tokenizer.json.xz")


def save_randomized(model, folder):
    """The default initialisation is so small that attention is flat and positions barely matter."""
    generator = torch.Generator().manual_seed(0)
    for name, parameter in model.named_parameters():
        values = torch.randn(parameter.shape, generator=generator)
        if parameter.ndim > 1:
            parameter.data = values * (1 if "embed_tokens" in name else 1.5 / parameter[0].numel() ** 0.5)
        else:
            parameter.data = values * 0.2 + ("bias" not in name)
    model.save_pretrained(folder)
    return str(folder)


def smolvlm_tokenizer():
    words = Tokenizer.from_buffer(lzma.decompress(TOKENIZER_FILE.read_bytes()))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end_of_utterance>", pad_token="<|im_end|>"
    )


def save_smolvlm(folder, positions=8192, layers=4, text=None, vision=None, scale_factor=2):
    """The real tokenizer, and 16 tokens a frame. `text` and `vision` replace parts of the tiny shape."""
    tokenizer = smolvlm_tokenizer()
    tokenizer.save_pretrained(folder)
    config = transformers.SmolVLMConfig(
        text_config={
            "model_type": "llama",
            "vocab_size": len(tokenizer),
            "hidden_size": 32,
            "intermediate_size": 64,
            "num_hidden_layers": layers,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "head_dim": 16,
            "max_position_embeddings": positions,
        }
        | (text or {}),
        vision_config={
            "hidden_size": 16,
            "intermediate_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "image_size": 64,
            "patch_size": 8,
        }
        | (vision or {}),
        scale_factor=scale_factor,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
    )
    return save_randomized(transformers.SmolVLMForConditionalGeneration(config), folder)


def save_index(folder):
    """SigLIP's shape, with a token for each word that it is given."""
    words = Tokenizer(models.WordLevel({"</s>": 0, "?": 1, "dog": 2}, unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 0)])
    words.save(str(folder / "tokenizer.json"))
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.SiglipConfig(
        text_config=shape | {"vocab_size": 3, "max_position_embeddings": 16},
        vision_config=shape | {"image_size": 32, "patch_size": 8},
    )
    vectors = torch.randn(len(COMMON_THINGS), 32, generator=torch.Generator().manual_seed(0))
    save_file({"vectors": torch.nn.functional.normalize(vectors)}, f"{folder}/common-things")
    return save_randomized(transformers.SiglipModel(config), folder)


def use_index(monkeypatch, folder):
    monkeypatch.setattr("longwatch.engine._journal.index.INDEX_MODEL", folder)
    monkeypatch.setattr("longwatch.engine._journal.index.load_detector", lambda _: None)
    monkeypatch.setattr("longwatch.engine._journal.index.load_referee", lambda _: None)
    monkeypatch.setattr("longwatch.engine._journal.common_things.VECTORS_FILE", f"{folder}/common-things")
    monkeypatch.setattr("longwatch.engine._journal.journal.SCREENS", ())  # it would see screens at random
