"""What a PDF's page holds beside its print: links, comments and attached files."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote

import pymupdf
from pymupdf import mupdf

from deployments.core.geometry import Size, place
from deployments.core.raster import Comment, Link
from deployments.results import Box, Notice

_WEB_OR_MAIL = re.compile(r"(?:https?://|mailto:)\S", re.IGNORECASE)
_SAFE_IN_URL = "%/:?#@!&+,;="  # Quotes, brackets and the like would end the link in Markdown or HTML.
_CONTEXT = 20  # Characters before a link.
_MAX_ON_A_PAGE = 1000  # Of each kind. Placing one takes time by the length of its block.
_MAX_NAMED, _MAX_NAME = 20, 200  # Attachments in one notice, and characters in the name of each.
_PRINTED = (pymupdf.PDF_ANNOT_FREE_TEXT, pymupdf.PDF_ANNOT_REDACT)  # These are read from the page, or must not be.
_HIDDEN = pymupdf.PDF_ANNOT_IS_HIDDEN | pymupdf.PDF_ANNOT_IS_NO_VIEW


def links(page: pymupdf.Page, size: Size) -> list[Link]:
    return list(islice(_links(page, size), _MAX_ON_A_PAGE))


def _links(page: pymupdf.Page, size: Size) -> Iterator[Link]:
    targets = [link for link in page.get_links() if _WEB_OR_MAIL.match(link.get("uri", "").strip())]
    lines = (
        [line for block in page.get_text("rawdict", flags=0)["blocks"] for line in block["lines"]] if targets else []
    )
    for target in targets:
        area = target["from"] * page.derotation_matrix
        text = preceding = ""
        for line in (line for line in lines if line["bbox"][1] < area.y1 and area.y0 < line["bbox"][3]):
            characters = [character for span in line["spans"] for character in span["chars"]]
            under = [index for index, character in enumerate(characters) if _is_under(character["bbox"], area)]
            if under and not text:
                preceding = "".join(character["c"] for character in characters[: under[0]])[-_CONTEXT:]
            text += "".join(characters[index]["c"] for index in under)
        url = quote(target["uri"].strip(), safe=_SAFE_IN_URL, errors="replace")
        yield Link(_on_page(page, area, size), url, text, preceding)


def _is_under(box: tuple[float, ...], area: pymupdf.Rect) -> bool:
    return bool(area.x0 <= (box[0] + box[2]) / 2 <= area.x1 and area.y0 <= (box[1] + box[3]) / 2 <= area.y1)


def comments(page: pymupdf.Page, size: Size) -> list[Comment]:
    found = []
    for note in islice(page.annots(), _MAX_ON_A_PAGE):
        text, author = note.info["content"].strip(), note.info["title"].strip()
        if text and note.type[0] not in _PRINTED and not note.flags & _HIDDEN:
            comment = f"Comment by {author}: {text}" if author else f"Comment: {text}"
            found.append(Comment(_on_page(page, note.rect, size), comment.encode(errors="replace").decode()))
    return found


def attachment_notices(page: pymupdf.Page) -> tuple[Notice, ...]:
    """Those of the whole file are named on its first page. PyMuPDF's own calls garble a name that is not ASCII."""
    pdf = mupdf.pdf_specifics(page.parent.this)
    pinned = [xref for xref, kind, _ in page.annot_xrefs() if kind == pymupdf.PDF_ANNOT_FILE_ATTACHMENT]
    files = [mupdf.pdf_dict_gets(mupdf.pdf_load_object(pdf, xref), "FS") for xref in pinned]
    if page.number == 0:
        tree = mupdf.pdf_load_name_tree(pdf, mupdf.pdf_new_name("EmbeddedFiles"))
        files += [mupdf.pdf_dict_get_val(tree, index) for index in range(mupdf.pdf_dict_len(tree))]
    names = ", ".join(f"“{_name_of(file)}”" for file in files[:_MAX_NAMED]) + (
        " and more" if files[_MAX_NAMED:] else ""
    )
    return (
        (Notice(code="left_out", message=f"The PDF has attachments, which were not read: {names}."),) if files else ()
    )


def _name_of(file: mupdf.PdfObj) -> str:
    unicode, plain = (str(mupdf.pdf_to_text_string(mupdf.pdf_dict_gets(file, key))) for key in ("UF", "F"))
    return " ".join((unicode or plain).split())[:_MAX_NAME].encode(errors="replace").decode()


def _on_page(page: pymupdf.Page, area: pymupdf.Rect, size: Size) -> Box:
    return place(tuple(area * page.rotation_matrix), (page.rect.width, page.rect.height), (0, 0, *size))
