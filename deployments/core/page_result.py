"""The blocks and notices that a reader finds, and how they become a `Page`."""

import logging
import traceback
from dataclasses import dataclass, field
from functools import partial

from deployments.core.geometry import Size, intersection, rotate
from deployments.core.raster import Raster
from deployments.errors import Refusal
from deployments.markup.sanitize import sanitized
from deployments.results import Block, Box, Cell, Label, Notice, Page, TableGeometry

logger = logging.getLogger("ray.serve")


@dataclass
class PageResult:
    blocks: list[Block] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    doubts: list[tuple[str, Box]] = field(default_factory=list)  # Numbers that a model was unsure of, and about where.

    def extend(self, other: "PageResult") -> None:
        self.blocks += other.blocks
        self.notices += other.notices
        self.doubts += other.doubts

    def add(self, block: Block) -> None:
        """Some models write a caption after its table or picture, even when it is printed above. This puts it back."""
        last = self.blocks[-1] if self.blocks else None
        is_caption_of_last = last and block.label == "Caption" and last.label in ("Table", "Picture", "Figure")
        if last and is_caption_of_last and block.bbox[1] < last.bbox[1]:
            self.blocks.insert(-1, block)
        else:
            self.blocks.append(block)

    def page(self, raster: Raster, model: str) -> Page:
        return Page(
            number=raster.number,
            width=raster.size[0],
            height=raster.size[1],
            model=model,
            source="blank" if raster.blank else "ocr",
            blocks=tuple(self.blocks),
            bookmarks=tuple(raster.bookmarks),
        ).with_notices(*raster.notices, *self.notices)


def rotated_back(result: PageResult, size: Size, rotation: int) -> PageResult:
    """Moves the boxes from the upright page, of `size`, to the page as it was sent."""
    back = partial(rotate, size=size, rotation=rotation)

    def moved(block: Block) -> Block:
        table = block.table and table_geometry([*map(back, block.table.rows)], [*map(back, block.table.columns)])
        return block.replace(bbox=back(block.bbox), table=table)

    notices = [notice.replace(bbox=notice.bbox and back(notice.bbox)) for notice in result.notices]
    return PageResult([*map(moved, result.blocks)], notices)


def failed_page(number: int, size: Size, model: str, error: BaseException) -> Page:
    # Without the error's message, which may quote the document.
    logger.error(
        "Page %d failed: %s\n%s", number, type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    cause = str(error).strip() or type(error).__name__
    code = error.code if isinstance(error, Refusal) else "engine_failed"
    return Page(number=number, width=size[0], height=size[1], model=model, error=cause, error_code=code)


def make_block(label: Label, bbox: Box, html: str, confidence: float | None, links: bool = False) -> Block:
    """The one way in for a reader's HTML, so that none escapes sanitising. Only a file's own `links` are kept."""
    confidence = None if confidence is None else round(confidence, 4)
    block = Block(label=label, bbox=bbox, html=sanitized(html, links).html().strip(), confidence=confidence)
    _ = block.text, block.markdown  # These travel with it. Rendering them in the reader spares the ingress's one loop.
    return block


def table_geometry(rows: list[Box], columns: list[Box]) -> TableGeometry:
    cells = [
        Cell(row=row, column=column, bbox=crossing)
        for row, row_box in enumerate(rows)
        for column, column_box in enumerate(columns)
        if (crossing := intersection(row_box, column_box))
    ]
    return TableGeometry(rows=tuple(rows), columns=tuple(columns), cells=tuple(cells))
