import math
import re

import numpy as np
import pymupdf

from deployments.errors import Refusal
from deployments.rasterizer.raster import Pixels, Raster
from deployments.rasterizer.sizing import Sizing

# MuPDF prints what it cannot parse, and that may quote the document.
pymupdf.TOOLS.mupdf_display_errors(False)

_MUPDF_ERRORS = (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase)
_LOST_CONTENT = re.compile(r"(syntax|format|library|zlib) error|premature end|truncated|is not a stream")


class Pdf:
    def __init__(self, data: memoryview, password: str | None) -> None:
        try:
            self._document = pymupdf.open(stream=data, filetype="pdf")
            # MuPDF rebuilds what it can of an interrupted download, and the lost pages then look blank.
            if self._document.is_repaired and b"%%EOF" not in bytes(data[-4096:]):
                raise Refusal("damaged_file", "The PDF is damaged: it is cut short before its end.")
            self._unlock(password)
            self.page_count: int = self._document.page_count
        except _MUPDF_ERRORS as error:
            raise Refusal("damaged_file", "The PDF is damaged: its structure cannot be read.") from error
        if not self.page_count:
            raise Refusal("damaged_file", "The PDF has no pages, or is damaged so that none can be found.")

    def _unlock(self, password: str | None) -> None:
        if not self._document.needs_pass:
            return
        if not password:
            raise Refusal("password_required", "The PDF needs a password.")
        if not self._document.authenticate(password):
            raise Refusal("wrong_password", "The password does not open this PDF.")

    def render(self, number: int, sizing: Sizing) -> Raster:
        pymupdf.TOOLS.reset_mupdf_warnings()
        try:
            page = self._document[number - 1]
            points = page.rect.width, page.rect.height
            width, height = (math.ceil(round(side * sizing.dpi / 72, 3)) for side in points)
            across, down = sizing.fit((width, height))
            pixmap = page.get_pixmap(matrix=pymupdf.Matrix(across / points[0], down / points[1]))
        except _MUPDF_ERRORS as error:
            raise Refusal("damaged_file", "This page of the PDF is damaged and cannot be drawn.") from error
        array = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, 3)
        damaged = _LOST_CONTENT.search(pymupdf.TOOLS.mupdf_warnings())
        warnings = ("This page of the PDF is damaged, and parts of it may be missing.",) if damaged else ()
        return Raster(number, (width, height), Pixels.of(array[:down, :across]), warnings)
