import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from deployments.core.geometry import Box, Size
from deployments.core.page_result import Reading
from deployments.core.raster import Raster
from deployments.core.reader import Reader
from deployments.inference.engines import Answer, Prompt, Sampling
from deployments.results import Page

Ask = Callable[[Prompt], Awaitable[Answer]]

CUT_OFF = "The model's answer was cut off at its token limit, so the end of the page is missing."
MISPLACED = "Part of the model's answer had no usable box, so its place on the page is not known."


@dataclass(frozen=True, kw_only=True)
class Model(Reader):
    """A reader that is prompted."""

    page_prompt: str
    page_sampling: Sampling
    parse_page: Callable[[Answer, Box], Reading]
    opening: re.Pattern[str]  # What opens a block in an answer. Its last four groups are the block's box.
    units: Size  # What those boxes call the whole image's width and height.
    vllm_arguments: dict[str, Any]
    vllm_environment: dict[str, str] = field(default_factory=dict)
    dtype_without_bfloat16: str = "float16"  # On a card such as the T4.
    content_format: str = "openai"  # Whether the chat template takes a message's parts, or one "string".
    extra_sampling: dict[str, Any] = field(default_factory=dict)  # For a logits processor.
    write_draft: Callable[[Page], str] | None = None  # A page from the embedded reader, as the model would write it.
    longest_draft: int = 64  # In tokens, for one step.
    # Only some models have prompts for these. The flag says whether the regions' text is wanted too.
    read_regions: Callable[[Raster, bool, Ask], Awaitable[Reading]] | None = None
    find_table_geometry: Callable[[Raster, Reading, Ask], Awaitable[None]] | None = None
