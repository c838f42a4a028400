"""`python -m tests.cuda.start CARD CASES RESULTS` starts our engine on a fake card, as far as it goes with no kernel.

CASES maps names to a config's application. Each starts in a fork of this process, since vLLM remembers its choices.
"""

import importlib
import json
import multiprocessing
import os
import sys
import traceback
from pathlib import Path
from unittest.mock import MagicMock, patch

from tests.cards import CARDS
from tests.cuda.fake_card import plug_in

SLOW_TO_IMPORT = (
    "deployments.inference.engines.vllm",
    "vllm.model_executor.models.qwen3_5",
    "vllm.v1.attention.backends.flashinfer",
    "vllm.v1.worker.gpu.model_runner",
)


def start(application):
    from deployments.inference.engines.vllm import AsyncLLM, VllmEngine
    from deployments.settings import Settings

    os.environ.update(application.get("runtime_env", {}).get("env_vars", {}))
    choices = {}

    def until_the_first_kernel(arguments, **_):
        choices.update(_choices(arguments.create_engine_config()))
        return MagicMock()

    try:
        with patch.object(AsyncLLM, "from_engine_args", until_the_first_kernel):
            VllmEngine(Settings(**application["args"]))
    except Exception:
        return {"error": traceback.format_exc()}
    return choices


def _choices(config):
    """Made by the functions that the engine's scheduler, worker and model runner call when they start."""
    from vllm.config import set_current_vllm_config
    from vllm.platforms import current_platform
    from vllm.v1.attention.selector import get_attn_backend
    from vllm.v1.sample.ops.topk_topp_sampler import flashinfer_sampler_supported

    model, scheduler = config.model_config, config.scheduler_config
    current_platform.check_if_supports_dtype(model.dtype)
    with set_current_vllm_config(config):
        attention = get_attn_backend(model.get_head_size(), model.dtype, None).get_name()
        processors = _logits_processors(config)
    return {
        "runner": "V2" if getattr(config, "use_v2_model_runner", True) else "V1",
        "logits_processors": [type(processor).__name__ for processor in processors],
        "flashinfer_sampler": flashinfer_sampler_supported(),
        "attention": attention,
        "scheduler": scheduler.get_scheduler_cls().__name__,
        "dtype": str(model.dtype).removeprefix("torch."),
        "sequences": scheduler.max_num_seqs,
        "tokens": scheduler.max_num_batched_tokens,
        "prefix_caching": config.cache_config.enable_prefix_caching,
        "speculation": config.speculative_config and config.speculative_config.method,
    }


def _logits_processors(config):
    from vllm.v1.worker.gpu.sample.logits_processor import build_custom_logits_processors

    custom = config.model_config.logits_processors or ()
    return build_custom_logits_processors(config, MagicMock(device="cpu"), False, custom)


if __name__ == "__main__":
    card, cases, results = sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes()), Path(sys.argv[3])
    plug_in(CARDS[card])
    for module in SLOW_TO_IMPORT:
        importlib.import_module(module)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        results.write_text(json.dumps(dict(zip(cases, pool.map(start, cases.values(), chunksize=1), strict=True))))
