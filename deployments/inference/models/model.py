import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from deployments.core.chat import Prompt, Sampling
from deployments.core.geometry import Size
from deployments.core.page_result import PageResult, make_block
from deployments.core.raster import Raster
from deployments.core.reader import ReaderInfo
from deployments.core.sizing import Sizing
from deployments.inference.engines.engine import Answer
from deployments.options import Mode
from deployments.results import Block, Box, Label, Notice, Page

Ask = Callable[[Prompt], Awaitable[Answer]]

CUT_OFF = Notice(
    code="missing_text", message="The model's answer was cut off at its token limit, so the end of the page is missing."
)
MISPLACED = Notice(
    code="no_place", message="Part of the model's answer had no usable box, so its place on the page is not known."
)


@dataclass(frozen=True, kw_only=True)
class Model:
    """A vision-language model: its image sizes, its prompts, its parser and its vLLM settings."""

    id: str
    sizing: Sizing
    modes: tuple[Mode, ...] = ("page", "lines")
    page_prompt: str
    page_sampling: Sampling
    parse_page: Callable[[Answer, Box], PageResult]
    opening: re.Pattern[str]  # Matches the start of a block in an answer. Its last four groups are the box.
    units: Size  # The image's width and height in the coordinates of those boxes.
    vllm_arguments: dict[str, Any]
    dtype_without_bfloat16: str = "float16"  # On a card such as the T4.
    content_format: str = "openai"  # Whether the chat template takes a message's parts, or one "string".
    template_arguments: dict[str, Any] = field(default_factory=dict)  # For the chat template.
    remote_fields: dict[str, Any] = field(default_factory=dict)  # In each request to a remote server.
    write_draft: Callable[[Page], str] | None = None  # Writes a draft source in the model's own markup.
    longest_draft: int = 64  # In tokens, for one step.
    # Only some models have prompts for these. The `bool` says whether the regions' text is wanted too.
    read_regions: Callable[[Raster, bool, Ask], Awaitable[PageResult]] | None = None
    read_figure: Callable[[Raster, Block, int, Ask], Awaitable[PageResult]] | None = None  # In so many tokens at most.
    find_table_geometry: Callable[[Raster, PageResult, Ask], Awaitable[None]] | None = None

    def info(self, served_name: str | None = None) -> ReaderInfo:
        return ReaderInfo(
            id=served_name or self.id,
            sizing=self.sizing,
            modes=self.modes,
            locates_tables=bool(self.find_table_geometry),
            page_prompt=self.page_prompt,
        )


def generated_block(label: Label, bbox: Box, html: str, confidence: float | None) -> Block:
    """A figure of which the model wrote a description, or a table of its estimates. Each format says so."""
    kind = "estimates" if "<table" in html else "description"
    if not (block := make_block(label, bbox, html, confidence)).text:
        return block
    marked = f"<p><i>[The model's {kind}, not printed on the page]</i></p>{html}"
    return make_block(label, bbox, marked, confidence).replace(generated=True)
