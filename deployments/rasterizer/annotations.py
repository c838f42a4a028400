"""What a PDF's page holds beside its print: links and comments."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote

import pymupdf

from deployments.core.geometry import Size, place
from deployments.core.raster import Comment, Link
from deployments.results import Box

_WEB_OR_MAIL = re.compile(r"(?:https?://|mailto:)\S", re.IGNORECASE)
_SAFE_IN_URL = "%/:?#@!&+,;="  # Quotes, brackets and the like would end the link in Markdown or HTML.
_CONTEXT = 20  # Characters before a link.
_MAX_ON_A_PAGE = 1000  # Of each kind. Placing one takes time by the length of its block.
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


def _on_page(page: pymupdf.Page, area: pymupdf.Rect, size: Size) -> Box:
    return place(tuple(area * page.rotation_matrix), (page.rect.width, page.rect.height), (0, 0, *size))
