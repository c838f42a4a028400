"""The text in figures, which most models pass over: a chart's labels, or a form that was taken for a picture."""

import asyncio
import dataclasses
from itertools import groupby
from typing import NamedTuple

import numpy as np

from deployments.core.alignment import Text
from deployments.core.page_result import PageResult, make_block
from deployments.core.raster import Raster
from deployments.inference.checks.evidence import Evidence, lie_in
from deployments.inference.models.model import Ask, Model
from deployments.markup.sanitize import element
from deployments.results import FIGURES, Block

_FEWEST_STROKES = 20  # Some 12 letters. A figure with fewer has no print worth a prompt.
_DRAWN_PER_LETTER = 8  # With more strokes for each letter of the PDF's own, most of a figure's print is pixels.
_CAPTION = 20  # Letters. A shorter line may be a label that the text also mentions.
_TOKENS_PER_STROKE, _SPARE_TOKENS = 4, 500  # Enough for a table's markup, and an end to a loop.


class _Print(NamedTuple):
    """In a figure, and in no block that has text."""

    own_lines: list[str]
    strokes: int  # Those that the PDF's own text does not account for.


async def read_figures(model: Model, raster: Raster, result: PageResult, ask: Ask, trusts_pdf: bool) -> None:
    unread = [b for b in result.blocks if b.label in FIGURES and (b.generated or not b.text)]
    if not unread or not (model.read_figure or (trusts_pdf and raster.words)):
        return
    seen = raster if trusts_pdf else dataclasses.replace(raster, words=None)
    prints = await asyncio.to_thread(_prints, seen, result.blocks, unread)

    async def read(figure: Block, found: _Print) -> PageResult:
        is_drawn = found.strokes >= max(_FEWEST_STROKES, _DRAWN_PER_LETTER * sum(map(len, found.own_lines)))
        part = PageResult([figure])
        if model.read_figure and is_drawn:
            part = await model.read_figure(raster, figure, _TOKENS_PER_STROKE * found.strokes + _SPARE_TOKENS, ask)
        if found.own_lines and part.blocks == [figure]:
            html = f"<p>{'<br>'.join(element('span', line) for line in found.own_lines)}</p>"
            printed = make_block(figure.label, figure.bbox, html, 1)
            # What is printed stays apart from what the model made of it.
            part.blocks = [figure, printed.replace(label="Text")] if figure.generated else [printed]
        return part

    parts = dict(zip(map(id, unread), await asyncio.gather(*map(read, unread, prints)), strict=True))
    blocks, result.blocks = result.blocks, []
    for block in blocks:
        result.extend(parts.get(id(block)) or PageResult([block]))


def _prints(raster: Raster, blocks: list[Block], figures: list[Block]) -> list[_Print]:
    evidence = Evidence.of(raster, blocks)
    words, drawn = evidence.words, raster.strokes[evidence.drawn]
    read = [block for block in blocks if block.text and not block.generated]
    written = Text(" ".join(block.text for block in read).split()).flat
    taken, prints = [raster.in_pixels(block.bbox) for block in read], []
    for figure in figures:
        own, others = np.array([raster.in_pixels(figure.bbox)], np.float32), np.array(taken, np.float32).reshape(-1, 4)
        inside, inked = (lie_in(b, own, raster) & ~lie_in(b, others, raster) for b in (words.boxes, drawn.boxes))
        shown = filter(evidence.proves, np.flatnonzero(inside).tolist())
        runs = ([*line] for _, line in groupby(shown, words.lines.__getitem__))
        lines = [" ".join(words.texts[word] for word in line) for line in runs if evidence.is_all_of_it([line])]
        # A caption may stray out of its own box, and into its figure's.
        lines = [line for line in lines if len(key := Text(line.split()).flat) < _CAPTION or key not in written]
        prints.append(_Print(lines, round(drawn.counts[inked].sum())))
        taken.append(raster.in_pixels(figure.bbox))
    return prints
