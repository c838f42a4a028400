"""What vLLM is started with: our defaults, then the model's, then the card's, and over them all the user's."""

from typing import Any

from deployments.inference.cards import Card
from deployments.inference.models.catalog import model_of
from deployments.settings import Settings

# Defaults for vLLM's variables. FlashInfer's sampler is built at the start, which fails without nvcc.
VLLM_ENVIRONMENT = {"VLLM_USE_FLASHINFER_SAMPLER": "0"}

_MEMORY_SHARE = 0.85  # Of a card that a replica has to itself, as in surya-ocr.
_DEFAULTS: dict[str, Any] = {
    "limit_mm_per_prompt": {"image": 1, "video": 0},
    # Pages seldom come twice, and this cache takes gigabytes in each of a replica's processes.
    "mm_processor_cache_gb": 0,
    "max_num_seqs": 32,  # Where no card is known.
}


def vllm_arguments(settings: Settings, card: Card | None = None) -> dict[str, Any]:
    defaults: dict[str, Any] = {"model": settings.model} | _DEFAULTS | model_of(settings).vllm_arguments
    defaults["gpu_memory_utilization"] = _MEMORY_SHARE * (min(settings.gpus, 1) or 1)
    if settings.parallel_size > 1:  # Left to itself under Ray, vLLM would reserve GPUs again, beside the replica's.
        defaults["distributed_executor_backend"] = "mp"
    if speculates(settings):  # Together, the two are reported to corrupt Surya's linear-attention layers.
        defaults["enable_prefix_caching"] = False
    if card:
        defaults |= _sized_to(card, settings, defaults | settings.vllm)
    return defaults | settings.vllm


def _sized_to(card: Card, settings: Settings, arguments: dict[str, Any]) -> dict[str, Any]:
    sized: dict[str, Any] = card.batch_limits(arguments["gpu_memory_utilization"] / _MEMORY_SHARE)
    if arguments.get("enable_chunked_prefill") is False:  # Then a step must hold the longest prompt.
        sized["max_num_batched_tokens"] = None
    if not card.has_bfloat16:
        sized["dtype"] = model_of(settings).dtype_without_bfloat16
    elif "model" not in settings.vllm:  # Other weights, such as quantized ones, keep the type that they state.
        sized["dtype"] = "bfloat16"
    return sized


def speculates(settings: Settings) -> bool:
    """Whether speculative decoding is on, by drafts or by multi-token prediction."""
    arguments = model_of(settings).vllm_arguments | settings.vllm
    return settings.drafts != "off" or bool(arguments.get("speculative_config"))
