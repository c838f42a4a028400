"""Writing lines onto a PDF page as invisible text."""

from difflib import SequenceMatcher

import numpy as np
import pymupdf
from pymupdf import mupdf

from deployments.core.geometry import Size
from deployments.export.searchable.font import Fonts, add_object
from deployments.export.searchable.typesetting import operators
from deployments.results import TextLine

_GOOD_LAYER = 0.8  # A page that already holds this share of its text gets more only where it has none.
_SAME_LINE = 0.6  # The share of a line that the page's own text must match, to count as holding it.
_SEARCHED_MULTIPLE, _SEARCHED_EXTRA = 4, 200  # Bound the text that a line is compared with, which is slow.


def add_text(page: pymupdf.Page, size: Size, lines: list[TextLine], fonts: Fonts) -> None:
    """Leaves out what the page holds as text already. The lines are measured on the page as shown, at `size`."""
    to_pixels = pymupdf.Matrix(size[0] / page.rect.width, size[1] / page.rect.height)
    if not (missing := _missing(lines, page, page.rotation_matrix * to_pixels)):
        return
    # PyMuPDF's own `transformation_matrix` is wrong for a page that is both cropped and turned.
    native, shown = mupdf.pdf_page_from_fz_page(page.this), mupdf.FzMatrix()
    mupdf.pdf_page_transform(native, mupdf.FzRect(), shown)
    from_pixels = ~(pymupdf.Matrix(shown.a, shown.b, shown.c, shown.d, shown.e, shown.f) * to_pixels)
    placing = np.reshape(from_pixels, (3, 2))

    text = b"\n".join([b"q BT 3 Tr", *operators(missing, placing, fonts), b"ET Q"])
    added = add_object(page.parent, "<<>>", text)
    page.wrap_contents()
    contents = " ".join(f"{xref} 0 R" for xref in [*page.get_contents(), added])
    page.parent.xref_set_key(page.xref, "Contents", f"[{contents}]")
    if not mupdf.pdf_is_dict(resources := mupdf.pdf_page_resources(native)):
        resources = mupdf.pdf_dict_put_dict(native.obj(), mupdf.PDF_ENUM_NAME_Resources, 1)
    for font in fonts.used:
        mupdf.pdf_dict_putp(resources, f"Font/{font.name}", mupdf.pdf_new_indirect(native.doc(), font.xref, 0))


def _missing(lines: list[TextLine], page: pymupdf.Page, to_pixels: pymupdf.Matrix) -> list[TextLine]:
    if not (words := page.get_text("words")):
        return lines
    placing = np.reshape(to_pixels, (3, 2))
    corners = np.reshape([word[:4] for word in words], (-1, 2, 2)) @ placing[:2] + placing[2]
    (x0, y0), (x1, y1) = corners.min(axis=1).T, corners.max(axis=1).T
    xs, ys = (x0 + x1) / 2, (y0 + y1) / 2

    def held_at(line: TextLine) -> str:
        left, top, right, bottom = line.bbox
        across, down = (x0 < right) & (left < x1), (y0 < bottom) & (top < y1)
        near = (across & (top < ys) & (ys < bottom)) | (down & (left < xs) & (xs < right))
        return "".join(words[index][4] for index in np.flatnonzero(near))

    missing = [line for line in lines if not _is_held(line, held_at(line))]
    is_good = sum(len(line.text) for line in missing) <= (1 - _GOOD_LAYER) * sum(len(line.text) for line in lines)
    return [line for line in missing if not (is_good and held_at(line))]


def _is_held(line: TextLine, held: str) -> bool:
    said = "".join(line.text.split())
    held = held[: _SEARCHED_MULTIPLE * len(said) + _SEARCHED_EXTRA]
    if said in held:
        return True
    shared = SequenceMatcher(None, said, held, autojunk=False).get_matching_blocks()
    return sum(block.size for block in shared) >= _SAME_LINE * len(said)
