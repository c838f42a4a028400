"""One page, by the embedded reader: its native lines where they are sound, OCR for the rest, and then its layout."""

import dataclasses

import numpy as np

from deployments.core.lines.aligner import pieces, place_words, text_lines
from deployments.core.lines.printed import PrintedLine
from deployments.core.raster import Line, Pixels, Raster
from deployments.embedded.blocks import lay_out
from deployments.embedded.directions import SURE
from deployments.embedded.figures import add_figures
from deployments.embedded.fonts import FontCheck
from deployments.embedded.info import PP_OCR
from deployments.embedded.left_out import left_out_together, lost_in_layout
from deployments.embedded.leftover import LeftoverReader
from deployments.embedded.ocr.lines import LineReader, Reading
from deployments.embedded.post_pass import PostPassRequest, with_table_geometry
from deployments.embedded.quality import is_legible, quality_notices
from deployments.embedded.second_reading import second_reading
from deployments.options import Drafts, Options
from deployments.results import Block, Notice, Page, TextLine

_TEXT_LAYER = "PyMuPDF"  # What results call the reader of native lines.
_GUESSED = Notice(code="no_place", message="No lines were found in a block, so its words are spread over its box.")
_BORN_DIGITAL = 0.8  # The share of such a page's lines, by length, that are native. The rest are in figures.
_MAX_MARK_ASPECT = 4  # Width over height. Anything longer is a word of which OCR read only one letter.
_PAIR = 2  # Characters. A logo may be read as two.
_SURE_DIGIT = 0.99  # The confidence at which a lone digit is no icon.


class PageReader:
    def __init__(self, threads: int) -> None:
        self._ocr = LineReader(threads)
        self._fonts = FontCheck(self._ocr.pp_ocr)
        self._leftover = LeftoverReader(self._ocr)

    def read(self, raster: Raster, options: Options) -> Page:
        native_lines, reading = self._find_lines(raster, options.language_names)
        strays = [line for line in reading.lines if native_lines and _is_stray(line)]
        ocr_lines = reading.lines = [line for line in reading.lines if line not in strays]
        legible = native_lines + list(filter(is_legible, ocr_lines))
        result, in_order = lay_out(raster, legible, options)
        is_blank = raster.blank or bool(reading.show_through and not native_lines + ocr_lines)
        if not is_blank:
            installed = self._ocr.tesseract.installed
            result.notices[:0] = quality_notices(raster, native_lines, reading, options.language_names, installed)
        result.notices += left_out_together(reading.show_through, raster, "the back of the sheet showing through")
        result.notices += left_out_together(strays, raster, "icons or parts of a drawing")
        if options.wants_blocks_read:
            result.notices += lost_in_layout(legible, result.blocks, raster)
        if options.pictures and options.mode != "lines" and not is_blank:
            add_figures(result.blocks, raster)
        page = result.page(raster, _model_name(native_lines, reading))
        if options.wants_lines:
            illegible = [line for line in ocr_lines if not is_legible(line)]
            page = page.replace(lines=[_text_line(line, raster) for line in in_order + illegible])
        is_born_digital = native_lines and _length(native_lines) >= _BORN_DIGITAL * _length(native_lines + ocr_lines)
        return page.replace(source="blank" if is_blank else "text_layer" if is_born_digital else "ocr")

    def draft_source(self, raster: Raster, drafts: Drafts) -> Page:
        """Native lines are taken on trust here, since the model checks every token of a draft."""
        if drafts == "ocr":
            return self.read(raster, Options())
        result, _ = lay_out(raster, raster.native_lines, Options())
        return result.page(raster, _TEXT_LAYER)

    def post_pass(self, raster: Raster, request: PostPassRequest, options: Options) -> Page:
        page = request.page
        raster = dataclasses.replace(raster, size=(page.width, page.height))  # A stored page may be of another dpi.
        for block in request.unplaced:
            page = self._with_detected_lines(page, block, raster, options.language_names)
        if request.read_lines:
            page = page.replace(lines=self.read(raster, Options(mode="lines", languages=options.languages)).lines)
        if request.second_reading:
            page = page.with_notices(*second_reading(page, raster, self._ocr.pp_ocr))
        if request.locate_tables:
            page = with_table_geometry(
                page, self.read(raster, Options(table_geometry=True, languages=options.languages))
            )
        return page

    def _with_detected_lines(self, page: Page, block: Block, raster: Raster, languages: list[str]) -> Page:
        x0, y0, x1, y1 = raster.in_pixels(block.bbox)
        part = Pixels.of(raster.pixels.array[y0 : y1 + 1, x0 : x1 + 1])
        found = self._ocr.read(part, languages).lines if x0 < x1 and y0 < y1 else []
        if not found:
            return page.with_notices(_GUESSED.replace(bbox=block.bbox))
        on_page = (dataclasses.replace(line, corners=np.add(line.corners, (x0, y0))) for line in found)
        spans, printed = pieces(block.text), [PrintedLine.of(_text_line(line, raster)) for line in on_page]
        lines = list(page.lines or ())
        own = [index for index, line in enumerate(lines) if line.block_id == block.id]
        lines[own[0] : own[-1] + 1] = text_lines(block, spans, place_words(block, spans, printed))
        return page.replace(lines=lines)

    def _find_lines(self, raster: Raster, languages: list[str]) -> tuple[list[Line], Reading]:
        """The native lines, and what OCR reads besides."""
        if raster.blank:
            return [], Reading()
        if not (native_lines := self._fonts.trusted_lines(raster)):
            return [], self._ocr.read(raster.pixels, languages)
        return native_lines, self._leftover.read(raster, native_lines, languages)


def _model_name(native_lines: list[Line], reading: Reading) -> str:
    ocr = f"{PP_OCR.id} + Tesseract ({', '.join(reading.languages)})" if reading.languages else PP_OCR.id
    if not native_lines:
        return ocr
    return f"{_TEXT_LAYER} + {ocr}" if reading.lines else _TEXT_LAYER


def _is_stray(line: Line) -> bool:
    """Among native lines, a lone mark is an icon, a box or the foot of a large symbol, unless it is surely a digit."""
    is_unsure_pair = len(line.text) == _PAIR and line.confidence < SURE
    is_lone_mark = (len(line.text) <= 1 or is_unsure_pair) and line.length < _MAX_MARK_ASPECT * line.height
    return is_lone_mark and not (line.text.isdigit() and line.confidence > _SURE_DIGIT)


def _length(lines: list[Line]) -> float:
    return sum(line.length for line in lines)


def _text_line(line: Line, raster: Raster) -> TextLine:
    on_page = line.corners * np.divide(raster.size, raster.pixels.size)
    corners = on_page.clip(0, raster.size).round().astype(int)
    return TextLine(
        text=line.text if is_legible(line) else "",
        polygon=corners.tolist(),
        bbox=(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()),
        confidence=round(line.confidence, 4),
        places=tuple(round(place, 3) for place in line.places) if is_legible(line) else (),
    )
