"""A searchable PDF: the original pages, with invisible text where the words are."""

import re

import pymupdf
from pymupdf import mupdf

from deployments.core.images import ImageFile
from deployments.core.lines.aligner import printed_lines
from deployments.core.source_file import SourceFile
from deployments.document.notices import notice_lines
from deployments.errors import Refusal
from deployments.export.searchable.columns import TALL
from deployments.export.searchable.font import Font, Fonts
from deployments.export.searchable.image_pages import add_image_page
from deployments.export.searchable.layer import add_text
from deployments.export.searchable.notes import add_notes
from deployments.export.searchable.pdfa import new_pdfa, staying_pdfa
from deployments.rasterizer.files import reopen_file
from deployments.rasterizer.pdf import MUPDF_ERRORS, Pdf
from deployments.results import Document

_SIGNATURE = re.compile(rb"/ByteRange\s*\[")  # It is never compressed or encrypted, since it points into the file.
_SIGNATURE_LOST = "Warning: the original's digital signature does not hold for this copy, since {}."


def searchable_pdf(source: SourceFile, document: Document) -> bytes:
    """`document` is what was read from `source`, with `lines`. A locked PDF stays locked, and a signed one signed."""
    file = reopen_file(source)
    try:
        if isinstance(file, Pdf):
            return _from_pdf(file.document, source.data, document)
        assert isinstance(file, ImageFile)
        pdf = new_pdfa()
        for page in document.pages:
            add_image_page(pdf, file, page.number, source.data)
        _add_reading(pdf, document, [])
        return pdf.tobytes(garbage=1, deflate=True, use_objstms=True)
    except MUPDF_ERRORS as error:
        raise Refusal("damaged_file", "The PDF is damaged so that it cannot be written again.") from error


def _from_pdf(pdf: pymupdf.Document, data: memoryview, document: Document) -> bytes:
    is_signed, is_whole = bool(_SIGNATURE.search(data)), len(document.pages) == pdf.page_count
    if is_signed and is_whole and pdf.can_save_incrementally():
        return _with_revision(pdf) if _add_reading(pdf, document, []) else bytes(data)
    if not is_whole:
        _keep_pages(pdf, [page.number - 1 for page in document.pages])
    cause = "the original is damaged and had to be repaired" if is_whole else "it has only some of the pages"
    _add_reading(pdf, document, [_SIGNATURE_LOST.format(cause)] if is_signed else [])
    return pdf.tobytes(garbage=1, deflate=True, encryption=pymupdf.PDF_ENCRYPT_KEEP)


def _keep_pages(pdf: pymupdf.Document, indexes: list[int]) -> None:
    pdf.xref_set_key(pdf.pdf_catalog(), "StructTreeRoot", "null")  # Its links would keep the other pages in.
    with staying_pdfa(pdf):
        pdf.select(indexes)


def _add_reading(pdf: pymupdf.Document, document: Document, warnings: list[str]) -> bool:
    """Returns whether there was anything to add."""
    fonts = Fonts(plain=Font(pdf, height=1), flat=Font(pdf, height=1 / TALL))
    for index, page in enumerate(document.pages):
        if page.has_ocr_text and (lines := printed_lines(page)):
            add_text(pdf[index], (page.width, page.height), lines, fonts)
    for font in fonts.used:
        font.finish()
    notes = [notice_lines(page) for page in document.pages]
    notes[0] += warnings
    add_notes(pdf, notes)
    return bool(fonts.used) or any(notes)


def _with_revision(pdf: pymupdf.Document) -> bytes:
    """The file byte for byte, and then what has changed. PyMuPDF itself does that only to a file on disk."""
    options = mupdf.PdfWriteOptions()
    options.do_incremental = options.do_compress = 1
    output = mupdf.FzOutput(buffer := mupdf.FzBuffer(0))
    mupdf.pdf_write_document(mupdf.pdf_specifics(pdf.this), output, options)
    output.fz_close_output()
    written: bytes = buffer.fz_buffer_extract()
    return written
