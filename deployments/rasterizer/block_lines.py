"""The lines of a model's blocks. They say the model's words, and lie where the PDF's own text or the ink does."""

import dataclasses
import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from deployments.core.geometry import intersection, rotate, widen
from deployments.core.lines.aligner import Span, best_fit, pieces, text_lines
from deployments.core.lines.by_letters import by_letters
from deployments.core.lines.by_widths import Fit, by_widths
from deployments.core.lines.printed import WORD, PrintedLine, PrintedWord, Stretch, corners_of, guessed_lines
from deployments.core.raster import Raster, Words
from deployments.rasterizer.ink_lines import ink_lines
from deployments.results import Block, Box, Page, TextLine

_MARGIN = 0.012  # Of the page's longer side: by how far a model's box may miss its print.
_MOST_MISFIT = {0: 6, 1: 3, 3: 3}  # By the turn from the page's own. Beyond this, the ink is not of these words.
_FEW_WORDS = 3  # For no more, the block's own box is place enough.
_EMS = 0.3, 3  # A fit's em, over its lines' height. Beyond these, lines are missing or are of something else.


def with_lines(page: Page, raster: Raster) -> tuple[Page, list[Block]]:
    """Also the blocks whose lines are only a guess."""
    raster = dataclasses.replace(raster, size=(page.width, page.height))  # A stored page may be of another dpi.
    page, lines, guessed = page.with_ids(), list[TextLine](), []
    for block in page.blocks:
        if block.generated or not (spans := pieces(block.text)):
            continue
        places = _on_own_text(block, spans, raster) or _on_ink(block, spans, raster)
        if not places:
            places = by_widths(block.text, spans, guessed_lines(block.bbox, block.text, raster.rotation)).places
            guessed += [block] * (block.label != "Equation" and len(spans) > _FEW_WORDS)  # No detector places LaTeX.
        lines += text_lines(block, spans, places)
    return page.replace(lines=lines), guessed


def _around(block: Block, raster: Raster) -> Box:
    return widen(block.bbox, math.ceil(_MARGIN * max(raster.size)))


def _on_own_text(block: Block, spans: list[Span], raster: Raster) -> list[Stretch] | None:
    lines = list(_own_lines(raster.words_in(_around(block, raster)), raster))
    return by_letters([block.text[start:end] for start, end in spans], lines) if lines else None


def _own_lines(words: Words, raster: Raster) -> Iterator[PrintedLine]:
    to_page = np.divide(raster.size, raster.pixels.size)
    for _, run in groupby(range(len(words.texts)), words.lines.__getitem__):
        own = words.only(list(run))
        corners = corners_of([*own.boxes[:, :2].min(axis=0), *own.boxes[:, 2:].max(axis=0)], own.turns[0])
        along = corners[1] - corners[0]
        edges = np.sort((own.boxes.reshape(-1, 2, 2) - corners[0]) @ along / (along @ along or 1)).tolist()
        printed = [
            PrintedWord(part[0], *(start + (end - start) * at / len(text) for at in part.span()))
            for text, (start, end) in zip(own.texts, edges, strict=True)
            for part in WORD.finditer(text)
        ]
        yield PrintedLine(corners * to_page, printed)


def _on_ink(block: Block, spans: list[Span], raster: Raster) -> list[Stretch] | None:
    """A caption may lie sideways on an upright page, and Chinese and Japanese may run in columns."""
    fits: list[Fit] = []
    for turn, most_misfit in _MOST_MISFIT.items():
        if lines := _ink_lines(block, raster, (raster.rotation + turn) % 4):
            fit = best_fit(block, spans, lines)
            height = np.median([math.dist(*line.corners[1:3]) for line in lines])
            fits += [fit] * bool(fit.misfit <= most_misfit and _EMS[0] < fit.em / height < _EMS[1])
        if fits and not turn:
            break
    return min(fits, key=lambda fit: fit.misfit).places if fits else None


def _ink_lines(block: Block, raster: Raster, turn: int) -> list[PrintedLine]:
    x0, y0, x1, y1 = around = raster.in_pixels(_around(block, raster))
    if not (own := intersection(raster.in_pixels(block.bbox), around)):
        return []
    array = raster.pixels.array
    grey = np.ascontiguousarray(np.rot90(array[y0:y1, x0:x1, array.shape[2] // 2], turn))
    inside = rotate((own[0] - x0, own[1] - y0, own[2] - x0, own[3] - y0), (x1 - x0, y1 - y0), -turn % 4)
    origin, right, _, below = corners_of(around, turn)
    axes = np.array([(right - origin) / grey.shape[1], (below - origin) / grey.shape[0]])
    to_page = np.divide(raster.size, raster.pixels.size)
    found = ink_lines(grey, inside, len(block.text.split()), "\t" in block.text)
    return [PrintedLine((origin + line.corners @ axes) * to_page, line.words) for line in found]
