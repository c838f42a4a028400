"""Makes one checkpoint with llm-compressor: `python -m bench.quantize SOURCE METHOD PROMPT TARGET PAGE...`.

It runs in an environment of its own, since llm-compressor and vLLM pin different versions of compressed-tensors.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from llmcompressor import oneshot
from llmcompressor.modifiers.awq import AWQModifier
from llmcompressor.modifiers.quantization import GPTQModifier
from llmcompressor.pipelines.cache import IntermediatesCache
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

# The vision tower and its projector, the output layer, the prediction layer, and linear attention's two tiny gates.
_LEFT_ALONE = [
    "re:.*(visual|vision|connector|projector|sam_model).*",
    "re:.*lm_head",
    "re:.*mtp.*",
    "re:.*in_proj_[ab]$",
]


def _recipe(method: str, model: Any) -> Any:
    if method == "int8":
        return GPTQModifier(targets="Linear", scheme="W8A8", ignore=_LEFT_ALONE)
    config = model.config.get_text_config()
    group = next(size for size in (128, 64, 32) if not config.hidden_size % size + config.intermediate_size % size)
    weights = {"num_bits": 4, "type": "int", "symmetric": True, "strategy": "group", "group_size": group}
    groups = {"w4a16": {"targets": ["Linear"], "weights": weights}}
    return (AWQModifier if method == "awq" else GPTQModifier)(config_groups=groups, ignore=_LEFT_ALONE)


def quantize(source: str, method: str, prompt: str, target: str, *pages: str) -> None:
    folder = Path(source) if Path(source).is_dir() else Path(snapshot_download(source))
    processor = AutoProcessor.from_pretrained(folder)
    model = AutoModelForImageTextToText.from_pretrained(folder, dtype="auto")

    def sample(page: str) -> dict[str, Any]:
        """The page with its prompt and, where the PDF had one, its text for the answer."""
        messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}]
        text = processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        answer = Path(page).with_suffix(".txt").read_text(encoding="utf-8")
        return dict(processor(text=[text + answer], images=[Image.open(page)], return_tensors="pt"))

    if not torch.cuda.is_available():  # AWQ pins memory, which a CUDA build of torch cannot do without a driver.
        IntermediatesCache.pin_memory = lambda *_: None
    samples = torch.utils.data.DataLoader([sample(page) for page in pages], batch_size=None)
    oneshot(model=model, processor=processor, dataset=samples, recipe=_recipe(method, model))
    model.save_pretrained(target, save_compressed=True)
    for file in folder.iterdir():  # The tokenizer, the processor and the chat template.
        if file.is_file() and "safetensors" not in file.name and not Path(target, file.name).exists():
            shutil.copyfile(file, Path(target, file.name))


if __name__ == "__main__":
    quantize(*sys.argv[1:])
