"""A form's fields. Their values are painted like any other text, but a check box may show anything or nothing."""

import dataclasses

import numpy as np
import pymupdf

from deployments.core.raster import Line

_BOXES = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
_HIDDEN = (1, 3)  # PyMuPDF's `field_display` for a field that is not shown.


def with_fields(lines: list[Line], page: pymupdf.Page, to_pixels: pymupdf.Matrix) -> list[Line]:
    """Marks the lines that are values, and gives each check box and radio button a line of its own."""
    if not page.first_widget:
        return lines
    middles = np.array([line.corners.mean(axis=0) for line in lines]).reshape(-1, 2)
    kept: list[Line | None] = list(lines)
    for widget in page.widgets():
        area = widget.rect * to_pixels
        inside = np.flatnonzero(((middles >= area[:2]) & (middles <= area[2:])).all(axis=1))
        is_box = widget.field_type in _BOXES and widget.field_display not in _HIDDEN
        for index in inside:
            is_tick = is_box and len(lines[index].text) == 1
            kept[index] = None if is_tick else dataclasses.replace(lines[index], is_field=not is_box)
        if is_box and not area.is_empty:
            state = page.parent.xref_get_key(widget.xref, "AS")[1]
            quad = widget.rect.quad * to_pixels
            corners = np.array([tuple(point) for point in (quad.ul, quad.ur, quad.lr, quad.ll)])
            kept.append(Line("☐" if state in ("/Off", "null") else "☑", 1.0, corners, [0.5]))
    return [line for line in kept if line]
