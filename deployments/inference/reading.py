"""What every reader makes of a page, and how that becomes a result."""

from dataclasses import dataclass, field

from deployments.boxes import Box, intersection
from deployments.markup.markdown import to_markdown
from deployments.markup.sanitize import sanitize
from deployments.markup.text import to_text
from deployments.rasterizer.raster import Raster
from deployments.results import Block, Cell, Label, Page, TableGeometry


@dataclass
class Reading:
    blocks: list[Block] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def page(self, raster: Raster, model: str) -> Page:
        page = Page(
            number=raster.number,
            width=raster.size[0],
            height=raster.size[1],
            model=model,
            blocks=self.blocks,
            warnings=[*raster.warnings, *dict.fromkeys(self.warnings)],
        )
        page.markdown = "\n\n".join(filter(None, (to_markdown(block.html) for block in page.body)))
        return page


def failed_page(number: int, size: tuple[int, int], model: str, error: BaseException) -> Page:
    cause = str(error).strip() or type(error).__name__
    return Page(number=number, width=size[0], height=size[1], model=model, error=cause)


def make_block(label: Label, bbox: Box, html: str, confidence: float | None) -> Block:
    """The one way in for a reader's HTML, so that none escapes sanitising."""
    html = sanitize(html)
    confidence = None if confidence is None else round(confidence, 4)
    return Block(label=label, bbox=bbox, html=html, text=to_text(html), confidence=confidence)


def table_geometry(rows: list[Box], columns: list[Box]) -> TableGeometry:
    cells = [
        Cell(row=row, column=column, bbox=crossing)
        for row, row_box in enumerate(rows)
        for column, column_box in enumerate(columns)
        if (crossing := intersection(row_box, column_box))
    ]
    return TableGeometry(rows=rows, columns=columns, cells=cells)
