"""A searchable PDF: the original pages, with invisible text where the words are."""

import pymupdf

from deployments.errors import Refusal
from deployments.export.searchable.font import Font
from deployments.export.searchable.layer import add_text
from deployments.export.searchable.lines import placed_lines
from deployments.export.searchable.photos import add_page
from deployments.rasterizer.files import reopen_file
from deployments.rasterizer.images import MAX_PIXELS
from deployments.rasterizer.pdf import MUPDF_ERRORS, Pdf
from deployments.results import Document
from serve_app import exports


def searchable_pdf(data: memoryview, password: str | None, document: Document, max_pixels: int = MAX_PIXELS) -> bytes:
    """`document` is the file's reading, with `lines`. A locked PDF stays locked."""
    file = reopen_file(data, password, max_pixels)
    try:
        pdf = file.document if isinstance(file, Pdf) else pymupdf.open()
        if isinstance(file, Pdf) and len(document.pages) < file.page_count:
            pdf.xref_set_key(pdf.pdf_catalog(), "StructTreeRoot", "null")  # Its links would keep the other pages in.
            pdf.select([page.number - 1 for page in document.pages])
        font = Font(pdf)
        for index, page in enumerate(document.pages):
            if not isinstance(file, Pdf):
                add_page(pdf, file, page.number, data)
            if page.source == "ocr" and (lines := placed_lines(page)):
                add_text(pdf[index], (page.width, page.height), lines, font)
        font.finish()
        # A note on the page itself would change how it looks.
        if notes := [note for page in document.pages for note in exports.notes(page)]:
            name = f"sunray-warnings-{len(pdf.embfile_names()) + 1}.txt"
            mode = pdf.pagemode
            pdf.embfile_add(name, "\n".join([*notes, ""]).encode())
            pdf.set_pagemode(mode)  # Or readers would open it with its attachments showing.
        return pdf.tobytes(garbage=1, deflate=True, encryption=pymupdf.PDF_ENCRYPT_KEEP)
    except MUPDF_ERRORS as error:
        raise Refusal("damaged_file", "The PDF is damaged so that it cannot be written again.") from error
