"""A reading against the print that no text of the file's own accounts for, as on a scan.

The strokes that are counted in a block's place are compared with those that its text would have.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.alignment import decomposed
from deployments.core.ink import Boxes, Mask
from deployments.core.strokes import PIECE, Strokes
from deployments.inference.checks.evidence import Evidence, Mismatch, is_copied, middles, widened
from deployments.results import Block

_STROKES = {
    **dict.fromkeys("cfijlrstzCEFIJLSTZ123457()[]/?!", 1.0),
    **dict.fromkeys("eY", 1.5),
    **dict.fromkeys("abdghknopquvxyABDGHKNOPQRUVX0689", 2.0),
    **dict.fromkeys("mM%&@", 3.0),
    **dict.fromkeys("wW", 3.5),
}
_ARABIC_LETTER = 1.0
_WIDE_LETTER = 3.0  # Of Chinese, Japanese and Korean.
_OTHER_LETTER = 2.0
_LATEX_COMMAND = re.compile(r"\\[A-Za-z]+")

_FEWEST = 40  # Strokes, or some 25 letters. A smaller difference may be a heading's font, a bullet or a page number.
_PARAGRAPH = 120  # The strokes of a block that is long enough to show how true the page's counts are.
_FEWEST_PARAGRAPHS = 3  # So that one wrong paragraph is outvoted.
_CLOSE = 0.04  # The error of the count on clean print in Latin letters.
_LOOSE = 0.5  # Its error on anything at all.
_SPREADS = 3  # A block may stray so many times as far as its page's typical paragraph does.
_SLENDEREST = 5  # Times its width that a block of level lines may be high.
_CELL = 4  # In pixels.
_SLACK = (PIECE, 10)  # Across and down: by how far a block's box may miss its print.
_THICKEST = 2.5  # Times the page's typical piece. Anything thicker is part of a picture.
_SHORTEST_RUN = 4  # Pieces side by side that look like words, and not like specks or a page's edge.


def mismatches(evidence: Evidence) -> Iterator[Mismatch]:
    if not any(block.text or is_copied(block) for block in evidence.blocks):
        yield from _only_pictures(evidence)
    if evidence.drawn.any():
        owners = _owners(evidence)
        yield from _between_blocks(evidence, evidence.raster.strokes[evidence.drawn & (owners < 0)])
        yield from _within_blocks(evidence, owners)


def _only_pictures(evidence: Evidence) -> Iterator[Mismatch]:
    """A picture's labels need not be read. But a model also calls a page a picture when it cannot read it."""
    if evidence.raster.strokes.counts.sum() >= _FEWEST:
        yield Mismatch(
            "missing_text", evidence.on_page(evidence.boxes), "the model saw only a picture, and read no text."
        )


def _owners(evidence: Evidence) -> NDArray[np.intp]:
    """For each piece, the smallest block that it lies in, or else near. -1 is for none."""
    width, height = evidence.raster.pixels.size
    grid = np.full((height // _CELL + 1, width // _CELL + 1), -1)
    largest_first = np.argsort(-(evidence.boxes[:, 2:] - evidence.boxes[:, :2]).prod(axis=1))
    for boxes in widened(evidence.boxes, *_SLACK), evidence.boxes:
        cells = (boxes.clip(0) // _CELL).astype(int).tolist()
        for block in largest_first:
            x0, y0, x1, y1 = cells[block]
            grid[y0 : y1 + 1, x0 : x1 + 1] = block
    x, y = (middles(evidence.raster.strokes.boxes) // _CELL).astype(int).T
    return grid[y, x]


def _between_blocks(evidence: Evidence, unread: Strokes) -> Iterator[Mismatch]:
    if unread.counts.sum() < _FEWEST:
        return
    everything = evidence.raster.strokes.boxes
    typical = float(np.median(everything[:, 3] - everything[:, 1]))
    unread = unread[unread.boxes[:, 3] - unread.boxes[:, 1] <= _THICKEST * typical]
    runs = _groups(unread.boxes, 0, 0)
    unread = unread[np.bincount(runs)[runs] >= _SHORTEST_RUN]
    paragraphs = _groups(unread.boxes, PIECE, typical)
    for paragraph in np.flatnonzero(np.bincount(paragraphs, unread.counts) >= _FEWEST):
        where = evidence.on_page(unread.boxes[paragraphs == paragraph])
        yield Mismatch("missing_text", where, "the page has print that the model did not read.")


def _groups(boxes: Boxes, across: float, down: float) -> NDArray[np.intp]:
    """A number for each box, which it shares with those that it touches when all are widened by so much."""
    cells = (widened(boxes, across, down).clip(0) // (PIECE, 2, PIECE, 2)).astype(int)
    grid = np.zeros((cells[:, 3].max(initial=0) + 1, cells[:, 2].max(initial=0) + 1), np.uint8)
    for x0, y0, x1, y1 in cells.tolist():
        grid[y0:y1, x0:x1] = 1
    return cv2.connectedComponents(grid, connectivity=4)[1][cells[:, 1], cells[:, 0]].astype(np.intp)


def _within_blocks(evidence: Evidence, owners: NDArray[np.intp]) -> Iterator[Mismatch]:
    blocks, counts = evidence.blocks, evidence.raster.strokes.counts
    printed, drawn = (np.bincount(owners + 1, w, len(blocks) + 1)[1:] for w in (counts, counts * evidence.drawn))
    checked = np.array([is_copied(block) and not _is_sideways(block) for block in blocks]) & (2 * drawn > printed)
    if not checked.any():
        return
    written = np.array([_strokes_of(block) for block in blocks])
    plain = np.array([_is_plain(block) for block in blocks])
    sample = checked & plain & (written >= _PARAGRAPH)
    scale, tolerance = _calibration(printed[sample] / written[sample])
    surplus = np.where(checked, printed - scale * written, 0)
    allowed = np.maximum(np.where(plain, tolerance, _LOOSE) * np.maximum(printed, scale * written), _FEWEST)
    for index in np.flatnonzero(abs(surplus) > allowed):
        # A box that is off by a line gives that line to its neighbour.
        offset = surplus[_touching(evidence.boxes, index) & (surplus * surplus[index] < 0)].sum()
        if abs(surplus[index]) - abs(offset) <= allowed[index]:
            continue
        if surplus[index] > 0:
            yield Mismatch("missing_text", blocks[index].bbox, "the model wrote less than is printed.")
        else:
            yield Mismatch("added_text", blocks[index].bbox, "the model wrote more than is printed.")


def _calibration(ratios: NDArray[np.float64]) -> tuple[float, float]:
    """How many strokes are counted on this page for one that is expected, and by what share a block may stray."""
    if len(ratios) < _FEWEST_PARAGRAPHS:
        return 1, _LOOSE
    scale = float(np.median(ratios))
    return scale, float(np.clip(_SPREADS * np.median(abs(ratios / scale - 1)), _CLOSE, _LOOSE))


def _strokes_of(block: Block) -> float:
    text = _LATEX_COMMAND.sub("x", block.text) if "<math" in block.html else block.text
    letters = Counter(decomposed(text))
    return sum(count * _strokes_in(letter) for letter, count in letters.items())


def _strokes_in(letter: str) -> float:
    if letter.isascii() or not letter.isalnum():
        return _STROKES.get(letter, 0)
    if unicodedata.bidirectional(letter) == "AL":
        return _ARABIC_LETTER
    return _WIDE_LETTER if unicodedata.east_asian_width(letter) == "W" else _OTHER_LETTER


def _is_plain(block: Block) -> bool:
    """Rules, leaders and formulas have strokes that the text does not tell of."""
    return block.label not in ("Table", "TableOfContents", "Form") and "<math" not in block.html


def _is_sideways(block: Block) -> bool:
    """One line down a margin, or a column of Chinese or Japanese."""
    x0, y0, x1, y1 = block.bbox
    return y1 - y0 > _SLENDEREST * (x1 - x0)


def _touching(boxes: Boxes, index: np.intp) -> Mask:
    near = widened(boxes[index], *_SLACK)
    return np.asarray(((boxes[:, :2] < near[2:]) & (boxes[:, 2:] > near[:2])).all(axis=1))
