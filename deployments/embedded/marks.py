"""Check boxes, radio buttons and bullets that are drawn as shapes. They are found in the pixels, so scans have them."""

import dataclasses
import re

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.geometry import intersection
from deployments.embedded.deskew import UNITS_PER_PIXEL, DeskewedPage
from deployments.embedded.spans import Span, is_rtl, joined
from deployments.markup.direction import is_unspaced
from deployments.results import Box

BOXES = "☐☑☒□⊠"

Mask = NDArray[np.uint8]

# In heights of the line beside the mark:
_REACH = 3.5  # From the text, to the far side of its mark.
_HALF_LETTER = 0.6  # From the middle of a line's first letter, to a little before it.
_BOX_SIDE = (0.55, 2)
_BULLET_SIDE = (0.26, 0.8)  # Dust, and the dots of a colon, are smaller.
_MAX_BULLET_OFFSET = 0.3  # From the line's middle. A full stop lies lower.
_MAX_HOLLOW_BULLET = 0.5  # A larger ring may be a digit that OCR has missed.

# What OCR makes of a box, as in [x]. Any other character is left as it was read: a 0 or a D has much the same shape.
_READ_FOR_A_BOX = re.compile(f"[][()|xXvV✓✔√■○◯●◎⊙{BOXES}]{{0,3}}")
_MIN_CONTRAST = 48  # With the paper, in grey levels.
_MAX_ASPECT = 1.3  # A box is square, and a button round.
_OUTLINE = 0.75  # The share of a side that is inked. Corners may be round.
_ROUND = (0.7, 0.88)  # The share of its square that a disc fills, which is π/4 give or take its pixels.
_SOLID = 0.93  # The inked share of a bullet. A filled box with a light tick in it has less.
_TICKED = 0.08  # The inked share of a box's inside. Dust is less.


def with_marks(page: DeskewedPage, spans: list[Span]) -> list[Span]:
    """Each mark becomes a character of the span that it stands before, in or after."""
    in_pictures = set(page.spans_in_pictures)  # Logos and icons look like ticked boxes.
    spans = [span if span.font or span in in_pictures else _without_lead(span) for span in spans]
    boxes = np.array([span.box for span in spans]).reshape(-1, 4)
    marks = {span: _mark_beside(page, span, boxes, before=True) for span in spans if span not in in_pictures}
    taken = {mark.box for mark in marks.values() if mark}
    result = []
    for span in spans:
        marked = span if span.font or span in in_pictures else _with_inner_boxes(page, span)
        if before := marks.get(span):
            marked = joined([before, marked])
        elif span.font and (after := _mark_beside(page, span, boxes, before=False)) and after.text in BOXES:
            marked = marked if any(intersection(box, after.box) for box in taken) else joined([marked, after])
        result.append(marked)
    return result


def _without_lead(span: Span) -> Span:
    """OCR's box may begin with a mark that it has passed over."""
    left = round(min(span.places, default=0) - _HALF_LETTER * span.height)
    return dataclasses.replace(span, box=(left, *span.box[1:])) if left - span.box[0] > span.height / 3 else span


def _as_span(sign: str, box: Box, beside: Span) -> Span:
    level = box[0], beside.box[1], box[2], beside.box[3]
    return Span(sign, level, beside.confidence, [(box[0] + box[2]) / 2], font=beside.font)


def _mark_beside(page: DeskewedPage, span: Span, boxes: NDArray[np.int_], before: bool) -> Span | None:
    """The nearest shape that is in none of the `boxes` of text, if it is a mark."""
    if span.text[0] in BOXES + "•":
        return None
    reach, (x0, y0, x1, y1), on_right = round(_REACH * span.height), span.box, is_rtl([span]) == before
    left, right = (x1 - span.height // 8, x1 + reach) if on_right else (x0 - reach, x0 + span.height // 8)
    for box, shape in sorted(_shapes(page, (left, y0, right, y1)), key=lambda found: found[0], reverse=not on_right):
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        if not ((boxes[:, 0] < x) & (x < boxes[:, 2]) & (boxes[:, 1] < y) & (y < boxes[:, 3])).any():
            sign = _box_sign(shape, span.height) or ("•" if _is_bullet(shape, y, span) else None)
            return _as_span(sign, box, span) if sign else None
    return None


def _with_inner_boxes(page: DeskewedPage, span: Span) -> Span:
    """OCR takes a box into its line, and then skips it or reads it as signs."""
    if len(span.places) != len(span.offsets) or is_rtl([span]):
        return span
    margin = span.height // 2
    for box, shape in _shapes(page, (span.box[0] - margin, span.box[1], span.box[2] + margin, span.box[3])):
        first, end = (int(np.searchsorted(span.places, x)) for x in (box[0] - margin / 4, box[2] + margin / 4))
        is_inside = span.box[0] < (box[0] + box[2]) / 2 < span.box[2]
        if not is_inside or not _READ_FOR_A_BOX.fullmatch(span.text.replace(" ", "")[first:end]):
            continue
        may_be_letter = _is_in_word(span, first, end) or (first > 0 and not _has_outline(shape))  # Such as an O.
        if not may_be_letter and (sign := _box_sign(shape, span.height)):
            before = [span.part(0, first)] if first else []
            after = [span.part(end, len(span.places))] if end < len(span.places) else []
            span = dataclasses.replace(joined([*before, _as_span(sign, box, span), *after]), lines=span.lines)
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
    if not _BOX_SIDE[0] <= shorter * UNITS_PER_PIXEL / line_height <= _BOX_SIDE[1] or longer > _MAX_ASPECT * shorter:
        return None
    if not (_has_outline(shape) or _is_round(shape)) or shape.sum() >= _SOLID * _filled(shape).sum():
        return None
    inset = max(2, round(shorter / 4))
    inside = shape[inset:-inset, inset:-inset]
    return "☑" if inside.sum() > _TICKED * inside.size else "☐"


def _has_outline(shape: Mask) -> bool:
    band = max(2, min(shape.shape) // 8)
    sides = shape[:band].max(0), shape[-band:].max(0), shape[:, :band].max(1), shape[:, -band:].max(1)
    return min(side.mean() for side in sides) >= _OUTLINE and _filled(shape).mean() > _ROUND[1]


def _is_round(shape: Mask) -> bool:
    filled = _filled(shape)
    is_symmetric = np.mean((filled == filled[::-1]) & (filled == filled[:, ::-1])) > _ROUND[1]
    return bool(_ROUND[0] < filled.mean() < _ROUND[1] and is_symmetric and max(shape.shape) <= min(shape.shape) + 1)


def _is_bullet(shape: Mask, middle: float, span: Span) -> bool:
    (shorter, longer), filled = sorted(shape.shape), _filled(shape)
    largest = _BULLET_SIDE[1] if shape.sum() >= _SOLID * filled.sum() else _MAX_HOLLOW_BULLET
    fits = _BULLET_SIDE[0] <= longer * UNITS_PER_PIXEL / span.height <= largest
    is_level = abs(middle - span.middle[1]) <= _MAX_BULLET_OFFSET * span.height
    return fits and is_level and longer <= _MAX_ASPECT * shorter + 1 and filled.mean() > 1 / 2


def _filled(shape: Mask) -> Mask:
    outlines = cv2.findContours(shape.copy(), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(np.zeros_like(shape), outlines, -1, (1,), cv2.FILLED), np.uint8)
