"""Pages' errors and warnings, put where they do not change how a page looks."""

import pymupdf
from pymupdf import mupdf

from deployments.export.searchable.font import add_object
from deployments.export.searchable.pdfa import catalog_of, is_pdfa

_MAX_COMMENT = 8000  # Characters. PDF/A limits a string to 32,767 bytes.
_PRINT, _NO_ZOOM, _NO_ROTATE = 4, 8, 16  # The flags that PDF/A asks of a comment.


def add_notes(pdf: pymupdf.Document, lines_by_page: list[list[str]]) -> None:
    """As an attached text file, which most of PDF/A forbids, or else as a comment on each page.

    PyMuPDF would also hide the other attachments, where they are listed in a tree of several levels.
    """
    if is_pdfa(pdf) or mupdf.pdf_is_array(mupdf.pdf_dict_getp(catalog_of(pdf), "Names/EmbeddedFiles/Kids")):
        for index, lines in enumerate(lines_by_page):
            if lines:
                _add_comment(pdf[index], "\n".join(lines)[:_MAX_COMMENT])
    elif text := "".join(f"{line}\n" for lines in lines_by_page for line in lines):
        mode = pdf.pagemode
        pdf.embfile_add(f"sunray-warnings-{len(pdf.embfile_names()) + 1}.txt", text.encode())
        pdf.set_pagemode(mode)  # Otherwise viewers open it with its attachments showing.


def _add_comment(page: pymupdf.Page, text: str) -> None:
    """Viewers list it with the others. Its appearance is empty, so nothing is drawn."""
    pdf, native = page.parent, mupdf.pdf_page_from_fz_page(page.this)
    empty = add_object(pdf, "<</Type/XObject /Subtype/Form /BBox[0 0 20 20] /Resources<<>>>>", b" ")
    comment = add_object(
        pdf,
        f"""<</Type/Annot /Subtype/Text /T(Sunray) /Contents<FEFF{text.encode("utf-16-be", "replace").hex()}>
        /Rect[0 0 20 20] /F {_PRINT | _NO_ZOOM | _NO_ROTATE} /AP<</N {empty} 0 R>>>>""",
    )
    earlier = mupdf.pdf_dict_gets(native.obj(), "Annots")  # Other pages may share it.
    own = mupdf.pdf_copy_array(earlier) if mupdf.pdf_is_array(earlier) else mupdf.pdf_new_array(native.doc(), 1)
    mupdf.pdf_array_push(own, mupdf.pdf_new_indirect(native.doc(), comment, 0))
    mupdf.pdf_dict_puts(native.obj(), "Annots", own)
