"""A scanner's page is one JPEG and nothing else. Pillow and OpenCV draw that in about half of MuPDF's time."""

import io
import re
from typing import Any

import cv2
import numpy as np
import pymupdf
from numpy.typing import NDArray
from PIL import Image

from deployments.boxes import Size

_ONE_IMAGE = re.compile(rb"\s*(?:q\s+)+(?:[-0-9.]+\s+){6}cm\s*/[\w.#-]+\s+Do\s*(?:Q\s*)+")
_PLAIN = {"Type", "Subtype", "Name", "Length", "Width", "Height", "BitsPerComponent", "ColorSpace", "Filter"}
_MODES = {"/DeviceGray": "L", "/DeviceRGB": "RGB"}


def draw_scan(page: pymupdf.Page, size: Size) -> NDArray[Any] | None:
    """None for any page that has more to it than an upright JPEG from edge to edge."""
    document, contents, images = page.parent, page.get_contents(), page.get_images()
    if len(contents) != 1 or len(images) != 1 or page.rotation or page.annot_xrefs():
        return None
    xref = images[0][0]
    kind, space = (document.xref_get_key(xref, key)[1] for key in ("Filter", "ColorSpace"))
    if kind != "/DCTDecode" or space not in _MODES or not _PLAIN.issuperset(document.xref_get_keys(xref)):
        return None
    if not _ONE_IMAGE.fullmatch(document.xref_stream(contents[0]) or b""):
        return None
    drawn = page.get_image_info()
    whole = page.rect.width, 0, 0, page.rect.height, 0, 0
    if len(drawn) != 1 or len(page.get_bboxlog()) != 1 or not np.allclose(drawn[0]["transform"], whole, atol=0.3):
        return None
    try:
        image = Image.open(io.BytesIO(document.xref_stream_raw(xref)), formats=["JPEG"])
        image.draft(None, size)  # Decodes at a half or a quarter, if that is still enough.
        if image.mode != _MODES[space] or not all(
            1 <= has / wants <= 2 for has, wants in zip(image.size, size, strict=True)
        ):
            return None
        return np.atleast_3d(cv2.resize(np.asarray(image), size))  # Bilinear, which down to a half skips no pixel.
    except OSError:  # MuPDF will say what is wrong with it.
        return None
