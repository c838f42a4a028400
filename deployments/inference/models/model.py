from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from deployments.inference.engines import Answer, Prompt
from deployments.inference.reader import Reader
from deployments.inference.reading import Reading
from deployments.options import Options
from deployments.rasterizer.raster import Raster

Ask = Callable[[Prompt], Awaitable[Answer]]

CUT_OFF = "The model's answer was cut off at its token limit, so the end of the page is missing."
MISPLACED = "Part of the model's answer had no usable box, so its place on the page is not known."
NOTHING = "The model found nothing on this page."


@dataclass(frozen=True, kw_only=True)
class Model(Reader):
    """A reader that is prompted."""

    page_prompt: str
    vllm_arguments: dict[str, Any]
    read: Callable[[Raster, Options, Ask], Awaitable[Reading]]
