"""The page turned so that its lines run level, at a size that the layout model knows."""

import math
import unicodedata
from dataclasses import dataclass
from typing import Protocol, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deployments.core.geometry import Box, place
from deployments.core.raster import Line, Raster
from deployments.embedded.ocr import reading_angle

UNITS_PER_POINT = 4
_AREA = 612 * 792 * UNITS_PER_POINT**2  # US Letter.
_SLACK = 6  # Boxes that overlap by twice this still count as apart.
X, Y = 0, 1


@dataclass(frozen=True, eq=False)
class Span:
    """Text on one line of the sheet. `places` has the x of each character but spaces."""

    text: str
    box: Box
    confidence: float
    places: list[float]

    @property
    def middle(self) -> tuple[float, float]:
        return (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]


def levels(spans: list[Span]) -> list[list[Span]]:
    """The spans that stand side by side, from top to bottom and from left to right."""
    groups: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.middle[1]):
        if not groups or span.middle[1] - groups[-1][-1].middle[1] >= min(span.height, groups[-1][-1].height) / 2:
            groups.append([])
        groups[-1].append(span)
    return [sorted(group, key=lambda span: span.box[0]) for group in groups]


def runs_leftwards(spans: list[Span]) -> bool:
    """Whether the text is mostly Arabic, Hebrew or the like, which only a text layer yields."""
    kinds = [unicodedata.bidirectional(character) for span in spans for character in span.text]
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


class _Placed(Protocol):
    @property
    def box(self) -> Box: ...


_P = TypeVar("_P", bound=_Placed)


def apart(things: list[_P], axis: int) -> list[list[_P]]:
    """The groups that clear white space divides along one axis."""
    groups: list[list[_P]] = []
    reach = 0
    for thing in sorted(things, key=lambda thing: thing.box[axis]):
        if not groups or thing.box[axis] + _SLACK >= reach:
            groups.append([])
        groups[-1].append(thing)
        reach = max(reach, thing.box[axis + 2] - _SLACK)
    return groups


class Sheet:
    def __init__(self, raster: Raster, lines: list[Line]) -> None:
        self._raster = raster
        angle = reading_angle(lines)
        scale = math.sqrt(_AREA / math.prod(raster.pixels.size))
        width, height = (math.ceil(side * scale / 2) for side in raster.pixels.size)
        small = Image.fromarray(cv2.resize(raster.pixels.array, (width, height), interpolation=cv2.INTER_AREA))
        small = small.convert("L")  # The layout model sees no colour.
        self.image = small.rotate(math.degrees(angle), Image.Resampling.BILINEAR, expand=True, fillcolor="white")
        self.size = 2 * self.image.width, 2 * self.image.height
        self._turn = scale * np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        self._shift = np.divide(self.size, 2) - np.divide(raster.pixels.size, 2) @ self._turn
        self.spans = [self._span(line) for line in lines]

    def on_page(self, box: Box) -> Box:
        """Where a box of the sheet lies on the page as it was sent."""
        corners = np.array([(x, y) for x in box[::2] for y in box[1::2]])
        in_pixels = _bounds((corners - self._shift) @ np.linalg.inv(self._turn))
        return place(in_pixels, self._raster.pixels.size, self._raster.frame)

    def _span(self, line: Line) -> Span:
        corners = line.corners @ self._turn + self._shift
        start, end = (corners[0] + corners[3]) / 2, (corners[1] + corners[2]) / 2
        # The detector pads each line, so much that its box overlaps those of the lines around it.
        across = (corners[3] - corners[0]) * 0.36
        box = _bounds(np.array([start - across, start + across, end - across, end + across]))
        return Span(line.text, box, line.confidence, [start[0] + place * (end[0] - start[0]) for place in line.places])


def _bounds(points: NDArray[np.floating]) -> Box:
    (x0, y0), (x1, y1) = points.min(axis=0), points.max(axis=0)
    return math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1)
