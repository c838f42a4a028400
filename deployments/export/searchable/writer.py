"""A searchable PDF: the original pages, with invisible text where the words are."""

import pymupdf

from deployments.core.images import ImageFile
from deployments.core.lines.aligner import printed_lines
from deployments.core.source_file import SourceFile
from deployments.document.notices import notice_lines
from deployments.errors import Refusal
from deployments.export.searchable.font import Font
from deployments.export.searchable.image_pages import add_image_page
from deployments.export.searchable.layer import add_text
from deployments.rasterizer.files import reopen_file
from deployments.rasterizer.pdf import MUPDF_ERRORS, Pdf
from deployments.results import Document


def searchable_pdf(source: SourceFile, document: Document) -> bytes:
    """`document` is what was read from `source`, with `lines`. A locked PDF stays locked."""
    file = reopen_file(source)
    try:
        pdf = _chosen_pages(file, document) if isinstance(file, Pdf) else pymupdf.open()
        font = Font(pdf)
        for index, page in enumerate(document.pages):
            if isinstance(file, ImageFile):
                add_image_page(pdf, file, page.number, source.data)
            if page.has_ocr_text and (lines := printed_lines(page)):
                add_text(pdf[index], (page.width, page.height), lines, font)
        font.finish()
        _attach_notices(pdf, document)
        return pdf.tobytes(garbage=1, deflate=True, encryption=pymupdf.PDF_ENCRYPT_KEEP)
    except MUPDF_ERRORS as error:
        raise Refusal("damaged_file", "The PDF is damaged so that it cannot be written again.") from error


def _chosen_pages(file: Pdf, document: Document) -> pymupdf.Document:
    pdf = file.document
    if len(document.pages) < file.page_count:
        pdf.xref_set_key(pdf.pdf_catalog(), "StructTreeRoot", "null")  # Its links would keep the other pages in.
        pdf.select([page.number - 1 for page in document.pages])
    return pdf


def _attach_notices(pdf: pymupdf.Document, document: Document) -> None:
    """As a text file, since a note on the page itself would change how it looks."""
    if lines := [f"{notice}\n" for page in document.pages for notice in notice_lines(page)]:
        mode = pdf.pagemode
        pdf.embfile_add(f"sunray-warnings-{len(pdf.embfile_names()) + 1}.txt", "".join(lines).encode())
        pdf.set_pagemode(mode)  # Otherwise viewers open it with its attachments showing.
