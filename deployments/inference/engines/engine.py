"""The boundary between a model's prompts and whatever runs them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import exp
from statistics import fmean
from typing import Any, Protocol, Self

from deployments.core.alignment import NUMBER
from deployments.core.chat import Delta, Prompt, Token
from deployments.errors import Refusal

UNSURE = 0.8  # A token's probability. docs/checks.md says what it catches.

_TAG_OR_NUMBER = re.compile(f"</?[a-z|][^<>]*>|({NUMBER.pattern})")
_MAX_DRIFT = 4  # Characters that may lie between two tokens' texts in an answer.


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
        probabilities = self._probabilities(start, len(self.text) if end is None else end)
        return fmean(probabilities) if probabilities else None

    def unsure_numbers(self, start: int = 0, end: int | None = None) -> list[str]:
        """Those in `text[start:end]` that have an unlikely token. A number within a tag is not printed."""
        found = _TAG_OR_NUMBER.finditer(self.text, start, len(self.text) if end is None else end)
        return [
            number[1] for number in found if number[1] and min(self._probabilities(*number.span()), default=1) < UNSURE
        ]

    def _probabilities(self, start: int, end: int) -> Sequence[float]:
        return self.token_probabilities[bisect_right(self.token_ends, start) : bisect_left(self.token_ends, end) + 1]


def _ends(text: str, tokens: list[str]) -> list[int]:
    """Where in `text` each token ends."""
    if "".join(tokens).startswith(text):
        return list(accumulate(map(len, tokens)))
    # Lengths alone would drift: `text` omits special tokens, and a token decoded alone may lose its space.
    ends, end = [], 0
    for token in tokens:
        start = text.find(token, end, end + len(token) + _MAX_DRIFT)
        end = start + len(token) if start >= 0 else end
        ends.append(end)
    return ends


class Interrupted(Refusal):
    """An answer broke off for a reason that has nothing to do with its prompt."""

    def __init__(self, message: str) -> None:
        super().__init__("unavailable", message)
        self.args = (message,)  # For pickling.


class Engine(Protocol):
    """Its methods raise `Refusal` where the fault is the prompt's."""

    async def prepare(self, prompts: list[Prompt]) -> Sequence[Any]:
        """Turn prompts into the engine's own inputs, one for each."""

    def generate(self, prompt: Prompt, prepared: Any) -> AsyncGenerator[Delta]:
        """Answer one prompt, while others are being answered. Closing the generator aborts only this one."""

    async def check_health(self) -> None:
        """Raise if the engine has died, so that only a new replica can help."""

    def shutdown(self) -> None: ...
