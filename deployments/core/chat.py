"""A prompt for a model, and the deltas in which it answers. Engines and the OpenAI adapter both speak these."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from deployments.core.raster import Pixels


class Sampling(BaseModel):
    """Named as OpenAI's API and vLLM both name them. None leaves the choice to the engine."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    max_tokens: int | None = Field(default=None, ge=1, le=2**20)
    temperature: float = Field(default=0, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    top_k: int | None = Field(default=None, ge=-1, le=2**20)
    seed: int | None = Field(default=None, ge=-(2**63), lt=2**63)
    stop: str | tuple[str, ...] | None = None
    presence_penalty: float | None = Field(default=None, ge=-2, le=2)
    frequency_penalty: float | None = Field(default=None, ge=-2, le=2)
    repetition_penalty: float | None = Field(default=None, gt=0, le=10)
    ignore_eos: bool | None = None
    skip_special_tokens: bool = True
    include_stop_str_in_output: bool | None = None


class Message(NamedTuple):
    role: str
    parts: tuple[str | None, ...]  # None stands where the image goes.


@dataclass(frozen=True)
class Prompt:
    pixels: Pixels | None
    messages: tuple[Message, ...]
    sampling: Sampling
    json_schema: str | None = None
    alternatives: int = 0  # How many of the likeliest tokens to report at each place.
    live: bool = False  # The answer is streamed to a caller, so no token is held back.
    draft: str = ""  # For speculative decoding. It changes the engine's speed, and not its answer.
    is_looping: Callable[[str], bool] | None = field(default=None, compare=False)
    priority: int = field(default_factory=time.time_ns, compare=False)  # Lower goes first, as in vLLM.

    @classmethod
    def about(cls, pixels: Pixels, text: str, sampling: Sampling, **others: Any) -> Self:
        """One user message: the image, then the text."""
        return cls(pixels, (Message("user", (None, text)),), sampling, **others)

    def conversation(self, image: object) -> list[dict[str, Any]]:
        """The messages in OpenAI's form, given the part that stands for the image."""
        return [
            {"role": role, "content": [image if part is None else {"type": "text", "text": part} for part in parts]}
            for role, parts in self.messages
        ]


class Token(NamedTuple):
    text: str
    logprob: float
    alternatives: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Delta:
    """What an engine has written since its last delta. Only the final one has a `finish`."""

    text: str
    tokens: Sequence[Token] = ()
    finish: Literal["stop", "length"] | None = None
    prompt_tokens: int = 0
    drafted: int = 0  # How many tokens were offered from a draft.
    accepted: int = 0  # How many of those the model would have written itself.

    @classmethod
    def joined(cls, deltas: Sequence[Self]) -> Self:
        tokens = [token for delta in deltas for token in delta.tokens]
        return cls("".join(delta.text for delta in deltas), tokens, deltas[-1].finish, deltas[-1].prompt_tokens)
