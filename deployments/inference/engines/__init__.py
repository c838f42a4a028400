"""The boundary between a model's prompts and whatever runs them."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import exp
from statistics import fmean
from typing import Any, Literal, NamedTuple, Protocol, Self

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
    live: bool = False  # Someone is watching, so each token is wanted at once.
    draft: str = ""  # A guess at the answer. It can only make the engine quicker or slower.
    is_looping: Callable[[str], bool] | None = field(default=None, compare=False)
    since: int = field(default_factory=time.time_ns, compare=False)  # When its page was begun. The oldest goes first.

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
class Piece:
    """What an engine has written since its last piece. Only the final one has a `finish`."""

    text: str
    tokens: Sequence[Token] = ()
    finish: Literal["stop", "length"] | None = None
    prompt_tokens: int = 0
    drafted: int = 0  # The tokens that were offered from a draft,
    accepted: int = 0  # and those of them that the model would have written.

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        tokens = [token for piece in pieces for token in piece.tokens]
        return cls("".join(piece.text for piece in pieces), tokens, pieces[-1].finish, pieces[-1].prompt_tokens)


@dataclass(frozen=True)
class Answer:
    text: str
    cut_off: bool = False
    token_ends: Sequence[int] = ()  # Offsets into `text`.
    token_probabilities: Sequence[float] = ()
    looped: bool = False

    @classmethod
    def of(cls, text: str, tokens: Sequence[Token], cut_off: bool, looped: bool) -> Self:
        ends = _ends(text, [token.text for token in tokens])
        return cls(text, cut_off, ends, [exp(token.logprob) for token in tokens], looped)

    def confidence(self, start: int = 0, end: int | None = None) -> float | None:
        """The mean probability of the tokens that wrote `text[start:end]`."""
        first = bisect_right(self.token_ends, start)
        last = bisect_left(self.token_ends, len(self.text) if end is None else end)
        probabilities = self.token_probabilities[first : last + 1]
        return fmean(probabilities) if probabilities else None


def _ends(text: str, tokens: list[str]) -> list[int]:
    if "".join(tokens).startswith(text):
        return list(accumulate(map(len, tokens)))
    # Lengths alone would drift: `text` omits special tokens, and a token decoded alone may lose its space.
    ends, end = [], 0
    for token in tokens:
        start = text.find(token, end, end + len(token) + 4)
        end = start + len(token) if start >= 0 else end
        ends.append(end)
    return ends


class Interrupted(Exception):
    """An answer broke off for a reason that has nothing to do with its prompt."""


class Engine(Protocol):
    """Its methods raise `Refusal` where the fault is the prompt's."""

    async def prepare(self, prompts: list[Prompt]) -> Sequence[Any]:
        """Turn prompts into the engine's own inputs, one for each."""

    def generate(self, prompt: Prompt, prepared: Any) -> AsyncGenerator[Piece]:
        """Answer one prompt, while others are being answered. Closing the generator aborts only this one."""

    async def check_health(self) -> None:
        """Raise if the engine has died, so that only a new replica can help."""

    def shutdown(self) -> None: ...
