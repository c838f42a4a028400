"""A table's HTML as Docling's cells."""

from collections.abc import Iterator
from typing import Any

from deployments.core.markup.text import to_text
from deployments.core.markup.tree import Tag
from deployments.document.tables import header_of, rows_of
from deployments.results import TableGeometry

Fields = dict[str, Any]

_MAX_PLACES = 16  # In the grid, for each cell. Wider spans get no `grid`, which docling-core works out anyway.


def table_data(table: Tag, geometry: TableGeometry | None, scale: float) -> Fields:
    tree = Tag(children=[table])
    rows, header_rows = rows_of(tree), len(header_of(tree))
    placed = list(_placed(rows))
    height, width = len(rows), max((across.stop for _, _, across in placed), default=0)
    # Rows and columns that were located by themselves say nothing of these cells unless they are as many.
    located = geometry if geometry and (len(geometry.rows), len(geometry.columns)) == (height, width) else None
    cells = [
        _cell(to_text(tag), down, across)
        | {"column_header": down.start < header_rows, "row_header": tag.name == "th" and down.start >= header_rows}
        | {"bbox": located and _box(located, down, across, scale)}
        for tag, down, across in placed
    ]
    data: Fields = {"table_cells": cells, "num_rows": height, "num_cols": width}
    if height * width <= _MAX_PLACES * len(cells):
        at = {
            (row, column): cell
            for cell, (_, down, across) in zip(cells, placed, strict=True)
            for row in down
            for column in across
        }
        data["grid"] = [
            [at.get((y, x)) or _cell("", range(y, y + 1), range(x, x + 1)) for x in range(width)] for y in range(height)
        ]
    return data


def _placed(rows: list[Tag]) -> Iterator[tuple[Tag, range, range]]:
    """Each cell, with the rows and the columns that it covers."""
    latest: dict[int, tuple[range, range]] = {}  # By the column in which it begins.
    for number, row in enumerate(rows):
        column = 0
        for tag in row.tags():
            while (above := latest.get(column)) and number in above[0]:
                column = above[1].stop
            down = range(number, min(number + int(tag.attributes.get("rowspan", 1)), len(rows)))
            across = range(column, column + int(tag.attributes.get("colspan", 1)))
            latest[column] = down, across
            column = across.stop
            yield tag, down, across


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


def _box(geometry: TableGeometry, down: range, across: range, scale: float) -> Fields:
    """Where its rows cross its columns. Unlike other boxes, Docling measures a cell's from the top."""
    rows = [geometry.rows[down[0]], geometry.rows[down[-1]]]
    columns = [geometry.columns[across[0]], geometry.columns[across[-1]]]
    starts = [max(min(box[edge] for box in boxes) for boxes in (rows, columns)) for edge in (0, 1)]
    ends = [min(max(box[edge] for box in boxes) for boxes in (rows, columns)) for edge in (2, 3)]
    edges = {name: round(edge * scale, 2) for name, edge in zip("ltrb", starts + ends, strict=True)}
    return edges | {"coord_origin": "TOPLEFT"}
