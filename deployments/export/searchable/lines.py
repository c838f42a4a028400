"""What each line of a page says. The words are the model's, and only their places are the embedded reader's."""

import math
import re
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from deployments.core.direction import is_rtl
from deployments.core.geometry import area, intersection
from deployments.results import Block, Page, TextLine

_WORD = re.compile(r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]\s*|[^\s\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]+\s*")
_MIN_MATCH = 3  # Letters in a row. Fewer match by chance.
_LONG_BLOCK = 3000  # Letters, beyond which difflib is allowed its quicker and rougher way.
_LETTER_ASPECT = 0.4  # A letter's width over the distance between lines.


def placed_lines(page: Page) -> list[TextLine]:
    by_block, strays = lines_by_block(page)
    return [line for lines in (*by_block, strays) for line in lines if line.text]


def lines_by_block(page: Page) -> tuple[list[list[TextLine]], list[TextLine]]:
    """The lines of each block that has text, and those that lie in none."""
    blocks = [block for block in page.blocks if block.text]
    homes: list[list[TextLine]] = [[] for _ in blocks]
    strays = []  # In figures, which some models do not read.
    for line in page.lines or []:
        shares = [(area(intersection(line.bbox, block.bbox)), -area(block.bbox)) for block in blocks]
        if shares and 2 * max(shares)[0] >= area(line.bbox):
            homes[shares.index(max(shares))].append(line)
        else:
            strays.append(line)
    return [_block_lines(block, found) for block, found in zip(blocks, homes, strict=True)], strays


def _block_lines(block: Block, found: list[TextLine]) -> list[TextLine]:
    read = "".join(line.text for line in found)
    if read and sorted(filter(str.isalnum, read)) == sorted(filter(str.isalnum, block.text)):
        return found
    return _aligned(block, _in_order(found) or _guessed_lines(block))


def _aligned(block: Block, found: list[TextLine]) -> list[TextLine]:
    """Deals the block's words out to the lines, which are taken as laid end to end."""
    rtl = is_rtl(block.text)
    starts = np.cumsum([0, *(max(1, math.dist(*line.polygon[:2])) for line in found)])
    text = " ".join(block.text.split())
    along = _distances(text, found, starts, use_ocr=not rtl)

    words: list[list[re.Match[str]]] = [[] for _ in found]
    for word in _WORD.finditer(text):
        middle = along[word.start() + len(word[0].rstrip()) // 2]
        words[min(int(np.searchsorted(starts, middle, "right")), len(found)) - 1].append(word)
    lines = []
    for line, held, (start, end) in zip(found, words, pairwise(starts), strict=True):
        shares = np.array([along[o] - start for word in held for o in range(*word.span()) if text[o] != " "])
        shares /= end - start
        if len(shares) and (shares.min() < 0 or shares.max() > 1):  # A word straddles the line's end.
            low, high = min(shares.min(), 0), max(shares.max(), 1)
            shares = (shares - low) / (high - low)
        said = "".join(word[0] for word in held).strip()
        lines.append(line.replace(text=said, places=(1 - shares if rtl else shares).tolist()))
    return lines


def _distances(text: str, lines: list[TextLine], starts: NDArray[np.float64], use_ocr: bool) -> NDArray[np.float64]:
    """How far along the lines each character is.

    Letters that OCR also read go where it found them. The others are spread evenly between those.
    """
    ocr_letters, ocr_distances = [], []
    for line, (start, end) in zip(lines, pairwise(starts), strict=True):
        for letter, place in zip("".join(line.text.split()), line.places if use_ocr else [], strict=False):
            ocr_letters.append(letter)
            ocr_distances.append(start + place * (end - start))
    offsets = [offset for offset, letter in enumerate(text) if letter != " "]
    matcher = SequenceMatcher(None, text.replace(" ", ""), ocr_letters, autojunk=len(ocr_letters) > _LONG_BLOCK)
    anchors = {-0.5: 0.0}
    for ours, theirs, length in matcher.get_matching_blocks():
        if length >= _MIN_MATCH:
            anchors |= {offsets[ours + step]: ocr_distances[theirs + step] for step in range(length)}
    anchors[len(text) - 0.5] = starts[-1]
    return np.interp(range(len(text)), list(anchors), list(anchors.values()))


def _in_order(lines: list[TextLine]) -> list[TextLine]:
    """Illegible lines come last from the embedded reader, and some of them upside down."""
    if all(line.text for line in lines):
        return lines
    level = [line if line.text else _level(line) for line in lines]
    rows: list[list[TextLine]] = []
    for line in sorted(level, key=lambda line: line.bbox[1] + line.bbox[3]):
        if not rows or (line.bbox[1] + line.bbox[3]) / 2 > rows[-1][0].bbox[3]:
            rows.append([])
        rows[-1].append(line)
    return [line for row in rows for line in sorted(row, key=lambda line: line.bbox[0])]


def _level(line: TextLine) -> TextLine:
    corners = line.polygon
    return line.replace(polygon=corners[2:] + corners[:2]) if corners[1][0] < corners[0][0] else line


def _guessed_lines(block: Block) -> list[TextLine]:
    """Makes up lines for a block in which none was found: as many as its text would fill."""
    x0, y0, x1, y1 = block.bbox
    count = max(1, round(math.sqrt(_LETTER_ASPECT * len(block.text) * (y1 - y0) / max(1, x1 - x0))))
    edges = np.linspace(y0, y1, count + 1).astype(int).tolist()
    return [
        TextLine(text="", polygon=((x0, top), (x1, top), (x1, low), (x0, low)), bbox=(x0, top, x1, low), confidence=0)
        for top, low in pairwise(edges)
    ]
