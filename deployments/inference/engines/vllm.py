"""vLLM's `AsyncLLM`, in the replica's process. This is the only module that imports vLLM."""

import dataclasses
import difflib
import math
import uuid
from collections.abc import Sequence
from typing import Any

from vllm import AsyncEngineArgs, SamplingParams
from vllm.renderers import ChatParams
from vllm.sampling_params import RequestOutputKind, StructuredOutputsParams
from vllm.v1.engine.async_llm import AsyncLLM

from deployments.inference.engines import Answer, Prompt

_CHAT = ChatParams(
    chat_template_content_format="openai",
    chat_template_kwargs={"add_generation_prompt": True, "tokenize": False},
)


def check_arguments(arguments: dict[str, Any]) -> None:
    known = [field.name for field in dataclasses.fields(AsyncEngineArgs)]
    for name in arguments:
        if name not in known:
            hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, known, n=1))
            raise ValueError(f"vllm: {name!r} is not one of vLLM's engine arguments.{hint}")


class VllmEngine:
    def __init__(self, arguments: dict[str, Any]) -> None:
        try:
            self._llm = AsyncLLM.from_engine_args(AsyncEngineArgs(**arguments))
        except Exception as error:
            raise RuntimeError(
                f"vLLM could not start {arguments['model']}: {error}\n"
                "If the weights did not load, check that this machine reaches the model hub (and HF_TOKEN, "
                "for a gated model), or download them and set `vllm: {model: FOLDER}`. "
                "Otherwise check the `vllm` settings against the card; vLLM's own log is above."
            ) from error

    async def prepare(self, prompts: list[Prompt]) -> Sequence[Any]:
        _, inputs = await self._llm.renderer.render_chat_async([_conversation(p) for p in prompts], _CHAT)
        return inputs

    async def generate(self, prompt: Prompt, prepared: Any) -> Answer:
        sampling = SamplingParams(
            temperature=0,
            max_tokens=prompt.max_tokens,
            skip_special_tokens=not prompt.keep_special_tokens,
            spaces_between_special_tokens=False,
            structured_outputs=StructuredOutputsParams(json=prompt.json_schema) if prompt.json_schema else None,
            logprobs=0,
            flat_logprobs=True,
            output_kind=RequestOutputKind.FINAL_ONLY,
        )
        [result] = [result async for result in self._llm.generate(prepared, sampling, uuid.uuid4().hex)]
        [output] = result.outputs
        if output.finish_reason not in ("stop", "length"):
            raise RuntimeError(f"vLLM ended the answer early ({output.finish_reason}).")
        tokens = [logprobs[token] for token, logprobs in zip(output.token_ids, output.logprobs, strict=True)]
        return Answer(
            text=output.text,
            cut_off=output.finish_reason == "length",
            token_ends=_token_ends(output.text, [token.decoded_token for token in tokens]),
            token_probabilities=[math.exp(token.logprob) for token in tokens],
        )

    async def check_health(self) -> None:
        await self._llm.check_health()

    def shutdown(self) -> None:
        self._llm.shutdown()


def _conversation(prompt: Prompt) -> list[Any]:
    # Given a uuid, vLLM does not hash the pixels again.
    image = {"type": "image_pil", "image_pil": prompt.pixels.image(), "uuid": prompt.pixels.digest}
    return [{"role": "user", "content": [image, {"type": "text", "text": prompt.text}]}]


def _token_ends(text: str, tokens: list[str]) -> list[int]:
    """Lengths alone would drift: `text` omits special tokens, and a token decoded alone may lose its space."""
    ends, end = [], 0
    for token in tokens:
        start = text.find(token, end, end + len(token) + 4)
        end = start + len(token) if start >= 0 else end
        ends.append(end)
    return ends
