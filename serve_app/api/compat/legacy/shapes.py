"""A page in the shapes of Surya's own results."""

from typing import Any, Self

from pydantic import BaseModel

from deployments.core.labels import RAW_LABELS, UNREAD
from deployments.results import Block, Box, Page, TableGeometry


class Shape(BaseModel):
    polygon: list[tuple[int, int]]
    bbox: Box
    confidence: float | None

    @classmethod
    def at(cls, bbox: Box, confidence: float | None, **fields: Any) -> Self:
        x0, y0, x1, y1 = bbox
        return cls(polygon=[(x0, y0), (x1, y0), (x1, y1), (x0, y1)], bbox=bbox, confidence=confidence, **fields)


class LineShape(Shape):
    text: str


class SuryaBlock(Shape):
    label: str
    raw_label: str
    reading_order: int
    html: str
    skipped: bool
    error: bool


class LayoutBox(Shape):
    label: str
    position: int


class Row(Shape):
    row_id: int


class Col(Shape):
    col_id: int


class TableCell(Row, Col):
    cell_id: int


class Table(BaseModel):
    rows: list[Row]
    cols: list[Col]
    cells: list[TableCell]
    html: str
    bbox: Box


class PageData(BaseModel):
    image_bbox: Box
    page: int
    model: str
    warnings: list[str]
    error: str | None

    @classmethod
    def about(cls, page: Page, **fields: Any) -> Self:
        frame = 0, 0, page.width, page.height
        return cls(
            image_bbox=frame, page=page.number, model=page.model, warnings=page.warnings, error=page.error, **fields
        )


class Ocr(PageData):
    text: str
    text_lines: list[LineShape]
    blocks: list[SuryaBlock]


class Detection(PageData):
    bboxes: list[Shape]


class Layout(PageData):
    bboxes: list[LayoutBox]


class Tables(PageData):
    tables: list[Table]


def ocr(page: Page) -> Ocr:
    return Ocr.about(
        page,
        text="\n".join(block.text for block in page.blocks if block.text),
        text_lines=[LineShape(**line.model_dump()) for line in page.lines or [] if line.text],
        blocks=[_ocr_block(order, block) for order, block in enumerate(page.blocks)],
    )


def _ocr_block(order: int, block: Block) -> SuryaBlock:
    skipped = block.label in UNREAD and not block.html
    return SuryaBlock.at(
        block.bbox,
        block.confidence,
        label=block.label,
        raw_label=RAW_LABELS[block.label],
        reading_order=order,
        html=block.html,
        skipped=skipped,
        error=not (skipped or block.html),
    )


def detection(page: Page) -> Detection:
    return Detection.about(page, bboxes=[Shape(**line.model_dump()) for line in page.lines or []])


def layout(page: Page) -> Layout:
    boxes = [LayoutBox.at(b.bbox, b.confidence, label=b.label, position=index) for index, b in enumerate(page.blocks)]
    return Layout.about(page, bboxes=boxes)


def tables(page: Page) -> Tables:
    return Tables.about(page, tables=[_table(block) for block in page.blocks if block.label == "Table"])


def _table(block: Block) -> Table:
    grid = block.table or TableGeometry(rows=(), columns=(), cells=())
    return Table(
        rows=[Row.at(box, None, row_id=index) for index, box in enumerate(grid.rows)],
        cols=[Col.at(box, None, col_id=index) for index, box in enumerate(grid.columns)],
        cells=[TableCell.at(c.bbox, None, row_id=c.row, col_id=c.column, cell_id=n) for n, c in enumerate(grid.cells)],
        html=block.html,
        bbox=block.bbox,
    )
