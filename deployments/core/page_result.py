"""What every reader makes of a page, and how that becomes a result."""

import logging
import traceback
from dataclasses import dataclass, field

from deployments.core.geometry import Box, Size, intersection, turn
from deployments.core.markup.markdown import to_markdown
from deployments.core.markup.sanitize import sanitized
from deployments.core.markup.text import to_text
from deployments.core.raster import Raster
from deployments.errors import Refusal
from deployments.results import Block, Cell, Label, Page, TableGeometry

logger = logging.getLogger("ray.serve")


@dataclass
class Reading:
    blocks: list[Block] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, block: Block) -> None:
        """For models that write a caption after its table or picture, even when it is printed above."""
        owner = self.blocks[-1] if self.blocks and self.blocks[-1].label in ("Table", "Picture", "Figure") else None
        above = owner and block.label == "Caption" and block.bbox[1] < owner.bbox[1]
        self.blocks.insert(len(self.blocks) - bool(above), block)

    def page(self, raster: Raster, model: str) -> Page:
        page = Page(
            number=raster.number,
            width=raster.size[0],
            height=raster.size[1],
            model=model,
            source="blank" if raster.blank else "ocr",
            blocks=self.blocks,
            warnings=[*raster.warnings, *dict.fromkeys(self.warnings)],
        )
        page.write_markdown()
        return page


def turned_back(reading: Reading, size: Size, turns: int) -> Reading:
    """The reading of a page that was set upright, at `size`, with its boxes on the page as it was sent."""
    for block in reading.blocks:
        block.bbox = turn(block.bbox, size, turns)
        if table := block.table:
            block.table = table_geometry(
                *([turn(b, size, turns) for b in boxes] for boxes in (table.rows, table.columns))
            )
    return reading


def failed_page(number: int, size: tuple[int, int], model: str, error: BaseException) -> Page:
    # Without the error's message, which may quote the document.
    logger.error(
        "Page %d failed: %s\n%s", number, type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    cause = str(error).strip() or type(error).__name__
    page = Page(number=number, width=size[0], height=size[1], model=model, error=cause)
    if isinstance(error, Refusal):
        page.error_code = error.code
    return page


def make_block(label: Label, bbox: Box, html: str, confidence: float | None) -> Block:
    """The one way in for a reader's HTML, so that none escapes sanitising."""
    tree = sanitized(html)
    html, text = tree.html().strip(), to_text(tree)
    confidence = None if confidence is None else round(confidence, 4)
    return Block(label=label, bbox=bbox, html=html, text=text, markdown=to_markdown(tree), confidence=confidence)


def table_geometry(rows: list[Box], columns: list[Box]) -> TableGeometry:
    cells = [
        Cell(row=row, column=column, bbox=crossing)
        for row, row_box in enumerate(rows)
        for column, column_box in enumerate(columns)
        if (crossing := intersection(row_box, column_box))
    ]
    return TableGeometry(rows=rows, columns=columns, cells=cells)
