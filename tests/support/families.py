"""Tiny random checkpoints of the papers' models, with transformers' own processors saved beside them."""

import transformers
from tokenizers.pre_tokenizers import ByteLevel

from support.tiny import save_randomized

POSITIONS = 6144
SPECIAL_TOKENS = [
    "<|im_start|>",
    "<|im_end|>",
    "<|vision_start|>",
    "<|vision_end|>",
    "<|image_pad|>",
    "<|video_pad|>",
]
SPECIAL_TOKENS += ["<image>", "<video>"]
CHAT_ML = "<|im_start|>user\n<|vision_start|><|video_pad|><|vision_end|>{}<|im_end|>\n<|im_start|>assistant\n"
PROMPTS = {  # what each publisher's chat template gives for one video and a question
    "llava": "<|im_start|>user <video>\n{}<|im_end|><|im_start|>assistant\n",
    "qwen2_5": "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n" + CHAT_ML,
    # The processor marks each pair. Only newer ones then drop the template's marks around the whole video.
    "qwen3": CHAT_ML.replace("<|vision_start|><|video_pad|><|vision_end|>", "<|video_pad|>"),
}


def _tokenizer():
    vocabulary = {
        character: index for index, character in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>"])
    }
    tokenizer = transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[])
    tokenizer.add_special_tokens({"additional_special_tokens": SPECIAL_TOKENS})
    return tokenizer


def _text_config(tokenizer, **rope):
    return {
        "vocab_size": len(tokenizer),
        "hidden_size": 64,
        "intermediate_size": 64,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": POSITIONS,
        "rope_parameters": {"rope_type": "default", "rope_theta": 1000.0} | rope,
        "bos_token_id": None,
        "eos_token_id": tokenizer.convert_tokens_to_ids("<|im_end|>"),
    }


def _qwen_token_ids(tokenizer):
    names = {
        "image": "image_pad",
        "video": "video_pad",
        "vision_start": "vision_start",
        "vision_end": "vision_end",
    }
    return {f"{key}_token_id": tokenizer.convert_tokens_to_ids(f"<|{name}|>") for key, name in names.items()}


def _llava(tokenizer, text, vision):
    config = transformers.LlavaOnevisionConfig(
        text_config=_text_config(tokenizer) | {"model_type": "qwen2"} | text,
        vision_config={
            "model_type": "siglip_vision_model",
            "hidden_size": 16,
            "intermediate_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "image_size": 132,  # as in the real one, patches don't fill the picture and their number is odd
            "patch_size": 14,
            "vision_use_head": False,
        }
        | vision,
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
        video_token_index=tokenizer.convert_tokens_to_ids("<video>"),
    )
    edge = config.vision_config.image_size
    processor = transformers.LlavaOnevisionProcessor(
        transformers.LlavaOnevisionImageProcessor(),
        tokenizer,
        transformers.LlavaOnevisionVideoProcessor(size={"height": edge, "width": edge}),
        num_image_tokens=(edge // 14) ** 2,
    )
    return config, processor


def _qwen2_5(tokenizer, text, vision):
    tiny = {"depth": 2, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 64}
    config = transformers.Qwen2_5_VLConfig(
        text_config=_text_config(tokenizer, mrope_section=[2, 3, 3]) | text,
        vision_config=tiny | {"fullatt_block_indexes": [1], "tokens_per_second": 2} | vision,
        **_qwen_token_ids(tokenizer),
    )
    size = {"shortest_edge": 4 * 28**2, "longest_edge": 384 * 28**2}
    processor = transformers.Qwen2_5_VLProcessor(
        transformers.Qwen2VLImageProcessor(), tokenizer, transformers.Qwen2VLVideoProcessor(size=size)
    )
    return config, processor


def _qwen3(tokenizer, text, vision):
    tiny = {"depth": 3, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 64}
    config = transformers.Qwen3VLConfig(
        text_config=_text_config(tokenizer, mrope_section=[4, 2, 2], mrope_interleaved=True)
        | {"head_dim": 16}
        | text,
        vision_config=tiny | {"deepstack_visual_indexes": [0, 1], "num_position_embeddings": 16} | vision,
        **_qwen_token_ids(tokenizer),
    )
    size = {"shortest_edge": 4 * 32**2, "longest_edge": 25_165_824}
    processor = transformers.Qwen3VLProcessor(
        transformers.Qwen2VLImageProcessor(), tokenizer, transformers.Qwen3VLVideoProcessor(size=size)
    )
    return config, processor


BUILDERS = {"llava": _llava, "qwen2_5": _qwen2_5, "qwen3": _qwen3}


def save_family(name, folder, text=None, vision=None):
    """`text` and `vision` replace parts of the tiny shape."""
    config, processor = BUILDERS[name](_tokenizer(), text or {}, vision or {})
    config.tie_word_embeddings = config.text_config.tie_word_embeddings = bool(
        text and text.get("tie_word_embeddings")
    )
    processor.save_pretrained(folder)
    return save_randomized(transformers.AutoModelForImageTextToText.from_config(config), folder)
