"""llama.cpp's server on 127.0.0.1, with a real language model that is too small to be right often."""

import json
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import numpy as np
import pytest
import safetensors
from huggingface_hub import snapshot_download

from bench.servers import free_port
from tests.service import wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def server(folder, context):
    """Gives the service's `extractor`."""
    if not (program := shutil.which("llama-server")):
        pytest.skip("there is no llama.cpp (`llama-server`) on PATH")
    _convert(Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])), folder / "model.gguf")
    url = f"http://127.0.0.1:{(port := free_port())}"
    options = {
        "model": "model.gguf",
        "host": "127.0.0.1",
        "port": port,
        "ctx-size": context,
        "parallel": 1,
        "threads": 1,
    }
    command = [program, *(word for name, value in options.items() for word in (f"--{name}", str(value)))]

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_ready())
            assert process.poll() is None, (folder / "log").read_text()[-2000:]
            yield {"url": url, "model": MODEL}
        finally:
            process.kill()


def _convert(source, target):
    """llama.cpp's own converter is in no package, and needs torch."""
    config = json.loads((source / "config.json").read_text())
    writer, layers = gguf.GGUFWriter(target, "llama"), config["num_hidden_layers"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_vocabulary(writer, source)
    names, quantized = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers), gguf.GGMLQuantizationType.Q8_0
    for name, tensor in safetensors.deserialize((source / "model.safetensors").read_bytes()):
        weights = gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), gguf.GGMLQuantizationType.BF16)
        weights = weights.reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, where transformers rotates halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        name = names.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, quantized), raw_dtype=quantized)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_vocabulary(writer, source):
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(
        [gguf.TokenType.CONTROL if id in special else gguf.TokenType.NORMAL for id in range(len(ids))]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
