"""Reading a page with a prompted model, which may loop or invent."""

import asyncio
import dataclasses
from collections import defaultdict
from functools import cache
from itertools import pairwise

from deployments.core.chat import Prompt
from deployments.core.geometry import coincide, place, union
from deployments.core.page_result import PageResult
from deployments.core.raster import Raster
from deployments.inference.engines.engine import Answer
from deployments.inference.loops import repeats_blocks, repeats_text
from deployments.inference.models.model import CUT_OFF, Ask, Model
from deployments.options import Options
from deployments.results import Box, Notice

NOTHING = Notice(code="missing_text", message="The model found nothing on this page.")
LOOPED = Notice(
    code="looped", message="The model repeated itself in a loop, so the page may have too much text or too little."
)
WARMER = Notice(code="looped", message="The model looped on this page, which was read again with some randomness.")
IN_BLOCKS = Notice(code="looped", message="The model kept looping on this page, which was then read block by block.")
EMPTY_TABLE = Notice(code="missing_text", message="The model found a table, but did not write it out.")

_RETRY_TEMPERATURES, _RETRY_TOP_P = (0.2, 0.4, 0.6), 0.95  # As surya-ocr retries after a loop.
_COMPARED_COPIES = 200  # The latest blocks with the same text. A sheet of equal labels has fewer.


async def read(model: Model, raster: Raster, options: Options, ask: Ask, draft: str = "") -> PageResult:
    if raster.blank:
        return PageResult()
    if options.mode != "page" and model.read_regions:
        result = await model.read_regions(raster, options.mode == "block", ask)
    else:
        result = await _read_whole(model, raster, ask, draft)
    _drop_inventions(result, raster)
    if options.table_geometry and model.find_table_geometry:
        await model.find_table_geometry(raster, result, ask)
    if not result.blocks:
        result.notices.append(NOTHING)
    return result


async def reply(model: Model, raster: Raster, text: str, ask: Ask) -> tuple[str, list[Notice]]:
    """The model's own answer to a caller's prompt, and its notices."""
    if raster.blank:
        return "", []
    answer, notices = await _ask_retrying_loops(model, raster, text, ask)
    if answer.looped:
        return answer.text, [LOOPED]
    return answer.text, [*notices, CUT_OFF] if answer.cut_off else notices


def _drop_inventions(result: PageResult, raster: Raster) -> None:
    """Drops text that is repeated in one place or lies on white paper. A picture may be too faint to count as ink."""
    real, invented = [], []
    places: dict[str, list[Box]] = defaultdict(list)
    for block in result.blocks:
        again = block.text and any(coincide(block.bbox, box) for box in places[block.text][-_COMPARED_COPIES:])
        if not block.text or (raster.has_ink(block.bbox) and not again):
            real.append(block)
            places[block.text].append(block.bbox)
        else:
            invented.append(block.bbox)
    if invented:
        message = f"The model wrote {len(invented)} block(s) twice or over white paper, which are left out."
        result.blocks = real
        result.notices.append(Notice(code="left_out", message=message, bbox=union(invented)))


async def _read_whole(model: Model, raster: Raster, ask: Ask, draft: str) -> PageResult:
    answer, notices = await _ask_retrying_loops(model, raster, model.page_prompt, ask, draft)
    if not answer.looped:
        result = _parsed(model, answer, raster.frame)
    elif model.read_regions:
        result, notices = await model.read_regions(raster, True, ask), [IN_BLOCKS]
    else:
        result, notices = PageResult(), [IN_BLOCKS]
        for part in await asyncio.gather(*(_read_part(model, raster, box, ask) for box in raster.parts())):
            result.extend(part)
    empty = [block for block in result.blocks if block.label == "Table" and not (block.text or answer.cut_off)]
    result.notices += [EMPTY_TABLE.replace(bbox=table.bbox) for table in empty]
    return dataclasses.replace(result, notices=notices + result.notices)


def _parsed(model: Model, answer: Answer, frame: Box) -> PageResult:
    result, openings = model.parse_page(answer, frame), [*model.opening.finditer(answer.text)]
    for opening, following in pairwise([None, *openings, None]):
        box = place([*map(int, opening.groups()[-4:])], model.units, frame) if opening else frame
        numbers = answer.unsure_numbers(opening.end() if opening else 0, following.start() if following else None)
        result.doubts += [(number, box) for number in numbers]
    return result


async def _ask_retrying_loops(
    model: Model, raster: Raster, text: str, ask: Ask, draft: str = ""
) -> tuple[Answer, list[Notice]]:
    has_ink = cache(raster.has_ink)

    def is_looping(written: str) -> bool:
        return repeats_text(written) or repeats_blocks(written, model, raster.frame, has_ink)

    changes = [{"temperature": temperature, "top_p": _RETRY_TOP_P} for temperature in _RETRY_TEMPERATURES]
    warmer = [model.page_sampling.model_copy(update=change) for change in changes]
    for sampling in (model.page_sampling, *warmer):
        answer = await ask(Prompt.about(raster.pixels, text, sampling, draft=draft, is_looping=is_looping))
        if not (answer.looped or (answer.cut_off and repeats_text(answer.text, cut_off=True))):
            return answer, [] if sampling is model.page_sampling else [WARMER]
    return dataclasses.replace(answer, looped=True), []


async def _read_part(model: Model, raster: Raster, box: Box, ask: Ask) -> PageResult:
    """This is the last resort, so text that repeats is let run: the page may really say it."""

    def is_looping(written: str) -> bool:
        return repeats_blocks(written, model, box, raster.has_ink)

    pixels = await asyncio.to_thread(raster.crop, box, model.sizing)
    answer = await ask(Prompt.about(pixels, model.page_prompt, model.page_sampling, is_looping=is_looping))
    result = _parsed(model, answer, box)
    return dataclasses.replace(result, notices=[LOOPED.replace(bbox=box)]) if answer.looped else result
