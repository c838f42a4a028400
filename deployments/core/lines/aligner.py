"""The one aligner of words to lines, behind `lines`, searchable PDFs and Azure's words."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import regex

from deployments.core.geometry import area, intersection
from deployments.core.lines.by_letters import by_letters
from deployments.core.lines.by_widths import Fit, by_widths
from deployments.core.lines.order import Layout
from deployments.core.lines.printed import WORD, PrintedLine, Stretch, box_around, guessed_lines
from deployments.markup.direction import is_rtl
from deployments.results import Block, Page, TextLine

# A line may also end between any two letters of Thai, Lao, Burmese or Khmer.
_PIECE = regex.compile(rf"(?=[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff])\X|{WORD.pattern}")

_WITHIN = 0.85  # Of a line. It belongs to the smallest block that has this much of it, though another has all.

Span = tuple[int, int]


def pieces(text: str) -> list[Span]:
    """The parts that no line's end can cut."""
    return [piece.span() for piece in _PIECE.finditer(text)]


def place_words(block: Block, spans: list[Span], lines: list[PrintedLine]) -> list[Stretch]:
    """For each of these parts of the block's text, where it is printed."""
    lines = lines or guessed_lines(block.bbox, block.text)
    return by_letters([block.text[start:end] for start, end in spans], lines) or best_fit(block, spans, lines).places


def best_fit(block: Block, spans: list[Span], lines: list[PrintedLine]) -> Fit:
    """For lines whose letters are of no use."""
    layout = Layout(lines, block.text)
    orders = [layout.by_rows()]
    if "\t" in block.text and (by_cells := layout.by_cells()) != orders[0]:
        orders.append(by_cells)
    return min((by_widths(block.text, spans, order) for order in orders), key=lambda fit: fit.misfit)


def text_lines(block: Block, spans: list[Span], places: list[Stretch]) -> list[TextLine]:
    """Lines that say the block's own words, each once."""
    by_line: dict[PrintedLine, list[int]] = defaultdict(list)
    for index, place in enumerate(places):
        by_line[place.line].append(index)
    return [_text_line(block, [spans[at] for at in own], [places[at] for at in own]) for own in by_line.values()]


def _text_line(block: Block, spans: list[Span], places: list[Stretch]) -> TextLine:
    whole = Stretch(places[0].line, min(place.start for place in places), max(place.end for place in places))
    words, middles = [block.text[start:end] for start, end in spans], []
    for word, (_, start, end) in zip(words, places, strict=True):
        step = (end - start) / len(word)
        middles += [start + step * (at + 0.5) for at in range(len(word))][:: -1 if is_rtl(word) else 1]
    spaces = [" " * (end != start) for (_, end), (start, _) in pairwise(spans)]
    corners = whole.corners.clip(0)
    return TextLine(
        text="".join(space + word for space, word in zip(["", *spaces], words, strict=True)),
        polygon=corners.round().astype(int).tolist(),
        bbox=box_around(corners),
        confidence=1 if block.confidence is None else block.confidence,
        places=((np.array(middles) - whole.start) / (whole.end - whole.start or 1)).round(3).tolist(),
        block_id=block.id or None,
    )


def lines_by_block(page: Page) -> tuple[list[list[TextLine]], list[TextLine]]:
    """The lines of each block, and those that lie in none."""
    homes: list[list[TextLine]] = [[] for _ in page.blocks]
    by_id, strays = {block.id: index for index, block in enumerate(page.blocks)}, list[TextLine]()
    for line in page.lines or ():
        if line.block_id in by_id:
            homes[by_id[line.block_id]].append(line)
            continue
        whole = _WITHIN * area(line.bbox)
        shares = [
            (min(area(intersection(line.bbox, b.bbox)), whole) if b.text else -1, -area(b.bbox)) for b in page.blocks
        ]
        is_at_home = shares and 2 * max(shares)[0] >= area(line.bbox)
        (homes[shares.index(max(shares))] if is_at_home else strays).append(line)
    return homes, strays


def printed_lines(page: Page) -> list[TextLine]:
    """What is printed on each line, in the words of the page's blocks."""
    by_block, lines = lines_by_block(page)
    for block, found in reversed([*zip(page.blocks, by_block, strict=True)]):
        read = "".join(line.text for line in found)
        if not read or sorted(filter(str.isalnum, read)) != sorted(filter(str.isalnum, block.text)):
            spans = [] if block.generated else pieces(block.text)
            found = text_lines(block, spans, place_words(block, spans, [*map(PrintedLine.of, found)])) if spans else []
        lines[:0] = found
    return [line for line in lines if line.text]
