"""What each line of a page says. The words are the model's, and only their places are the embedded reader's."""

import math
import re
import unicodedata
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from deployments.core.geometry import area, intersection
from deployments.results import Block, Page, TextLine

_WORD = re.compile(r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]\s*|[^\s\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]+\s*")


def placed_lines(page: Page) -> list[TextLine]:
    blocks = [block for block in page.blocks if block.text]
    homes: list[list[TextLine]] = [[] for _ in blocks]
    strays = []  # In figures, which some models do not read.
    for line in page.lines or []:
        shares = [(area(intersection(line.bbox, block.bbox)), -area(block.bbox)) for block in blocks]
        if shares and 2 * max(shares)[0] >= area(line.bbox):
            homes[shares.index(max(shares))].append(line)
        else:
            strays.append(line)
    lines = [line for block, found in zip(blocks, homes, strict=True) for line in _block_lines(block, found)]
    return [line for line in lines + strays if line.text]


def _block_lines(block: Block, found: list[TextLine]) -> list[TextLine]:
    read = "".join(line.text for line in found)
    if read and sorted(filter(str.isalnum, read)) == sorted(filter(str.isalnum, block.text)):
        return found
    return _aligned(block, _in_order(found) or _ruled(block))


def _aligned(block: Block, found: list[TextLine]) -> list[TextLine]:
    """Letters that both readers saw go where they were seen. The others are spread evenly between those."""
    leftwards = _runs_leftwards(block.text)
    starts = np.cumsum([0, *(max(1, math.dist(*line.polygon[:2])) for line in found)])
    seen = "" if leftwards else "".join("".join(line.text.split())[: len(line.places)] for line in found)
    distances = [
        start + place * (end - start)
        for line, (start, end) in zip(found, pairwise(starts), strict=True)
        for place in line.places[: len("".join(line.text.split()))]
    ]
    text = " ".join(block.text.split())
    offsets = [offset for offset, letter in enumerate(text) if letter != " "]
    anchors = {-0.5: 0.0}
    for ours, theirs, length in SequenceMatcher(
        None, text.replace(" ", ""), seen, len(seen) > 3000
    ).get_matching_blocks():
        anchors |= {offsets[ours + step]: distances[theirs + step] for step in range(length) if length > 2}
    anchors[len(text) - 0.5] = starts[-1]
    along = np.interp(range(len(text)), list(anchors), list(anchors.values()))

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
        lines.append(line.model_copy(update={"text": said, "places": (1 - shares if leftwards else shares).tolist()}))
    return lines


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
    return line.model_copy(update={"polygon": corners[2:] + corners[:2]}) if corners[1][0] < corners[0][0] else line


def _ruled(block: Block) -> list[TextLine]:
    """For a block in which no line was found: as many as its text would fill."""
    x0, y0, x1, y1 = block.bbox
    count = max(1, round(math.sqrt(0.4 * len(block.text) * (y1 - y0) / max(1, x1 - x0))))
    edges = np.linspace(y0, y1, count + 1).astype(int).tolist()
    return [
        TextLine(text="", polygon=[(x0, top), (x1, top), (x1, low), (x0, low)], bbox=(x0, top, x1, low), confidence=0)
        for top, low in pairwise(edges)
    ]


def is_leftward(letter: str) -> bool:
    return unicodedata.bidirectional(letter) in ("R", "AL")


def _runs_leftwards(text: str) -> bool:
    return 2 * sum(map(is_leftward, text)) > sum(map(str.isalpha, text))
