import math

import numpy as np

from deployments.core.raster import Line, Raster
from deployments.embedded import PP_OCR
from deployments.embedded.blocks import lay_out
from deployments.embedded.figures import add_figures
from deployments.embedded.native import trusted_lines, unexplained
from deployments.embedded.ocr import LineReader
from deployments.embedded.quality import doubts, is_legible
from deployments.options import Drafts, Options
from deployments.results import Page, TextLine

_TEXT_LAYER = "PyMuPDF"
_BORN_DIGITAL = 0.8  # The share of its lines, by length, that such a page holds as text. The rest is in figures.


class PageReader:
    def __init__(self, threads: int) -> None:
        self.lines = LineReader(threads)

    def read(self, raster: Raster, options: Options) -> Page:
        typed, seen = self._find_lines(raster)
        reading, in_order = lay_out(raster, typed + list(filter(is_legible, seen)), options)
        if not raster.blank:
            reading.warnings[:0] = doubts(typed, seen)
        if options.pictures and options.mode != "lines":
            add_figures(reading.blocks, raster)
        model = " + ".join([_TEXT_LAYER] * bool(typed) + [PP_OCR.id] * bool(seen or not typed))
        page = reading.page(raster, model)
        if typed and _length(typed) >= _BORN_DIGITAL * _length(typed + seen):
            page.source = "text_layer"
        if options.wants_lines:
            page.lines = [_placed(line, raster) for line in in_order + [x for x in seen if not is_legible(x)]]
        return page

    def guess(self, raster: Raster, drafts: Drafts) -> Page:
        """A page to draft from. Its text layer is taken on trust, since the model checks every token."""
        if drafts == "ocr":
            return self.read(raster, Options())
        return lay_out(raster, raster.text, Options())[0].page(raster, _TEXT_LAYER)

    def _find_lines(self, raster: Raster) -> tuple[list[Line], list[Line]]:
        """Those from the text layer, and those from OCR."""
        if raster.blank:
            return [], []
        if not (typed := raster.text and trusted_lines(raster, self.lines)):
            return [], self.lines.read(raster.pixels)
        rest = unexplained(raster, typed)
        seen = self.lines.read(rest) if rest else []
        return typed, [line for line in seen if not _is_stray(line)]


def _is_stray(line: Line) -> bool:
    """Among typed text, a lone mark is an icon, a box or the foot of a large symbol, unless it is surely a digit."""
    lone = len(line.text) < 2 and _length([line]) < 4 * math.dist(*line.corners[1:3])
    return lone and not (line.text.isdigit() and line.confidence > 0.99)


def _length(lines: list[Line]) -> float:
    return sum(math.dist(*line.corners[:2]) for line in lines)


def _placed(line: Line, raster: Raster) -> TextLine:
    corners = (line.corners * np.divide(raster.size, raster.pixels.size)).clip(0, raster.size).round().astype(int)
    return TextLine(
        text=line.text if is_legible(line) else "",
        polygon=corners.tolist(),
        bbox=(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()),
        confidence=round(line.confidence, 4),
        places=[round(place, 3) for place in line.places] if is_legible(line) else [],
    )
