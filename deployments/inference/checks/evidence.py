"""A page's words and print, beside the blocks that a model read on it. Boxes here are in the page's `pixels`."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deployments.core.geometry import Size, place
from deployments.core.ink import Boxes, Mask, sums_in
from deployments.core.raster import GRID_CELL, NO_WORDS, Raster, Words, is_unmapped
from deployments.core.strokes import PIECE
from deployments.results import FIGURES, Block, Box, NoticeCode

MOST_OF_A_KIND = 3  # Of mismatches that are named, and not corrected. A page with more is better read again.

# A PDF keeps these scripts' letters in the order of their glyphs, not of their reading: Hebrew to Tibetan, Burmese,
# Khmer, and the presentation forms of Hebrew and Arabic.
_REORDERED = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")
# What a font with a wrong encoding gives: signs or a change of case inside a word, or nothing but accented letters.
_GIBBERISH = re.compile(
    r"[a-z][A-Z][a-z]*[A-Z]|[A-Za-z][\[\]^_`\\][A-Za-z]|[À-ÿ]{4}|\b[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz]{6}"
)
_MOST_UNSOUND = 0.5  # With more of its words in such lines, the rest of a page's text is not trusted either.
_MOST_OVERPRINTED = 0.25  # The share of a word that may lie on another, as an accent or an index does.
_LEAST_CONTRAST = 48  # Between a letter and its paper.
_MIN_SIDEWAYS_LETTERS = 4  # A word this long is taller than it is wide only if it lies on its side.
_RAISED = 1.08  # A word that is so much taller than its neighbours has a raised or lowered part.
_MOSTLY = 0.5


class Mismatch(NamedTuple):
    code: NoticeCode
    box: Box  # In the page's `size`.
    what: str
    text: str | None = None  # The words in doubt, as they stand in their block.


@dataclass(frozen=True)
class Evidence:
    raster: Raster
    blocks: list[Block]
    boxes: Boxes  # The blocks'.
    words: Words  # The PDF's own, where they are sound.
    drawn: Mask  # Which pieces of the raster's strokes those words do not account for.

    @classmethod
    def of(cls, raster: Raster, blocks: list[Block]) -> Self:
        boxes = np.array([raster.in_pixels(block.bbox) for block in blocks], np.float32).reshape(-1, 4)
        words = sound_words(raster.words)
        native = lie_in(raster.strokes.boxes, widened(words.boxes, PIECE, 0), raster)
        return cls(raster, blocks, boxes, words, ~native)

    def in_figures(self, boxes: Boxes) -> Mask:
        """Whether each box is in a figure or an equation, whose text nobody expects to be copied."""
        return lie_in(boxes, self.boxes[np.array([not is_copied(block) for block in self.blocks], bool)], self.raster)

    @cached_property
    def drawn_in_blocks(self) -> NDArray[np.float64]:
        """For each block, the count of the `drawn` strokes in its box."""
        width, height = _grid_size(self.raster)
        drawn, counts = self.raster.strokes[self.drawn], np.zeros((height, width), np.float32)
        x, y = (middles(drawn.boxes) // GRID_CELL).astype(int).T
        counts[y, x] = drawn.counts
        return sums_in(_cells(self.boxes, width, height), counts)

    def on_page(self, boxes: Boxes) -> Box:
        """The box around them all, as results give it."""
        around = [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)]
        return place(around, self.raster.pixels.size, self.raster.frame)

    def shows(self, word: int) -> bool:
        """False if any of it is blacked out, whited out or printed over. Such a word is not quoted."""
        x0, y0, x1, y1 = self.words.boxes[word]
        patch = self.raster.pixels.array[round(y0) : round(y1), round(x0) : round(x1)]
        if len(self.words.texts[word]) >= _MIN_SIDEWAYS_LETTERS and y1 - y0 > x1 - x0:
            patch = patch.swapaxes(0, 1)
        height = len(patch)
        middle = patch[height // 4 : height - height // 4]  # Clear of the lines above and below.
        if not middle.size:
            return False
        unruled = middle[np.ptp(middle, axis=1).max(axis=1) >= _LEAST_CONTRAST]  # A rule is the same all along.
        if not unruled.size:
            return False
        lettered = np.flatnonzero(np.ptp(unruled, axis=0).max(axis=1) >= _LEAST_CONTRAST)
        widest_gap = np.diff(lettered, prepend=-1, append=patch.shape[1]).max()
        return bool(len(lettered) and widest_gap <= height and not self._overprinted[word])

    def proves(self, word: int) -> bool:
        """Whether it is sure enough to go into a block: it shows, nothing may lie over it, and it is not struck out."""
        if not (self.words.plain[word] and self.shows(word)):
            return False
        x0, y0, x1, y1 = self.words.boxes[word].round().astype(int)
        patch = np.rot90(self.raster.pixels.array[y0:y1, x0:x1], self.words.turns[word]).astype(int)
        is_inked = abs(patch - np.median(patch, axis=(0, 1))).max(axis=2) >= _LEAST_CONTRAST
        rows = is_inked.mean(axis=1)  # Letters leave some rows nearly clear, which hatching does not.
        return bool(2 * rows.min() < rows.max() and rows[len(rows) // 3 : len(rows) * 2 // 3 + 1].max() < 1)

    def is_all_of_it(self, lines: list[list[int]]) -> bool:
        """Whether the words of these lines say all that is printed from the first to the last.

        A `µ` may be drawn between two of them, and a raised digit is stored as one more of the number before it.
        """
        upright = [line for line in lines if not self.words.turns[line[0]]]
        for line in upright:
            heights = self.words.boxes[line, 3] - self.words.boxes[line, 1]
            has_digit = [any(map(str.isdigit, self.words.texts[word])) for word in line]
            if (heights[has_digit] > _RAISED * np.median(heights)).any():
                return False
        boxes = self.words.boxes[[word for line in upright for word in line]].round().astype(int).tolist()
        for (_, y0, x0, y1), (x1, top, _, bottom) in pairwise(boxes):
            rim = (y1 - y0) // 4
            gap = self.raster.pixels.array[max(y0, top) + rim : min(y1, bottom) - rim, x0 + rim // 2 : x1 - rim // 2]
            if gap.size and min(np.ptp(gap, axis=0).max(), np.ptp(gap, axis=1).max()) >= _LEAST_CONTRAST:
                return False
        return True

    @cached_property
    def _overprinted(self) -> Mask:
        """For each word, whether much of it lies in the same place as another."""
        width, height = _grid_size(self.raster)
        rims = (self.words.boxes[:, 2:] - self.words.boxes[:, :2]) / 4  # Those of neighbours may overlap.
        cells = _cells(self.words.boxes + np.hstack([rims, -rims]), width, height)
        layers = np.zeros((height, width), np.uint16)
        for x0, y0, x1, y1 in cells.tolist():
            layers[y0:y1, x0:x1] += 1
        return _share_in(cells, layers > 1) > _MOST_OVERPRINTED


def is_copied(block: Block) -> bool:
    return block.label not in FIGURES and block.label != "Equation"


def widened(boxes: Boxes, across: float, down: float) -> Boxes:
    return boxes + np.array([-across, -down, across, down], np.float32)


def middles(boxes: Boxes) -> Boxes:
    return (boxes[:, :2] + boxes[:, 2:]) / np.float32(2)


def lie_in(small: Boxes, large: Boxes, raster: Raster) -> Mask:
    """Whether most of each of `small` lies in any of `large`."""
    width, height = _grid_size(raster)
    inside = np.zeros((height, width), np.bool_)
    for x0, y0, x1, y1 in _cells(large, width, height).tolist():
        inside[y0:y1, x0:x1] = True
    return _share_in(_cells(small, width, height), inside) > _MOSTLY


def _grid_size(raster: Raster) -> Size:
    """In cells, with one to spare for a box that ends on the page's edge."""
    width, height = raster.pixels.size
    return width // GRID_CELL + 2, height // GRID_CELL + 2


def _share_in(cells: NDArray[np.intp], region: Mask) -> NDArray[np.float64]:
    areas = (cells[:, 2:] - cells[:, :2]).prod(axis=1)
    return sums_in(cells, region.view(np.uint8)) / np.maximum(areas, 1)


def _cells(boxes: Boxes, width: int, height: int) -> NDArray[np.intp]:
    return (boxes // GRID_CELL + (0, 0, 1, 1)).clip(0, (width, height, width, height)).astype(np.intp)


def sound_words(words: Words | None) -> Words:
    words = words or NO_WORDS
    kept = []
    for _, run in groupby(range(len(words.texts)), words.lines.__getitem__):
        line = list(run)
        if _is_sound([words.texts[word] for word in line]):
            kept += line
    return NO_WORDS if len(kept) < (1 - _MOST_UNSOUND) * len(words.texts) else words.only(kept)


def _is_sound(line: list[str]) -> bool:
    text = " ".join(line)
    if _REORDERED.search(text) or (not text.isprintable() and any(map(is_unmapped, text))) or "\ufffd" in text:
        return False
    return 2 * len(_GIBBERISH.findall(text)) < len(line)
