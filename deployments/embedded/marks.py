"""Check boxes, radio buttons and bullets that are drawn as shapes. They are found in the pixels, so scans have them."""

import dataclasses
import re
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.direction import is_unspaced
from deployments.embedded.deskew import UNITS_PER_PIXEL, DeskewedPage
from deployments.embedded.spans import Span, is_rtl, joined
from deployments.results import Box

BOXES = "☐☑☒"

Mask = NDArray[np.uint8]

# In heights of the line beside the mark:
_REACH = 3.5  # From the text, to the far side of its mark.
_HALF_LETTER = 0.6  # From the middle of a line's first letter, to a little before it.
_BOX_SIDE = (0.55, 2)
_BULLET_SIDE = (0.18, 0.8)
_MAX_BULLET_OFFSET = 0.3  # From the line's middle. A full stop lies lower.
_MAX_HOLLOW_BULLET = 0.5

# What OCR makes of a box, as in [x]. Any other character is left as it was read: a 0 or a D has much the same shape.
_READ_FOR_A_BOX = re.compile(f"[][()|xXvV✓✔√□■○◯●◎⊙{BOXES}]{{0,3}}")
_MIN_CONTRAST = 48  # With the paper, in grey levels.
_MAX_ASPECT = 1.3  # A box is square, and a button round.
_MAX_OVERFLOWING_ASPECT = 1.8  # A tick that was made by hand may leave its box.
_OUTLINE = 0.75  # The share of a side that is inked. Corners may be round.
_ROUND = (0.7, 0.88)  # The share of its square that a disc fills, which is π/4 give or take its pixels.
_SOLID = 0.93  # The inked share of a bullet. A filled box with a light tick in it has less.
_TICKED = 0.08  # The inked share of a box's inside. Dust is less.


class _Mark(NamedTuple):
    box: Box
    sign: str


def with_marks(page: DeskewedPage, spans: list[Span]) -> list[Span]:
    """Each mark becomes a character of the span that it stands before, in or after."""
    in_pictures = set(page.spans_in_pictures)  # Logos and icons look like ticked boxes.
    spans = [span if span.font or span in in_pictures else _without_lead(span) for span in spans]
    boxes = np.array([span.box for span in spans]).reshape(-1, 4)
    marks = [None if span in in_pictures else _mark_before(page, span, boxes) for span in spans]
    taken = {mark.box for mark in marks if mark}
    result = []
    for span, before in zip(spans, marks, strict=True):
        if span in in_pictures:
            result.append(span)
            continue
        marked = span if span.font else _with_inner_boxes(page, span, taken)
        if before:
            marked = _with_sign(marked, before, first=True)
        elif (after := _box_after(page, span, boxes)) and after.box not in taken:
            marked = _with_sign(marked, after, first=False)
        result.append(marked)
    return result


def _without_lead(span: Span) -> Span:
    """OCR's box may begin with a mark that it has passed over."""
    left = round(min(span.places, default=0) - _HALF_LETTER * span.height)
    return dataclasses.replace(span, box=(left, *span.box[1:])) if left - span.box[0] > span.height / 3 else span


def _with_sign(span: Span, mark: _Mark, first: bool) -> Span:
    sign = _as_span(mark, span)
    return joined([sign, span] if first else [span, sign])


def _as_span(mark: _Mark, beside: Span) -> Span:
    box = mark.box[0], beside.box[1], mark.box[2], beside.box[3]
    return Span(mark.sign, box, beside.confidence, [(box[0] + box[2]) / 2], font=beside.font)


def _mark_before(page: DeskewedPage, span: Span, boxes: NDArray[np.int_]) -> _Mark | None:
    if span.text[0] in BOXES + "•":
        return None
    return _nearest_mark(page, span, boxes, on_left=not is_rtl([span]))


def _box_after(page: DeskewedPage, span: Span, boxes: NDArray[np.int_]) -> _Mark | None:
    mark = _nearest_mark(page, span, boxes, on_left=is_rtl([span]))
    return mark if mark and mark.sign in BOXES else None


def _nearest_mark(page: DeskewedPage, span: Span, boxes: NDArray[np.int_], on_left: bool) -> _Mark | None:
    reach, (x0, y0, x1, y1) = round(_REACH * span.height), span.box
    left, right = (x0 - reach, x0 + span.height // 8) if on_left else (x1 - span.height // 8, x1 + reach)
    for box, shape in sorted(_shapes(page, (left, y0, right, y1)), key=lambda found: found[0], reverse=on_left):
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        if not ((boxes[:, 0] < x) & (x < boxes[:, 2]) & (boxes[:, 1] < y) & (y < boxes[:, 3])).any():
            sign = _box_sign(shape, span.height) or _bullet_sign(shape, box, span)
            return _Mark(box, sign) if sign else None
    return None


def _with_inner_boxes(page: DeskewedPage, span: Span, taken: set[Box]) -> Span:
    """OCR takes a box into its line, and then skips it or reads it as signs."""
    if len(span.places) != len(span.offsets) or is_rtl([span]):
        return span
    margin = span.height // 2
    for box, shape in _shapes(page, (span.box[0] - margin, span.box[1], span.box[2] + margin, span.box[3])):
        is_inside = span.box[0] < (box[0] + box[2]) / 2 < span.box[2]
        if not is_inside or box in taken or min(shape.shape) * UNITS_PER_PIXEL < _BOX_SIDE[0] * span.height:
            continue
        count = len(span.places)
        first, end = (int(np.searchsorted(span.places, x)) for x in (box[0] - margin / 4, box[2] + margin / 4))
        read = span.text.replace(" ", "")[first:end]
        is_box_like = _READ_FOR_A_BOX.fullmatch(read) and not _is_in_word(span, first, end)
        if is_box_like and (sign := _box_sign(shape, span.height)):
            parts = [span.part(0, first)] if first else []
            parts += [_as_span(_Mark(box, sign), span), *([span.part(end, count)] if end < count else [])]
            span = dataclasses.replace(joined(parts), lines=span.lines)
    return span


def _is_in_word(span: Span, first: int, end: int) -> bool:
    """Whether a word runs on across either end of these characters."""
    cuts = [span.offsets[index] for index in (first, end) if 0 < index < len(span.places)]
    pairs = (span.text[cut - 1 : cut + 1] for cut in cuts)
    return any(pair.isalnum() and not is_unspaced(pair[0]) for pair in pairs)


def _shapes(page: DeskewedPage, area: Box) -> list[tuple[Box, Mask]]:
    """The separate patches of ink that lie wholly in a stretch of a line, each with whatever it encloses."""
    margin = (area[3] - area[1]) * 3 // 4
    x0, y0, x1, y1 = (
        max(0, edge) // UNITS_PER_PIXEL for edge in (area[0], area[1] - margin, area[2], area[3] + margin)
    )
    grey = page.grey[y0:y1, x0:x1]
    if not grey.size or (paper := int(grey.max())) - int(grey.min()) < _MIN_CONTRAST:
        return []
    threshold = paper - max(_MIN_CONTRAST, (paper - int(grey.min())) // 4)
    inked, shapes = (grey < threshold).view(np.uint8), []
    for contour in cv2.findContours(inked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        left, top, right, bottom = (
            edge * UNITS_PER_PIXEL for edge in (x0 + x, y0 + y, x0 + x + width, y0 + y + height)
        )
        is_whole = x > 0 and y > 0 and x + width < inked.shape[1] and y + height < inked.shape[0]
        if is_whole and area[1] < (top + bottom) / 2 < area[3]:
            shapes.append(((left, top, right, bottom), inked[y : y + height, x : x + width]))
    return shapes


def _box_sign(shape: Mask, line_height: int) -> str | None:
    shorter, longer = sorted(shape.shape)
    if not _BOX_SIDE[0] <= shorter * UNITS_PER_PIXEL / line_height <= _BOX_SIDE[1]:
        return None
    if longer > _MAX_OVERFLOWING_ASPECT * shorter:
        return None
    is_even = longer <= _MAX_ASPECT * shorter
    if is_even and (_has_outline(shape) or _is_round(shape)):
        if shape.sum() >= _SOLID * _filled(shape).sum():
            return None
        return _state(shape)
    square = _square_in(shape, line_height)
    return None if square is None else _state(square)


def _state(box: Mask) -> str:
    inset = max(2, round(min(box.shape) / 4))
    inside = box[inset:-inset, inset:-inset]
    return "☑" if inside.sum() > _TICKED * inside.size else "☐"


def _has_outline(shape: Mask) -> bool:
    band = max(2, min(shape.shape) // 8)
    sides = shape[:band].max(0), shape[-band:].max(0), shape[:, :band].max(1), shape[:, -band:].max(1)
    return min(side.mean() for side in sides) >= _OUTLINE and _filled(shape).mean() > _ROUND[1]


def _is_round(shape: Mask) -> bool:
    filled = _filled(shape)
    is_symmetric = np.mean((filled == filled[::-1]) & (filled == filled[:, ::-1])) > _ROUND[1]
    return bool(_ROUND[0] < filled.mean() < _ROUND[1] and is_symmetric and max(shape.shape) <= min(shape.shape) + 1)


def _square_in(shape: Mask, line_height: int) -> Mask | None:
    """What two level and two upright strokes enclose, where a tick sticks out of its box."""
    least = _BOX_SIDE[0] * line_height / UNITS_PER_PIXEL
    rows, columns = (np.flatnonzero(sums >= max(least, _OUTLINE * sums.max())) for sums in (shape.sum(1), shape.sum(0)))
    if not (len(rows) and len(columns)):
        return None
    square = shape[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    shorter, longer = sorted(square.shape)
    is_box = least <= shorter and longer <= _MAX_ASPECT * shorter and _has_outline(square)
    return square if is_box and square.size < shape.size else None


def _bullet_sign(shape: Mask, box: Box, span: Span) -> str | None:
    shorter, longer = sorted(shape.shape)
    side, offset = longer * UNITS_PER_PIXEL / span.height, abs((box[1] + box[3]) / 2 - span.middle[1]) / span.height
    if (
        not _BULLET_SIDE[0] <= side <= _BULLET_SIDE[1]
        or longer > _MAX_ASPECT * shorter + 1
        or offset > _MAX_BULLET_OFFSET
    ):
        return None
    filled = _filled(shape)
    is_solid = shape.sum() >= _SOLID * filled.sum()
    return "•" if filled.mean() > 1 / 2 and (is_solid or side <= _MAX_HOLLOW_BULLET) else None


def _filled(shape: Mask) -> Mask:
    outlines = cv2.findContours(shape.copy(), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(np.zeros_like(shape), outlines, -1, (1,), cv2.FILLED), np.uint8)
