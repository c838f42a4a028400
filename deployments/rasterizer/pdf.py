"""PDFs, by MuPDF."""

import math
import re
import uuid
from contextlib import suppress
from functools import cached_property
from statistics import median

import numpy as np
import pymupdf
from numpy.typing import NDArray

from deployments.core.raster import NO_EXTRAS, Extras, Pixels, Raster
from deployments.core.sizing import Sizing
from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.rasterizer import annotations
from deployments.rasterizer.scans import draw_scan
from deployments.rasterizer.text_layer.lines import native_lines
from deployments.rasterizer.words import painted_words
from deployments.results import Heading, Notice

# MuPDF prints what it cannot parse, and that may quote the document.
pymupdf.TOOLS.mupdf_display_errors(False)

MUPDF_ERRORS = (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase)
_LOST_CONTENT = re.compile(r"(syntax|format|library|zlib) error|premature end|truncated|is not a stream")
_MAX_TRAILER = 4096  # Bytes, from the end-of-file marker on.
_MAX_BOOKMARK = 300  # Characters. No heading is longer.
_THUMBNAIL_SCALE = 0.125  # Small enough to cost little, and large enough to show a coloured full stop.

# For enlarging small pages:
_LETTER_AREA = 612 * 792  # In square points.
_MIN_ZOOM = 1.2  # A page that is closer than this to Letter's size is an ordinary one, such as A4.
_MIN_SCAN_SHARE = 1 / 50  # Of the page. A smaller image is a logo, whose resolution does not matter.
_SMALL_PRINT = 8  # Points: the smallest type that is easy to read.


class Pdf:
    held_bytes = 0  # It is read in place, and MuPDF bounds its own cache.

    def __init__(self, data: memoryview, password: str | None) -> None:
        self._id = uuid.uuid4().hex
        try:
            self.document = pymupdf.open(stream=data, filetype="pdf")
            # MuPDF rebuilds what it can of an interrupted download, and the lost pages then look blank.
            if self.document.is_repaired and b"%%EOF" not in bytes(data[-_MAX_TRAILER:]):
                raise Refusal("damaged_file", "The PDF is damaged: it is cut short before its end.")
            self._unlock(password)
            self.page_count: int = self.document.page_count
        except MUPDF_ERRORS as error:
            raise Refusal("damaged_file", "The PDF is damaged: its structure cannot be read.") from error
        if not self.page_count:
            raise Refusal("damaged_file", "The PDF has no pages, or is damaged so that none can be found.")

    def check(self) -> None:
        """Counts the page tree's leaves. MuPDF believes a count that is too low, and would lose the other pages."""
        mupdf = pymupdf.mupdf
        trailer = mupdf.pdf_trailer(mupdf.pdf_specifics(self.document.this))
        nodes, seen, leaves = [mupdf.pdf_dict_getp(trailer, "Root/Pages")], set(), 0
        while nodes and leaves <= self.page_count:
            kids = mupdf.pdf_dict_gets(node := nodes.pop(), "Kids")
            if not mupdf.pdf_is_array(kids):
                leaves += mupdf.pdf_is_dict(node)
            elif (number := mupdf.pdf_to_num(node)) not in seen:
                seen.add(number)
                nodes += [mupdf.pdf_array_get(kids, index) for index in range(mupdf.pdf_array_len(kids))]
        if leaves > self.page_count:
            raise Refusal(
                "damaged_file", f"The PDF is damaged: it holds more than the {self.page_count} page(s) it lists."
            )

    def _unlock(self, password: str | None) -> None:
        self.is_locked = bool(self.document.needs_pass)
        if not self.is_locked:
            return
        if not password:
            raise Refusal("password_required", "The PDF needs a password.")
        if not self.document.authenticate(password.encode(errors="replace").decode()):
            raise Refusal("wrong_password", "The password does not open this PDF.")

    def render(self, number: int, sizing: Sizing, extras: Extras = NO_EXTRAS) -> Raster:
        pymupdf.TOOLS.reset_mupdf_warnings()
        try:
            page = self.document[number - 1]
            points = page.rect.width, page.rect.height
            width, height = (math.ceil(round(side * sizing.dpi / 72, 3)) for side in points)
            zoom = _zoom(page, sizing.dpi)
            across, down = sizing.fit((math.ceil(width * zoom), math.ceil(height * zoom)))
            matrix = pymupdf.Matrix(across / points[0], down / points[1])
            if (array := draw_scan(page, (across, down))) is None:
                array = _draw(page, matrix)[:down, :across]
            damaged = _LOST_CONTENT.search(pymupdf.TOOLS.mupdf_warnings())
            lines = native_lines(page, matrix, array, self._id) if extras.native_lines else []
            words = painted_words(page, matrix, array.shape) if extras.words else None
            links = annotations.links(page, (width, height)) if extras.links else []
            comments = annotations.comments(page, (width, height)) if extras.comments else []
            missing = self._unread_content
            attached = () if missing else annotations.attachment_notices(page)  # A portfolio has a notice of its own.
        except MUPDF_ERRORS as error:
            raise Refusal("damaged_file", "This page of the PDF is damaged and cannot be drawn.") from error
        if damaged:
            pymupdf.TOOLS.store_shrink(100)  # MuPDF warns only once about what it has cached.
            missing += ("This page of the PDF is damaged, and parts of it may be missing.",)
        notices = tuple(Notice(code="missing_text", message=message) for message in missing) + attached
        known = lines, words, links, comments, self._bookmarks.get(number, [])
        return Raster(number, (width, height), Pixels.of(array), notices, (zoom, zoom), *known, file_id=self._id)

    @cached_property
    def _bookmarks(self) -> dict[int, list[Heading]]:
        by_page: dict[int, list[Heading]] = {}
        with suppress(RecursionError, *MUPDF_ERRORS):  # The pages can be read without them.
            for level, text, page in self.document.get_toc():
                title = text[:_MAX_BOOKMARK].encode(errors="replace").decode()
                by_page.setdefault(page, []).append(Heading(level=level, text=title, page=page))
        return by_page

    @cached_property
    def _unread_content(self) -> tuple[str, ...]:
        """What to say of a file whose pages only stand in for its content."""

        def has(key: str) -> bool:
            return self.document.xref_get_key(self.document.pdf_catalog(), key)[1] not in ("null", "false", "[]")

        if has("Collection"):
            count = self.document.embfile_count()
            return (f"This PDF is a portfolio. Only its cover was read: send each of its {count} file(s) by itself.",)
        if has("AcroForm/XFA") and (has("NeedsRendering") or not has("AcroForm/Fields")):
            return ("This PDF is an XFA form, whose fields are not on its pages. Print it to a PDF in Acrobat first.",)
        return ()


def _draw(page: pymupdf.Page, matrix: pymupdf.Matrix) -> NDArray[np.uint8]:
    """Draws in grey if a thumbnail shows no colour. That leaves a third as much to draw, search and send."""
    drawing, space = page.get_displaylist(), pymupdf.csRGB
    if not page.get_images():  # A thumbnail would decode them a second time.
        shrunk = matrix * pymupdf.Matrix(_THUMBNAIL_SCALE, _THUMBNAIL_SCALE)
        thumbnail = np.asarray(_Samples(drawing.get_pixmap(shrunk, space, alpha=False)))
        red, green, blue = np.moveaxis(thumbnail, 2, 0)
        space = pymupdf.csGRAY if np.array_equal(red, green) and np.array_equal(red, blue) else space
    return np.asarray(_Samples(drawing.get_pixmap(matrix, space, alpha=False)))


class _Samples:
    """Lets NumPy use a pixmap's memory, and keeps it alive meanwhile. `Pixmap.samples` would copy it."""

    def __init__(self, pixmap: pymupdf.Pixmap) -> None:
        self._pixmap = pixmap
        shape = pixmap.height, pixmap.width, pixmap.n
        self.__array_interface__ = {"shape": shape, "typestr": "|u1", "data": (pixmap.samples_ptr, True), "version": 3}


def _zoom(page: pymupdf.Page, dpi: int) -> float:
    """How much to enlarge a small page, which may be a large one shrunk.

    It grows until its scan has all its pixels and its print is legible, but not beyond Letter size.
    """
    most = math.sqrt(_LETTER_AREA / page.rect.get_area())
    if most < _MIN_ZOOM:
        return 1
    zooms = [1.0]
    for image in page.get_image_info():
        if (covered := pymupdf.Rect(image["bbox"]).get_area()) > _MIN_SCAN_SHARE * page.rect.get_area():
            zooms.append(math.sqrt(image["width"] * image["height"] / covered) * 72 / dpi)
    if sizes := [span["size"] for span in page.get_texttrace() if span["size"]]:
        zooms.append(_SMALL_PRINT / median(sizes))
    return min(max(zooms), most)


def unlocked(source: SourceFile) -> bytes:
    """The same PDF, needing no password."""
    return Pdf(source.data, source.password).document.tobytes(encryption=pymupdf.PDF_ENCRYPT_NONE)
