"""Reading a page with a prompted model, which may loop or invent."""

import asyncio
import dataclasses
from collections import defaultdict
from functools import cache

from deployments.core.geometry import Box, coincide
from deployments.core.page_result import Reading
from deployments.core.raster import Raster
from deployments.inference.engines import Answer, Prompt
from deployments.inference.loops import repeats_blocks, repeats_text
from deployments.inference.models.model import CUT_OFF, Ask, Model
from deployments.options import Options

NOTHING = "The model found nothing on this page."
LOOPED = "The model repeated itself in a loop, so the page may have too much text or too little."
WARMER = "The model looped on this page, which was read again with some randomness."
IN_BLOCKS = "The model kept looping on this page, which was then read block by block."
EMPTY_TABLE = "The model found a table, but did not write it out."

_TEMPERATURES = (0.2, 0.4, 0.6)  # As surya-ocr retries.


async def read(model: Model, raster: Raster, options: Options, ask: Ask, draft: str = "") -> Reading:
    if raster.blank:
        return Reading()
    if options.mode != "page" and model.read_regions:
        reading = await model.read_regions(raster, options.mode == "block", ask)
    else:
        reading = await _read_whole(model, raster, ask, draft)
    _drop_inventions(reading, raster)
    if options.table_geometry and model.find_table_geometry:
        await model.find_table_geometry(raster, reading, ask)
    if not reading.blocks:
        reading.warnings.append(NOTHING)
    return reading


async def reply(model: Model, raster: Raster, text: str, ask: Ask) -> tuple[str, list[str]]:
    """The model's own answer to a caller's prompt, and its warnings."""
    if raster.blank:
        return "", []
    answer, warnings = await _ask_past_loops(model, raster, text, ask)
    return answer.text, [LOOPED] if answer.looped else warnings + [CUT_OFF] * answer.cut_off


def _drop_inventions(reading: Reading, raster: Raster) -> None:
    """Only words are doubted: a picture may be too faint to count as ink."""
    real = []
    places: dict[str, list[Box]] = defaultdict(list)
    for block in reading.blocks:
        again = any(coincide(block.bbox, box) for box in places[block.text])
        if not block.text or (raster.has_ink(block.bbox) and not again):
            real.append(block)
            places[block.text].append(block.bbox)
    if invented := len(reading.blocks) - len(real):
        reading.blocks = real
        reading.warnings.append(f"The model wrote {invented} block(s) twice or over white paper, which are left out.")


async def _read_whole(model: Model, raster: Raster, ask: Ask, draft: str) -> Reading:
    answer, warnings = await _ask_past_loops(model, raster, model.page_prompt, ask, draft)
    if not answer.looped:
        reading = model.parse_page(answer, raster.frame)
    elif model.read_regions:
        reading, warnings = await model.read_regions(raster, True, ask), [IN_BLOCKS]
    else:
        parts = await asyncio.gather(*(_read_part(model, raster, box, ask) for box in raster.parts()))
        reading = Reading([b for part in parts for b in part.blocks], [w for part in parts for w in part.warnings])
        warnings = [IN_BLOCKS]
    if not answer.cut_off and any(block.label == "Table" and not block.text for block in reading.blocks):
        reading.warnings.append(EMPTY_TABLE)
    return Reading(reading.blocks, warnings + reading.warnings)


async def _ask_past_loops(
    model: Model, raster: Raster, text: str, ask: Ask, draft: str = ""
) -> tuple[Answer, list[str]]:
    has_ink = cache(raster.has_ink)

    def is_looping(written: str) -> bool:
        return repeats_text(written) or repeats_blocks(written, model, raster.frame, has_ink)

    warmer = [model.page_sampling.model_copy(update={"temperature": t, "top_p": 0.95}) for t in _TEMPERATURES]
    for sampling in (model.page_sampling, *warmer):
        answer = await ask(Prompt.about(raster.pixels, text, sampling, draft=draft, is_looping=is_looping))
        if not (answer.looped or (answer.cut_off and repeats_text(answer.text, cut_off=True))):
            return answer, [WARMER] if sampling.temperature else []
    return dataclasses.replace(answer, looped=True), []


async def _read_part(model: Model, raster: Raster, box: Box, ask: Ask) -> Reading:
    """This is the last resort, so text that repeats is let run: the page may really say it."""

    def is_looping(written: str) -> bool:
        return repeats_blocks(written, model, box, raster.has_ink)

    pixels = await asyncio.to_thread(raster.crop, box, model.sizing)
    answer = await ask(Prompt.about(pixels, model.page_prompt, model.page_sampling, is_looping=is_looping))
    reading = model.parse_page(answer, box)
    return Reading(reading.blocks, [LOOPED] if answer.looped else reading.warnings)
