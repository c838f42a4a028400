"""From the lines of a page to its blocks."""

import html
import math
from itertools import groupby
from statistics import fmean, median

from deployments.core.geometry import area, widen
from deployments.core.markup.lists import BULLETS
from deployments.core.markup.sanitize import element
from deployments.core.page_result import PageResult, make_block, table_geometry
from deployments.core.raster import Line, Raster
from deployments.embedded.deskew import UNITS_PER_POINT, DeskewedPage
from deployments.embedded.layout import Region, find_regions
from deployments.embedded.postprocess import postprocess
from deployments.embedded.prose import Prose, merge_rows
from deployments.embedded.spans import Span, group_rows
from deployments.embedded.table import Table
from deployments.embedded.xy_cut import reading_order
from deployments.options import Options
from deployments.results import Block

_H1_SIZE = 1.45  # Times the body's type. A title is larger than this, and a section's heading smaller.


def lay_out(raster: Raster, lines: list[Line], options: Options) -> tuple[PageResult, list[Line]]:
    """The blocks, and the lines again in reading order."""
    result = PageResult()
    if not lines:
        return result, []
    deskewed = DeskewedPage(raster, lines)
    prose, body_size = Prose(deskewed.spans), _type_size(deskewed.spans)
    ordered = reading_order(postprocess(find_regions(deskewed), deskewed))
    for listed, run in groupby(ordered, _is_item):
        regions = list(run)
        if listed:
            result.blocks.append(_list_block(regions, deskewed, prose))
        else:
            result.blocks += [_block(region, deskewed, prose, body_size, options) for region in regions]
    if options.mode == "lines":
        result.blocks = []
    elif options.mode == "layout":
        result.blocks = [block.model_copy(update={"html": "", "text": "", "markdown": ""}) for block in result.blocks]
    elif any(block.label == "Equation" for block in result.blocks):
        result.warnings.append("The embedded reader does not read maths: the equations are given as loose characters.")
    line_of = dict(zip(deskewed.spans, lines, strict=True))
    rows = (row for region in ordered for row in group_rows(region.spans))
    return result, [line_of[span] for row in rows for span in row]


def _is_item(region: Region) -> bool:
    if region.label == "Text":
        return merge_rows(region.spans)[0].text[0] in BULLETS
    return region.label == "ListGroup"


def _list_block(items: list[Region], deskewed: DeskewedPage, prose: Prose) -> Block:
    whole = Region("ListGroup", [span for item in items for span in item.spans])
    return _placed(whole, deskewed, prose.listing([merge_rows(item.spans) for item in items]))


def _block(region: Region, deskewed: DeskewedPage, prose: Prose, body_size: float, options: Options) -> Block:
    if region.label == "Table":
        table = Table(region)
        block = _placed(region, deskewed, table.html(prose))
        if options.table_geometry:
            block.table = table_geometry([*map(deskewed.on_page, table.rows)], [*map(deskewed.on_page, table.columns)])
        return block
    lines = merge_rows(region.spans)
    if region.label == "SectionHeader":
        large = _type_size(region.spans) > _H1_SIZE * body_size
        return _placed(region, deskewed, element("h1" if large else "h2", prose.unwrap(lines)))
    if region.label in ("Picture", "Equation"):
        return _placed(region, deskewed, f"<p>{'<br>'.join(html.escape(line.text) for line in lines)}</p>")
    return _placed(region, deskewed, prose.paragraph(lines))


def _placed(region: Region, deskewed: DeskewedPage, markup: str) -> Block:
    bbox = deskewed.on_page(widen(region.box, UNITS_PER_POINT))
    return make_block(region.label, bbox, markup, _confidence(region.spans))


def _type_size(spans: list[Span]) -> float:
    """From the area of a character, since a line's height also depends on which letters are in it."""
    return median(math.sqrt(area(span.box) / len(span.text)) for span in spans for _ in span.text)


def _confidence(spans: list[Span]) -> float:
    return fmean([span.confidence for span in spans], [len(span.text) for span in spans])
