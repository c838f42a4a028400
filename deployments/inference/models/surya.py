"""Surya OCR 2. The prompts are the ones that it was trained on, to the letter."""

import asyncio
import json
import re
from functools import partial

from deployments.core.chat import Prompt, Sampling
from deployments.core.geometry import intersection, place, widen
from deployments.core.labels import LABELS, RAW_LABELS, UNREAD
from deployments.core.page_result import PageResult, make_block, table_geometry
from deployments.core.raster import Raster
from deployments.core.sizing import Sizing
from deployments.errors import Refusal
from deployments.inference.engines.engine import Answer
from deployments.inference.models import surya_answers
from deployments.inference.models.model import Ask, Model
from deployments.inference.models.surya_answers import UNITS, Region
from deployments.results import Block, Box, Notice, Page

PAGE = "OCR this image to HTML. Each block is a div with data-label and data-bbox (x0 y0 x1 y1, normalized 0-1000)."
LAYOUT = (
    'Output the layout of this image as JSON. Each entry is a dict with "label", "bbox", and "count" fields. '
    "Bbox is x0 y0 x1 y1, normalized 0-1000."
)
BLOCK = "OCR this block image to HTML."
TABLE = (
    'Output the table rows then columns as JSON. Each entry is a dict with "label" ("Row" or "Col") '
    'and "bbox" (x0 y0 x1 y1, normalized 0-1000).'
)

_LAYOUT_FIELDS = {
    "label": {"type": "string", "enum": list(LABELS)},
    "bbox": {"type": "string", "pattern": r"^\d{1,4} \d{1,4} \d{1,4} \d{1,4}$"},
    "count": {"type": "integer", "minimum": 0, "maximum": 10000},
}
_LAYOUT_ENTRY = {
    "type": "object",
    "properties": _LAYOUT_FIELDS,
    "required": list(_LAYOUT_FIELDS),
    "additionalProperties": False,
}
_LAYOUT_SCHEMA = json.dumps({"type": "array", "maxItems": 200, "items": _LAYOUT_ENTRY})

_SIZING = Sizing(dpi=192, min_pixels=50_176, max_pixels=6_291_456, multiple=28)
# These are surya-ocr's.
_CROP_MARGIN = 4
_LAYOUT_TOKENS, _TABLE_TOKENS, _MAX_BLOCK_TOKENS = 3072, 3072, 8192
_SPARE_BLOCK_TOKENS = 100  # Beyond the layout's estimate for a block.


async def _read_regions(raster: Raster, with_text: bool, ask: Ask) -> PageResult:
    answer = await ask(
        Prompt.about(raster.pixels, LAYOUT, Sampling(max_tokens=_LAYOUT_TOKENS), json_schema=_LAYOUT_SCHEMA)
    )
    regions, notices = surya_answers.parse_layout(answer, raster.frame)
    result = PageResult([make_block(r.label, r.bbox, "", r.confidence) for r in regions], notices)
    if with_text:
        await _read_blocks(raster, regions, result, ask)
    return result


async def _read_blocks(raster: Raster, regions: list[Region], result: PageResult, ask: Ask) -> None:
    wanted = {index: region for index, region in enumerate(regions) if region.label not in UNREAD}

    async def read(region: Region) -> Answer | Exception:
        max_tokens = min(region.count + _SPARE_BLOCK_TOKENS, _MAX_BLOCK_TOKENS)
        return await _ask_about(raster, region.bbox, BLOCK, max_tokens, ask)

    answers = await asyncio.gather(*map(read, wanted.values()))
    if answers and all(isinstance(answer, Exception) for answer in answers):
        raise RuntimeError(f"No block could be read: {answers[0]}")
    for (index, region), answer in zip(wanted.items(), answers, strict=True):
        missing = partial(Notice, code="missing_text", bbox=region.bbox)
        if isinstance(answer, Exception):
            result.blocks[index] = result.blocks[index].replace(confidence=None)
            result.notices.append(missing(message=f"Block {index + 1} could not be read: {answer}"))
            continue
        html = surya_answers.parse_block(answer)
        result.blocks[index] = make_block(region.label, region.bbox, html, answer.confidence())
        result.doubts += [(number, region.bbox) for number in answer.unsure_numbers()]
        if answer.cut_off:
            result.notices.append(
                missing(message=f"Block {index + 1} was cut off at its token limit, so its end is missing.")
            )


async def _read_figure(raster: Raster, figure: Block, most_tokens: int, ask: Ask) -> PageResult:
    answer = await _ask_about(raster, figure.bbox, BLOCK, min(most_tokens, _MAX_BLOCK_TOKENS), ask)
    if isinstance(answer, Exception) or answer.cut_off:  # Then it has probably looped on a picture.
        message = "A figure seems to have print in it, which could not be read."
        return PageResult([figure], [Notice(code="missing_text", message=message, bbox=figure.bbox)])
    read = make_block(figure.label, figure.bbox, surya_answers.parse_block(answer), answer.confidence())
    doubts = [(number, figure.bbox) for number in answer.unsure_numbers()]
    return PageResult([read if read.text else figure], doubts=doubts)


async def _find_table_geometry(raster: Raster, result: PageResult, ask: Ask) -> None:
    async def find(number: int, table: Block) -> None:
        no_place = partial(Notice, code="no_place", bbox=table.bbox)
        # No schema here: under one, the model closes the array after its first entry.
        answer = await _ask_about(raster, table.bbox, TABLE, _TABLE_TOKENS, ask)
        if isinstance(answer, Exception):
            result.notices.append(
                no_place(message=f"The rows and columns of block {number} could not be found: {answer}")
            )
            return
        frame = _crop_box(raster, table.bbox)
        rows, columns = ([place(box, UNITS, frame) for box in boxes] for boxes in surya_answers.parse_table(answer))
        result.blocks[number - 1] = table.replace(table=(geometry := table_geometry(rows, columns)))
        if answer.cut_off or not geometry.cells:
            result.notices.append(no_place(message=f"Rows or columns of block {number} are missing from its geometry."))

    await asyncio.gather(*(find(n, block) for n, block in enumerate(result.blocks, 1) if block.label == "Table"))


async def _ask_about(raster: Raster, box: Box, text: str, max_tokens: int, ask: Ask) -> Answer | Exception:
    try:
        pixels = await asyncio.to_thread(raster.crop, _crop_box(raster, box), _SIZING)
        return await ask(Prompt.about(pixels, text, Sampling(max_tokens=max_tokens)))
    except Exception as error:
        if isinstance(error, Refusal) and error.code == "unavailable":  # The block is sound, and can be read later.
            raise
        return error


def _crop_box(raster: Raster, box: Box) -> Box:
    return intersection(widen(box, _CROP_MARGIN), raster.frame) or raster.frame


def _write_draft(page: Page) -> str:
    divs = []
    for block in page.blocks:
        box = " ".join(map(str, place(block.bbox, (page.width, page.height), (0, 0, *UNITS))))
        html = "<img/>" if block.label in UNREAD else block.html
        if block.label == "Table":  # Surya writes each tag or cell of a table on a line of its own.
            html = "\n" + re.sub(r"(?=</?t(?:r|body)>|</table>|<t[dh]\b)", "\n", html) + "\n"
        divs.append(f'<div data-bbox="{box}" data-label="{RAW_LABELS[block.label]}">{html}</div>')
    return "".join(divs)


SURYA = Model(
    id="datalab-to/surya-ocr-2",
    sizing=_SIZING,
    modes=("page", "block", "layout", "lines"),
    page_prompt=PAGE,
    page_sampling=Sampling(max_tokens=12288),
    parse_page=surya_answers.parse_page,
    opening=surya_answers.OPENING,
    units=UNITS,
    vllm_arguments={
        "max_model_len": 18000,
        "max_num_batched_tokens": 8192,
        "enable_prefix_caching": True,
        "mm_processor_kwargs": {"min_pixels": 3136, "max_pixels": _SIZING.max_pixels},
        "speculative_config": {"method": "mtp", "num_speculative_tokens": 2},
    },
    write_draft=_write_draft,
    longest_draft=16,  # For each token of it, vLLM keeps a copy of the linear-attention layers' state.
    read_regions=_read_regions,
    read_figure=_read_figure,
    find_table_geometry=_find_table_geometry,
)
