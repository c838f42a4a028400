"""From the lines of a page to its blocks."""

import html
import math
from itertools import groupby
from statistics import fmean, median

from deployments.core.geometry import area, widen
from deployments.core.markup.lists import BULLETS
from deployments.core.markup.sanitize import element
from deployments.core.page_result import Reading, make_block, table_geometry
from deployments.core.raster import Line, Raster
from deployments.embedded.deskew import UNITS_PER_POINT, Sheet, Span, levels
from deployments.embedded.layout import Region, find_regions
from deployments.embedded.postprocess import mend
from deployments.embedded.prose import Prose, rows
from deployments.embedded.table import Table
from deployments.embedded.xy_cut import reading_order
from deployments.options import Options
from deployments.results import Block


def lay_out(raster: Raster, lines: list[Line], options: Options) -> tuple[Reading, list[Line]]:
    """The blocks, and the lines again in reading order."""
    reading = Reading()
    if not lines:
        return reading, []
    sheet = Sheet(raster, lines)
    prose, body_size = Prose(sheet.spans), _type_size(sheet.spans)
    ordered = reading_order(mend(find_regions(sheet), sheet))
    for listed, run in groupby(ordered, _is_item):
        regions = list(run)
        if listed:
            reading.blocks.append(_list_block(regions, sheet, prose))
        else:
            reading.blocks += [_block(region, sheet, prose, body_size, options) for region in regions]
    if options.mode == "lines":
        reading.blocks = []
    elif options.mode == "layout":
        reading.blocks = [block.model_copy(update={"html": "", "text": "", "markdown": ""}) for block in reading.blocks]
    elif any(block.label == "Equation" for block in reading.blocks):
        reading.warnings.append("The embedded reader does not read maths: the equations are given as loose characters.")
    line_of = dict(zip(sheet.spans, lines, strict=True))
    return reading, [line_of[span] for region in ordered for level in levels(region.spans) for span in level]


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
