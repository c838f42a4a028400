"""A sheet's form controls, which only its drawing for older programs describes in full."""

import re
from collections.abc import Iterator

from lxml import etree

from deployments.markup.sanitize import element
from deployments.native.content import Item, Omission
from deployments.native.excel.attachments import CELL_SIZE, Part, Placed
from deployments.native.excel.sheet import Sheet
from deployments.native.excel.values import Cell

_UNREAD = Omission("The state of a form control, such as a drop-down list, was not read.")
_CORNERS = re.compile(r"\s*\d+(?:\s*,\s*\d+){7}\s*")
_TICKED, _LABELLED = ("Checkbox", "Radio"), ("Button", "Label", "GBox")
_STATELESS = ("Note", "Pict", "Rect", "Shape")
_FRAME = 0.1  # Of a column. A control begins this far before its box.


def read_controls(sheet: Sheet, part: Part) -> Iterator[Placed]:
    """Writes each tick box and option button into the cell that it stands on, and warns of other controls."""
    if part.parts("control"):
        yield 0, _UNREAD
    for drawing in part.parts("vmlDrawing"):
        root = etree.fromstring(drawing.read() or b"<xml/>", etree.XMLParser(resolve_entities=False, recover=True))
        for control in () if root is None else root.iter("{*}ClientData"):
            kind, corners = control.get("ObjectType"), control.findtext("{*}Anchor", "")
            if "visibility:hidden" in control.getparent().get("style", "") or kind in _STATELESS:
                continue
            if kind not in _TICKED + _LABELLED or not _CORNERS.fullmatch(corners):
                yield 0, _UNREAD
                continue
            column, number = _place(corners)
            if number in sheet.hidden_rows or column in sheet.hidden_columns:
                continue
            boxes = control.getparent().iterfind("{*}textbox")
            label = " ".join(word for box in boxes for text in box.itertext() for word in text.split())
            if kind in _TICKED:
                _write(sheet, column, number, control.findtext("{*}Checked", "").strip() == "1", label)
            elif label:
                yield number, Item("Text", element("p", label), (column - 1, number - 1, column, number))


def _place(corners: str) -> tuple[int, int]:
    """Its column and row. Each of the `corners` is a column or a row, and then how many pixels into it."""
    numbers = list(map(int, corners.split(",")))
    edges = zip(numbers[::2], numbers[1::2], [*CELL_SIZE.values()] * 2, strict=True)
    left, top, _, bottom = (cells + min(pixels, size - 1) / size for cells, pixels, size in edges)
    return int(left + _FRAME) + 1, int((top + bottom) / 2) + 1


def _write(sheet: Sheet, column: int, number: int, is_ticked: bool, label: str) -> None:
    text = f"{'☑' if is_ticked else '☐'} {label}".strip()
    row = sheet.rows.setdefault(number, {})
    if not (cell := row.get(column)):
        sheet.rows[number] = dict(sorted({**row, column: Cell(text)}.items()))
    elif cell.value is is_ticked:  # It is linked to the cell under it.
        cell.value = text
    else:
        cell.ticks += f"{text} "
