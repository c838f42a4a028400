"""The boundary between a model's prompts and whatever runs them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Protocol

from deployments.rasterizer.raster import Pixels


@dataclass(frozen=True)
class Prompt:
    """One user message: the image, then the text. Decoding is greedy, so equal prompts get equal answers."""

    pixels: Pixels
    text: str
    max_tokens: int
    json_schema: str | None = None
    keep_special_tokens: bool = False


@dataclass(frozen=True)
class Answer:
    text: str
    cut_off: bool = False
    token_ends: Sequence[int] = ()  # Offsets into `text`.
    token_probabilities: Sequence[float] = ()

    def confidence(self, start: int = 0, end: int | None = None) -> float | None:
        """The mean probability of the tokens that wrote `text[start:end]`."""
        first = bisect_right(self.token_ends, start)
        last = bisect_left(self.token_ends, len(self.text) if end is None else end)
        probabilities = self.token_probabilities[first : last + 1]
        return fmean(probabilities) if probabilities else None


class Engine(Protocol):
    async def prepare(self, prompts: list[Prompt]) -> Sequence[Any]:
        """Turn prompts into the engine's own inputs, one for each."""

    async def generate(self, prompt: Prompt, prepared: Any) -> Answer:
        """Answer one prompt, while others are being answered. Cancelling aborts only this one."""

    async def check_health(self) -> None:
        """Raise if the engine has died."""

    def shutdown(self) -> None: ...
