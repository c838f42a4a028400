"""A twin of Surya OCR 2: its architecture, shrunk, with random weights.

It reads nothing, but runs through the code in vLLM that the real model would take.
"""

import string
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    PreTrainedTokenizerFast,
    Qwen2VLImageProcessor,
    Qwen3_5Config,
    Qwen3_5ForConditionalGeneration,
    Qwen3VLProcessor,
    Qwen3VLVideoProcessor,
)

from bench.servers import Config, read_config, with_args

RECITAL = string.ascii_letters + string.digits + "!?,.;:"
SPECIAL = [
    f"<|{name}|>"
    for name in ("unk", "pad", "im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad")
]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{% for part in message.content %}"
    "{% if part.type == 'text' %}{{ part.text }}{% else %}<|vision_start|><|image_pad|><|vision_end|>{% endif %}"
    "{% endfor %}<|im_end|>{% endfor %}{% if add_generation_prompt %}<|im_start|>{% endif %}"
)
HIDDEN = 128
_COPY = "§"  # In a token, it follows the character and leads a number. Decoding drops both.


def twin_config(folder: Path, recites: str = "") -> Config:
    """Builds the twin, and returns a config that serves it on a CPU, with no caches and no drafts."""
    granite = read_config(Path(__file__).parents[1] / "configs/granite-cpu.yaml")
    granite["applications"][0]["args"] = {"engine": "vllm", "gpus_per_replica": 0, "self_test": "off"}
    vllm = {"enforce_eager": True, "enable_prefix_caching": False, "speculative_config": None}
    return with_args(granite, vllm | {"model": str(build_twin(folder / "weights", recites))})


def build_twin(folder: Path, recites: str = "") -> Path:
    """If it `recites` an ASCII text, that is its every answer, at a token a character."""
    # Each token has one successor, so a character that comes again needs a token of its own.
    recital = [c if recites.index(c) == place else f"{c}{_COPY}{place}" for place, c in enumerate(recites)]
    tokens = dict.fromkeys([*SPECIAL, *string.printable[:95], "\n", *recital])
    vocabulary = {token: index for index, token in enumerate(tokens)}
    _processor(vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    model = Qwen3_5ForConditionalGeneration(_config(vocabulary)).requires_grad_(False)
    if recites:
        # Embeddings so large that the layers hardly change them, and a head that maps each to the next token.
        embeddings = model.get_input_embeddings().weight.normal_()
        chain = [vocabulary[token] for token in ("<|im_start|>", *recital, "<|im_end|>")]
        model.lm_head.weight[chain[1:]] = embeddings[chain[:-1]] / 16
    model.to(torch.bfloat16).save_pretrained(folder)
    _add_prediction_layer(folder / "model.safetensors")
    return folder


def _processor(vocabulary: dict[str, int]) -> Qwen3VLProcessor:
    characters = Tokenizer(models.WordLevel(vocabulary, unk_token="<|unk|>"))
    characters.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
    characters.decoder = decoders.Sequence([decoders.Replace(Regex(f"{_COPY}[0-9]+"), ""), decoders.Fuse()])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=characters,
        unk_token="<|unk|>",
        pad_token="<|pad|>",
        eos_token="<|im_end|>",
        additional_special_tokens=SPECIAL,
    )
    return Qwen3VLProcessor(
        image_processor=Qwen2VLImageProcessor(patch_size=16, merge_size=2),
        video_processor=Qwen3VLVideoProcessor(),
        tokenizer=tokenizer,
        chat_template=TEMPLATE,
    )


def _config(vocabulary: dict[str, int]) -> Qwen3_5Config:
    return Qwen3_5Config(
        text_config={
            "vocab_size": len(vocabulary),
            "hidden_size": HIDDEN,
            "intermediate_size": 2 * HIDDEN,
            "num_hidden_layers": 4,
            "layer_types": ["linear_attention"] * 3 + ["full_attention"],
            "mtp_num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "head_dim": 256,
            "linear_num_key_heads": 2,
            "linear_num_value_heads": 2,
            "linear_key_head_dim": 128,
            "linear_value_head_dim": 128,
            "rope_parameters": {
                "rope_type": "default",
                "rope_theta": 1e7,
                "partial_rotary_factor": 0.25,
                "mrope_section": [11, 11, 10],
                "mrope_interleaved": True,
            },
            "eos_token_id": vocabulary["<|im_end|>"],
        },
        vision_config={
            "depth": 1,
            "hidden_size": 64,
            "intermediate_size": 128,
            "num_heads": 1,
            "out_hidden_size": HIDDEN,
            "patch_size": 16,
            "spatial_merge_size": 2,
        },
        image_token_id=vocabulary["<|image_pad|>"],
        video_token_id=vocabulary["<|video_pad|>"],
        vision_start_token_id=vocabulary["<|vision_start|>"],
        vision_end_token_id=vocabulary["<|vision_end|>"],
    )


def _add_prediction_layer(path: Path) -> None:
    """transformers does not build the multi-token-prediction layer, which is one more full-attention layer."""
    weights = load_file(path)
    layer = {name.split("layers.3.")[1]: tensor for name, tensor in weights.items() if "layers.3." in name}
    weights |= {f"mtp.layers.0.{name}": tensor.clone() for name, tensor in layer.items()}
    weights["mtp.fc.weight"] = torch.eye(HIDDEN, 2 * HIDDEN, dtype=torch.bfloat16)
    for norm in ("norm", "pre_fc_norm_hidden", "pre_fc_norm_embedding"):
        weights[f"mtp.{norm}.weight"] = torch.zeros(HIDDEN, dtype=torch.bfloat16)
    save_file(weights, path, metadata={"format": "pt"})
