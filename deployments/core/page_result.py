"""The blocks and warnings that a reader finds, and how they become a `Page`."""

import logging
import traceback
from dataclasses import dataclass, field

from deployments.core.geometry import Size, intersection, rotate
from deployments.core.raster import Raster
from deployments.errors import Refusal
from deployments.markup.markdown import to_markdown
from deployments.markup.sanitize import sanitized
from deployments.markup.text import to_text
from deployments.results import Block, Box, Cell, Label, Page, TableGeometry

logger = logging.getLogger("ray.serve")


@dataclass
class PageResult:
    blocks: list[Block] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, block: Block) -> None:
        """Some models write a caption after its table or picture, even when it is printed above. This puts it back."""
        last = self.blocks[-1] if self.blocks else None
        is_caption_of_last = last and block.label == "Caption" and last.label in ("Table", "Picture", "Figure")
        if last and is_caption_of_last and block.bbox[1] < last.bbox[1]:
            self.blocks.insert(-1, block)
        else:
            self.blocks.append(block)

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


def rotated_back(result: PageResult, size: Size, rotation: int) -> PageResult:
    """Moves the boxes from the upright page, of `size`, to the page as it was sent."""
    for block in result.blocks:
        block.bbox = rotate(block.bbox, size, rotation)
        if table := block.table:
            rows = [rotate(row, size, rotation) for row in table.rows]
            columns = [rotate(column, size, rotation) for column in table.columns]
            block.table = table_geometry(rows, columns)
    return result


def failed_page(number: int, size: Size, model: str, error: BaseException) -> Page:
    # Without the error's message, which may quote the document.
    logger.error(
        "Page %d failed: %s\n%s", number, type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    cause = str(error).strip() or type(error).__name__
    page = Page(number=number, width=size[0], height=size[1], model=model, error=cause)
    if isinstance(error, Refusal):
        page.error_code = error.code
    return page


def make_block(label: Label, bbox: Box, html: str, confidence: float | None, links: bool = False) -> Block:
    """The one way in for a reader's HTML, so that none escapes sanitising. Only a file's own `links` are kept."""
    tree = sanitized(html, links)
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
