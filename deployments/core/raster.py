"""A page's image, and the text that its file holds for it."""

import copy
import math
import unicodedata
import uuid
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deployments.core import ink
from deployments.core.alignment import NUMBER
from deployments.core.geometry import Size, intersection, place, rotate, widen
from deployments.core.sizing import Sizing
from deployments.core.strokes import Strokes, count_strokes
from deployments.results import Box, Heading, Notice

Corners = NDArray[np.float64]
Style = Literal["", "sup", "sub", "del"]  # Of one character, as HTML names it.

LINE_HEIGHT = 1.32  # In ems, of a native line's box.
GRID_CELL = 4  # In pixels, for the coarse masks that say where text is or is covered.

_HASHED_ROW_STEP = 61  # Hashing every row takes as long as drawing the page.
_PART_MARGIN = 2  # In cells of `marks`.


@dataclass(frozen=True, eq=False)
class Pixels:
    """An image, as an array so that Ray's object store shares it without a copy. A grey one has a single channel."""

    array: NDArray[np.uint8]
    name: str = field(default_factory=lambda: uuid.uuid4().hex)  # Spares vLLM's caches from hashing it.

    @classmethod
    def of(cls, image: Image.Image | NDArray[Any]) -> Self:
        return cls(np.ascontiguousarray(np.atleast_3d(np.asarray(image))))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return zlib.crc32(self.array[::_HASHED_ROW_STEP].copy().data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pixels) and (self is other or np.array_equal(self.array, other.array))

    @property
    def size(self) -> Size:
        return self.array.shape[1], self.array.shape[0]

    def image(self) -> Image.Image:
        """In RGB."""
        return self.view().convert("RGB") if self.is_grey else self.view()

    def view(self) -> Image.Image:
        """Grey stays grey, which needs no copy."""
        return Image.fromarray(self.array[:, :, 0] if self.is_grey else self.array)

    @property
    def is_grey(self) -> bool:
        return self.array.shape[2] == 1


class Font(NamedTuple):
    id: str  # Differs for every font of every file.
    is_bold: bool
    is_monospace: bool


@dataclass(frozen=True, eq=False)
class Line:
    """A line of text, placed in its page's `pixels`."""

    text: str
    confidence: float
    corners: Corners  # Clockwise, from the top left as a reader of this line would see it.
    places: list[float]  # For each character but spaces, how far along the line it is, from 0 to 1.
    styles: tuple[Style, ...] = ()  # For the same characters. Empty if all are plain.
    font: Font | None = None  # The commonest in a native line.
    is_field: bool = False  # It is the value of a form's field.
    confidences: tuple[float, ...] = ()  # OCR's, for each character but spaces.
    skipped: tuple[float, float] | None = None  # Where along it OCR passed over print.

    @property
    def length(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[1], self.corners[2])


def is_unmapped(character: str) -> bool:
    """Whether a PDF's font gave this for a glyph whose meaning it does not state."""
    return character == "\ufffd" or unicodedata.category(character) in ("Cc", "Co", "Cs")


@dataclass(frozen=True, eq=False)
class Words:
    """A PDF's own words, in the file's order."""

    texts: list[str]
    boxes: ink.Boxes  # In the page's `pixels`.
    lines: list[int]  # For each word, the number of its line.
    turns: list[int]  # For each word, how it lies, in quarter turns clockwise from upright.
    plain: list[bool]  # For each word, whether it is opaque and level, with no fill or picture painted over it.

    def rotated(self, size: Size, rotation: int) -> "Words":
        """After their page, of `size`, has been rotated."""
        boxes = np.array([rotate(box, size, rotation) for box in self.boxes.tolist()], np.float32)
        return Words(self.texts, boxes, self.lines, [(turn + rotation) % 4 for turn in self.turns], self.plain)

    def only(self, chosen: list[int]) -> "Words":
        def of(values: list[Any]) -> list[Any]:
            return [values[index] for index in chosen]

        return Words(of(self.texts), self.boxes[chosen], of(self.lines), of(self.turns), of(self.plain))


NO_WORDS = Words([], np.zeros((0, 4), np.float32), [], [], [])


class Link(NamedTuple):
    box: Box  # In the page's `size`.
    url: str
    text: str  # What is printed under it.
    preceding: str  # What is printed just before, which tells it from the same words elsewhere.


class Comment(NamedTuple):
    box: Box  # In the page's `size`.
    text: str


class Extras(NamedTuple):
    """Which of these fields of a `Raster` to fill, if the file has them."""

    native_lines: bool = False
    words: bool = False
    strokes: bool = False
    rotation: bool = False
    links: bool = False
    comments: bool = False


NO_EXTRAS = Extras()


@dataclass(frozen=True)
class Raster:
    """One page. Results are measured in its `size`, while `pixels` has the size that the model wants."""

    number: int
    size: Size
    pixels: Pixels
    notices: tuple[Notice, ...] = ()
    zoom: tuple[float, float] = (1, 1)  # Across and down. Above 1 for a tiny page, or for a fax's oblong pixels.
    native_lines: list[Line] = field(default_factory=list)  # A PDF's own text, if that was asked for.
    words: Words | None = None  # The same text in less detail, which is far quicker to get.
    links: list[Link] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    bookmarks: list[Heading] = field(default_factory=list)
    rotation: int = 0  # How the page lies, in quarter turns clockwise from upright, if that was asked for.
    file_id: str = ""  # Of a PDF. It differs each time that one is opened.

    @property
    def frame(self) -> Box:
        return 0, 0, *self.size

    @cached_property
    def marks(self) -> ink.Mask:
        return ink.marks(ink.ink(self.pixels.array))

    @cached_property
    def strokes(self) -> Strokes:
        """Placed in `pixels`."""
        return count_strokes(self.pixels.array)

    @property
    def blank(self) -> bool:
        return not self.marks.any()

    def box_of(self, line: Line) -> Box:
        return place([*line.corners.min(axis=0), *line.corners.max(axis=0)], self.pixels.size, self.frame)

    def in_pixels(self, box: Box) -> Box:
        return place(box, self.size, (0, 0, *self.pixels.size))

    def words_in(self, box: Box) -> Words:
        """Those whose middles lie there."""
        words, bounds = self.words or NO_WORDS, self.in_pixels(box)
        middles = (words.boxes[:, :2] + words.boxes[:, 2:]) / 2
        return words.only(np.flatnonzero(((bounds[:2] <= middles) & (middles <= bounds[2:])).all(axis=1)).tolist())

    def numbers_in(self, box: Box) -> list[str]:
        """In the file's own text."""
        return NUMBER.findall(" ".join(self.words_in(box).texts))

    def has_ink(self, box: Box) -> bool:
        x0, y0, x1, y1 = place(box, self.size, self._grid)
        return bool(self.marks[y0 : y1 + 1, x0 : x1 + 1].any())

    def parts(self) -> list[Box]:
        """The page as a few inked pieces, in reading order."""
        grid = self._grid
        padded = (intersection(widen(part, _PART_MARGIN), grid) or grid for part in ink.parts(self.marks, grid))
        return [place(part, grid[2:], self.frame) for part in padded]

    @property
    def _grid(self) -> Box:
        return 0, 0, self.marks.shape[1], self.marks.shape[0]

    def lying(self, rotation: int) -> "Raster":
        """Unlike `dataclasses.replace`, this keeps what has been worked out."""
        vars(raster := copy.copy(self))["rotation"] = rotation
        return raster

    def upright(self) -> "Raster":
        if not (rotation := self.rotation):
            return self
        size, zoom = (self.size[::-1], self.zoom[::-1]) if rotation % 2 else (self.size, self.zoom)
        words = self.words and self.words.rotated(self.pixels.size, -rotation % 4)
        return Raster(self.number, size, Pixels.of(np.rot90(self.pixels.array, rotation)), zoom=zoom, words=words)

    def crop(self, box: Box, sizing: Sizing) -> Pixels:
        """The part of the page in `box`, at the size that the model wants."""
        across, down = (drawn / stated for drawn, stated in zip(self.pixels.size, self.size, strict=True))
        x0, y0 = math.floor(box[0] * across), math.floor(box[1] * down)
        part = self.pixels.array[y0 : math.ceil(box[3] * down), x0 : math.ceil(box[2] * across)]
        # A poster was drawn smaller than its stated size, and enlarging its parts would add nothing.
        shrink = min(1, math.sqrt(sizing.max_pixels / math.prod(self.size) / math.prod(self.zoom)))
        width = (box[2] - box[0]) * self.zoom[0] * shrink
        height = (box[3] - box[1]) * self.zoom[1] * shrink
        size = sizing.fit((math.ceil(width), math.ceil(height)))
        return Pixels.of(Pixels(part).image().resize(size, Image.Resampling.LANCZOS))
