"""From the lines of a page to its blocks."""

import html
import math
from itertools import groupby
from statistics import fmean, median

from deployments.boxes import area, widen
from deployments.inference.embedded.layout import Region, find_regions
from deployments.inference.embedded.lines import Line
from deployments.inference.embedded.mending import mend
from deployments.inference.embedded.order import reading_order
from deployments.inference.embedded.prose import Prose, rows
from deployments.inference.embedded.sheet import UNITS_PER_POINT, Sheet, Span
from deployments.inference.embedded.table import Table
from deployments.inference.reading import Reading, make_block, table_geometry
from deployments.markup.lists import BULLETS
from deployments.markup.sanitize import element
from deployments.options import Options
from deployments.rasterizer.raster import Raster
from deployments.results import Block

_LEGIBLE = 0.5  # Below this confidence a line is nonsense.
_SOUND = 0.93  # Pages that PP-OCR reads well average 0.95 or more; those in scripts that it lacks, 0.9 or less.

_POORLY_READ = (
    "Much of this page could not be read with confidence. PP-OCR reads Chinese, Japanese and Latin-script print; "
    "for other scripts and for handwriting, use Surya on the `vllm` engine."
)


def read_page(raster: Raster, found: list[Line], options: Options) -> Reading:
    lines = [line for line in found if line.text and line.confidence >= _LEGIBLE]
    reading = Reading(warnings=_doubts(found, lines))
    if not lines:
        return reading
    sheet = Sheet(raster, lines)
    prose, body_size = Prose(sheet.spans), _type_size(sheet.spans)
    for listed, run in groupby(reading_order(mend(find_regions(sheet), sheet)), _is_item):
        regions = list(run)
        if listed:
            reading.blocks.append(_list_block(regions, sheet, prose))
        else:
            reading.blocks += [_block(region, sheet, prose, body_size, options) for region in regions]
    if options.mode == "layout":
        reading.blocks = [block.model_copy(update={"html": "", "text": ""}) for block in reading.blocks]
    elif any(block.label == "Equation" for block in reading.blocks):
        reading.warnings.append("PP-OCR does not read maths: the equations are given as loose characters.")
    return reading


def _doubts(found: list[Line], legible: list[Line]) -> list[str]:
    if not found:
        return ["No text was found on this page."]
    doubts = []
    if fmean([line.confidence for line in found], [len(line.text) + 1 for line in found]) < _SOUND:
        doubts.append(_POORLY_READ)
    if lost := len(found) - len(legible):
        doubts.append(f"{lost} of the {len(found)} lines found could not be read, and are left out.")
    return doubts


def _is_item(region: Region) -> bool:
    return region.label == "ListGroup" or (region.label == "Text" and rows(region.spans)[0].text[0] in BULLETS)


def _list_block(items: list[Region], sheet: Sheet, prose: Prose) -> Block:
    whole = Region("ListGroup", [span for item in items for span in item.spans])
    return _placed(whole, sheet, prose.listing([rows(item.spans) for item in items]))


def _block(region: Region, sheet: Sheet, prose: Prose, body_size: float, options: Options) -> Block:
    if region.label == "Table":
        table = Table(region)
        block = _placed(region, sheet, table.html(prose))
        if options.table_geometry:
            block.table = table_geometry([*map(sheet.on_page, table.rows)], [*map(sheet.on_page, table.columns)])
        return block
    lines = rows(region.spans)
    if region.label == "SectionHeader":
        large = _type_size(region.spans) > 1.45 * body_size
        return _placed(region, sheet, element("h1" if large else "h2", prose.unwrap(lines)))
    if region.label in ("Picture", "Equation"):
        return _placed(region, sheet, f"<p>{'<br>'.join(html.escape(line.text) for line in lines)}</p>")
    return _placed(region, sheet, prose.paragraph(lines))


def _placed(region: Region, sheet: Sheet, markup: str) -> Block:
    bbox = sheet.on_page(widen(region.box, UNITS_PER_POINT))
    return make_block(region.label, bbox, markup, _confidence(region.spans))


def _type_size(spans: list[Span]) -> float:
    """From the area of a character, since a line's height also depends on which letters are in it."""
    return median(math.sqrt(area(span.box) / len(span.text)) for span in spans for _ in span.text)


def _confidence(spans: list[Span]) -> float:
    return fmean([span.confidence for span in spans], [len(span.text) for span in spans])
