"""A table's HTML as Docling's cells."""

from typing import Any

from deployments.document.grid import Grid
from deployments.markup.text import to_text
from deployments.markup.tree import Tag
from deployments.results import Box, TableGeometry

Fields = dict[str, Any]

_MAX_PLACES = 16  # In the grid, for each cell. Wider spans get no `grid`, which docling-core works out anyway.


def table_data(table: Tag, geometry: TableGeometry | None, scale: float) -> Fields:
    grid = Grid(Tag(children=[table]), geometry)
    height, width = grid.row_count, grid.column_count
    cells = [
        _cell(to_text(cell.tag), cell.rows, cell.columns)
        | {"column_header": cell.is_column_header, "row_header": cell.is_row_header}
        | {"bbox": _box(grid.box(cell), scale)}
        for cell in grid.cells
    ]
    data: Fields = {"table_cells": cells, "num_rows": height, "num_cols": width}
    if height * width <= _MAX_PLACES * len(cells):
        at = {
            (row, column): fields
            for fields, cell in zip(cells, grid.cells, strict=True)
            for row in cell.rows
            for column in cell.columns
        }
        data["grid"] = [
            [at.get((y, x)) or _cell("", range(y, y + 1), range(x, x + 1)) for x in range(width)] for y in range(height)
        ]
    return data


def _cell(text: str, down: range, across: range) -> Fields:
    return {
        "text": text,
        "row_span": len(down),
        "col_span": len(across),
        "start_row_offset_idx": down.start,
        "end_row_offset_idx": down.stop,
        "start_col_offset_idx": across.start,
        "end_col_offset_idx": across.stop,
        "column_header": False,
        "row_header": False,
        "row_section": False,
    }


def _box(box: Box | None, scale: float) -> Fields | None:
    """Unlike other boxes, Docling measures a cell's from the top."""
    if not box:
        return None
    return {name: round(edge * scale, 2) for name, edge in zip("ltrb", box, strict=True)} | {"coord_origin": "TOPLEFT"}
