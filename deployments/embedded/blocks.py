"""From the lines of a page to its blocks."""

import math
from collections import Counter
from itertools import groupby
from statistics import fmean, median

from deployments.core.geometry import area, widen
from deployments.core.page_result import PageResult, make_block, table_geometry
from deployments.core.raster import LINE_HEIGHT, Line, Raster
from deployments.embedded import code
from deployments.embedded.deskew import UNITS_PER_POINT, DeskewedPage
from deployments.embedded.directions import Group, by_direction
from deployments.embedded.layout import Region, find_regions
from deployments.embedded.margins import with_drop_caps, without_line_numbers
from deployments.embedded.marks import with_marks
from deployments.embedded.postprocess import postprocess
from deployments.embedded.prose import Prose
from deployments.embedded.rules import find_rules
from deployments.embedded.slips import between_rows, is_slip, slip_regions
from deployments.embedded.spans import Span, group_rows, merge_rows
from deployments.embedded.tables.cells import Table
from deployments.embedded.watermarks import without_watermarks
from deployments.embedded.xy_cut import reading_order
from deployments.markup.sanitize import element
from deployments.options import Options
from deployments.results import Block, Font, Notice

_H1_SIZE = 1.45  # Times the body's type. A title is larger than this, and a section's heading smaller.
_MAX_SKEW = math.radians(10)  # On a page that is turned further, a column has no left and right edge.
_LOOSE_MATHS = Notice(
    code="unsure", message="The embedded reader does not read maths: the equations are given as loose characters."
)


def lay_out(raster: Raster, lines: list[Line], options: Options) -> tuple[PageResult, list[Line]]:
    """The blocks, and the lines again in reading order."""
    level, watermarks = without_watermarks(lines)
    groups, slanted = by_direction(level)
    result, in_order = PageResult(), list[Line]()
    for group in groups:
        layout = _Layout(raster, group, options)
        _insert(result.blocks, layout.blocks())
        in_order += layout.lines()
        result.notices += layout.notices
    for line in watermarks + slanted:  # Last, where they break no sentence.
        result.blocks.append(make_block("Text", raster.box_of(line), element("p", line.text), line.confidence))
    if options.mode == "lines":
        result.blocks = []
    elif options.mode == "layout":
        result.blocks = [block.replace(html="") for block in result.blocks]
    else:
        result.notices += [
            _LOOSE_MATHS.replace(bbox=block.bbox) for block in result.blocks if block.label == "Equation"
        ]
    return result, in_order + watermarks + slanted


def _insert(blocks: list[Block], added: list[Block]) -> None:
    """After the last block that begins above them, and before any footer."""
    top = min((block.bbox[1] for block in added), default=0)
    above = [index for index, block in enumerate(blocks, 1) if block.bbox[1] <= top and block.label != "PageFooter"]
    index = max(above, default=0)
    blocks[index:index] = added


class _Layout:
    """Of lines that run in one direction."""

    def __init__(self, raster: Raster, group: Group, options: Options) -> None:
        self._page = page = DeskewedPage(raster, group.lines, group.angle)
        self._options, rules = options, find_rules(page)
        self._is_upright = math.cos(group.angle) > math.cos(_MAX_SKEW)
        self._pixel = raster.size[1] / raster.pixels.size[1]
        spans, line_numbers = without_line_numbers(with_drop_caps(page.spans))
        spans = with_marks(page, spans)
        self.notices: list[Notice] = []
        if is_slip(spans, rules):
            regions = slip_regions(spans)
            self.notices += map(self._between_rows, between_rows(spans))
        else:
            regions = reading_order(postprocess(find_regions(page, spans, rules), page, rules))
        self._regions = regions + [Region("PageFooter", numbers) for numbers in line_numbers]
        rows = (row for region in self._regions for row in group_rows(region.spans))
        self._spans = [span for row in rows for span in row]
        self._prose, self._body_size = Prose(self._spans), _type_size(self._spans)

    def lines(self) -> list[Line]:
        return [line for span in self._spans for line in span.lines]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for is_list, run in groupby(self._regions, lambda region: region.label == "ListGroup"):
            regions = list(run)
            blocks += [self._list(regions)] if is_list else map(self._block, regions)
        return blocks

    def _between_rows(self, amount: Span) -> Notice:
        bbox = self._page.on_page(amount.box)
        message = f"At {list(bbox)}, “{amount.text}” stands between two lines, and may belong to the other one."
        return Notice(code="unsure", message=message, bbox=bbox, text=amount.text)

    def _list(self, items: list[Region]) -> Block:
        whole = Region("ListGroup", [span for item in items for span in item.spans])
        return self._placed(whole, self._prose.listing([merge_rows(item.spans) for item in items]))

    def _block(self, region: Region) -> Block:
        if region.label == "Table":
            return self._table(region)
        if region.label == "Code":
            return self._placed(region, code.listing(region.spans))
        lines = merge_rows(region.spans)
        if region.label == "SectionHeader":
            tag = "h1" if _type_size(region.spans) > _H1_SIZE * self._body_size else "h2"
            return self._placed(region, f"<{tag}>{self._prose.unwrap(lines)}</{tag}>")
        if region.keeps_lines or region.label in ("Picture", "Equation", "PageHeader", "PageFooter"):
            return self._placed(region, f"<p>{'<br>'.join(self._prose.unwrap([line]) for line in lines)}</p>")
        return self._placed(region, self._prose.paragraph(lines))

    def _table(self, region: Region) -> Block:
        table, on_page = Table(region), self._page.on_page
        block = self._placed(region, table.html(self._prose))
        if self._is_upright:
            y = region.box[1]
            block = block.replace(columns=[on_page((left, y, right, y))[::2] for left, right in table.text_edges])
            block = block.replace(rows=[on_page(row)[1::2] for row in table.rows])
        if self._options.table_geometry:
            block = block.replace(table=table_geometry([*map(on_page, table.rows)], [*map(on_page, table.columns)]))
        return block

    def _placed(self, region: Region, markup: str) -> Block:
        confidence = fmean([span.confidence for span in region.spans], [len(span.text) for span in region.spans])
        block = make_block(region.label, self._page.on_page(widen(region.box, UNITS_PER_POINT)), markup, confidence)
        return block.replace(font=_font(region.spans, self._pixel))


def _font(spans: list[Span], pixel: float) -> Font | None:
    """`pixel` is the size of one of the raster's, in the page's."""
    if not all(span.font and span.lines for span in spans):
        return None
    lengths = Counter[tuple[float, bool]]()
    for span in spans:
        lengths[round(span.lines[-1].height * pixel / LINE_HEIGHT, 1), span.is_bold] += len(span.text)
    [((size, bold), _)] = lengths.most_common(1)
    return Font(size=size, bold=bold)


def _type_size(spans: list[Span]) -> float:
    """OCR's is taken from the area of a character, since its line's height depends on which letters are in it."""
    sizes = [span.height if span.font else math.sqrt(2 * area(span.box) / len(span.text)) for span in spans]
    return median(size for size, span in zip(sizes, spans, strict=True) for _ in span.text)
