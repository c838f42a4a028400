"""vLLM's `AsyncLLM`, in the replica's process."""

import asyncio
import dataclasses
import difflib
import logging
import os
import tempfile
import uuid
from collections.abc import AsyncGenerator, Sequence
from contextlib import AbstractContextManager, aclosing, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock
from vllm import AsyncEngineArgs, SamplingParams, __version__, envs
from vllm.exceptions import VLLMClientError
from vllm.platforms import current_platform
from vllm.renderers import ChatParams
from vllm.sampling_params import RequestOutputKind, StructuredOutputsParams
from vllm.third_party.pynvml import NVMLError
from vllm.v1.engine.async_llm import AsyncLLM
from vllm.v1.metrics.ray_wrappers import RayPrometheusStatLogger

from deployments.core.chat import Delta, Prompt, Token
from deployments.errors import Refusal
from deployments.inference.arguments import VLLM_ENVIRONMENT, vllm_arguments
from deployments.inference.cards import Card
from deployments.inference.drafts.aligner import DRAFT_KEY
from deployments.inference.engines.detokenizer import Detokenizer, Vocabulary
from deployments.inference.models.catalog import model_of
from deployments.settings import Settings

logger = logging.getLogger("ray.serve")

_SCHEDULER = f"{__package__}.scheduler.quiet_scheduler"
_HOOKED_VERSION = "0.32"  # Drafts and our scheduler reach into vLLM, and are tested on this version alone.
_TOKENS_PER_DELTA = 64  # Each delta costs the replica's one event loop some time.
_SIZED_TO_THE_CARD = ("dtype", "max_num_seqs", "max_num_batched_tokens")


def check_settings(settings: Settings) -> None:
    """Raises `ValueError` for what the installed vLLM cannot do."""
    hooks = "drafts" if settings.drafts != "off" else "scheduler: sunray" if settings.scheduler == "sunray" else None
    if hooks and not __version__.startswith(f"{_HOOKED_VERSION}."):
        raise ValueError(
            f"`{hooks}` needs vLLM {_HOOKED_VERSION}, and this is {__version__}. "
            f"Remove that setting, or run `pip install 'vllm=={_HOOKED_VERSION}.*'`."
        )
    known = [field.name for field in dataclasses.fields(AsyncEngineArgs)]
    for name in settings.vllm:
        if name not in known:
            hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, known, n=1))
            raise ValueError(f"vllm: {name!r} is not one of vLLM's engine arguments.{hint}")


def engine_arguments(settings: Settings) -> dict[str, Any]:
    """For the card that this process sees."""
    arguments = vllm_arguments(settings, _own_card())
    if settings.scheduler == "sunray":
        arguments["scheduler_cls"] = _SCHEDULER
    if settings.drafts != "off":
        from deployments.inference.drafts import hooks  # They reach into vLLM, so nothing else depends on them.

        arguments |= hooks.engine_arguments(settings.max_draft_tokens or model_of(settings).longest_draft)
    return arguments


def _own_card() -> Card | None:
    if not current_platform.is_cuda():
        return None
    major, minor = current_platform.get_device_capability()
    try:
        memory_gib = current_platform.get_device_total_memory() / 2**30
    except NVMLError:  # A card that shares the machine's memory reports none.
        return None
    return Card(current_platform.get_device_name(), memory_gib, major + minor / 10)


class StatLogger(RayPrometheusStatLogger):
    def record(self, scheduler_stats: Any, iteration_stats: Any, *arguments: Any, **keywords: Any) -> None:
        if iteration_stats:
            # The answers in one step have all waited as long, and Ray's histograms are slow to take a sample.
            del iteration_stats.inter_token_latencies_iter[1:]
        super().record(scheduler_stats, iteration_stats, *arguments, **keywords)


class VllmEngine:
    def __init__(self, settings: Settings) -> None:
        check_settings(settings)  # A GPU's node may have another vLLM than the head.
        os.environ.update(VLLM_ENVIRONMENT | os.environ)
        model = model_of(settings)
        self._chat = ChatParams(
            chat_template_content_format=model.content_format,
            chat_template_kwargs={"add_generation_prompt": True, "tokenize": False} | model.template_arguments,
        )
        try:
            arguments = engine_arguments(settings)
            logger.info("vLLM starts with %s.", {name: arguments.get(name) for name in _SIZED_TO_THE_CARD})
            with _start_lock(settings):
                self._llm = AsyncLLM.from_engine_args(AsyncEngineArgs(**arguments), stat_loggers=[StatLogger])
        except Exception as error:
            raise RuntimeError(
                f"vLLM could not start {settings.weights}: {error}\n"
                "Run `sunray doctor CONFIG` on this machine: it checks the driver, the cards, the compiler and more. "
                "If the weights did not load, check that this machine reaches the model hub (and HF_TOKEN, "
                "for a gated model), or download them and set `vllm: {model: FOLDER}`. "
                "Otherwise check the `vllm` settings against the card; vLLM's own log is above."
            ) from error
        envs.enable_envs_cache()  # As vLLM's own processes do. Its statistics read a variable for every token.
        self._vocabulary = Vocabulary(self._llm.renderer.get_tokenizer())

    async def prepare(self, prompts: list[Prompt]) -> Sequence[Any]:
        conversations = await asyncio.to_thread(lambda: [_conversation(prompt) for prompt in prompts])
        try:
            _, inputs = await self._llm.renderer.render_chat_async(conversations, self._chat)
        except (VLLMClientError, ValueError) as error:
            raise Refusal("invalid_request", f"The model cannot take this input: {error}") from error
        return inputs

    async def generate(self, prompt: Prompt, prepared: Any) -> AsyncGenerator[Delta]:
        detokenizer = Detokenizer(self._vocabulary, prompt.sampling.skip_special_tokens)
        try:
            sampling = self._sampling(prompt)
            results = self._llm.generate(prepared, sampling, uuid.uuid4().hex, priority=prompt.priority)
            async with aclosing(results):
                async for result in results:
                    [output] = result.outputs
                    if output.finish_reason not in (None, "stop", "length"):
                        raise RuntimeError(f"vLLM ended the answer early ({output.finish_reason}).")
                    if sampling.detokenize:
                        text, tokens = output.text, _tokens(output, prompt.alternatives)
                    else:
                        drop_last = output.finish_reason == "stop" and not sampling.include_stop_str_in_output
                        text, tokens = detokenizer.add(output.token_ids, _chosen_logprobs(output), drop_last)
                    counts = len(result.prompt_token_ids), *_drafted_and_accepted(output)
                    yield Delta(text, tokens, output.finish_reason, *counts)
        except (VLLMClientError, ValueError) as error:
            raise Refusal("invalid_request", str(error)) from error

    def _sampling(self, prompt: Prompt) -> SamplingParams:
        return SamplingParams(
            **{"max_tokens": None} | prompt.sampling.model_dump(mode="json", exclude_none=True),
            spaces_between_special_tokens=False,
            structured_outputs=StructuredOutputsParams(json=prompt.json_schema) if prompt.json_schema else None,
            extra_args=self._draft(prompt.draft) or None,
            logprobs=prompt.alternatives,
            flat_logprobs=True,
            detokenize=bool(prompt.sampling.stop or prompt.alternatives),  # Only these need vLLM's own, slower way.
            output_kind=RequestOutputKind.DELTA,
            stream_interval=1 if prompt.live else _TOKENS_PER_DELTA,
        )

    def _draft(self, text: str) -> dict[str, list[int]]:
        if not text:
            return {}
        model = self._llm.model_config
        tokens = self._llm.renderer.get_tokenizer().encode(text, add_special_tokens=False)[: model.max_model_len]
        size = model.get_vocab_size()  # A page may spell a token that the tokenizer has and the model lacks.
        return {DRAFT_KEY: [token for token in tokens if token < size]}

    async def check_health(self) -> None:
        await self._llm.check_health()

    def shutdown(self) -> None:
        self._llm.shutdown()
        envs.disable_envs_cache()


def _start_lock(settings: Settings) -> AbstractContextManager[Any]:
    """vLLM sizes its cache by watching the card's free memory, so replicas that share a card start in turn."""
    card = os.environ.get("CUDA_VISIBLE_DEVICES")
    return FileLock(Path(tempfile.gettempdir(), f"sunray-gpu-{card}.lock")) if 0 < settings.gpus < 1 else nullcontext()


def _conversation(prompt: Prompt) -> list[Any]:
    pixels = prompt.pixels
    return prompt.conversation(pixels and {"type": "image_pil", "image_pil": pixels.image(), "uuid": pixels.name})


def _drafted_and_accepted(output: Any) -> tuple[int, int]:
    """Only a request's last output counts any."""
    if not (counts := output.spec_decode_metrics):
        return 0, 0
    return counts.num_draft_tokens, sum(accepted * steps for accepted, steps in enumerate(counts.histogram))


def _chosen_logprobs(output: Any) -> list[float]:
    """Straight from the flat lists, in which each place begins with the token that was chosen."""
    flat = output.logprobs
    return [flat.logprobs[start] for start in flat.start_indices]


def _tokens(output: Any, alternatives: int) -> list[Token]:
    places = zip(output.token_ids, output.logprobs or (), strict=False)
    return [_token(chosen, place, alternatives) for chosen, place in places]


def _token(chosen: int, place: dict[int, Any], alternatives: int) -> Token:
    likeliest = sorted(place.values(), key=lambda entry: entry.rank)[:alternatives] if alternatives else ()
    others = tuple((entry.decoded_token, entry.logprob) for entry in likeliest)
    return Token(place[chosen].decoded_token, place[chosen].logprob, others)
