"""A scanner's page is one JPEG and nothing else. OpenCV draws that in about half of MuPDF's time."""

import io
import re
from typing import Any

import cv2
import numpy as np
import pymupdf
from numpy.typing import NDArray
from PIL import Image

from deployments.core.geometry import Size

_ONE_IMAGE = re.compile(rb"\s*(?:q\s+)+(?:[-0-9.]+\s+){6}cm\s*/[\w.#-]+\s+Do\s*(?:Q\s*)+")
_PLAIN = {"Type", "Subtype", "Name", "Length", "Width", "Height", "BitsPerComponent", "ColorSpace", "Filter"}
_MODES = {"/DeviceGray": "L", "/DeviceRGB": "RGB"}
_EDGE_TOLERANCE = 0.3  # Points. Scanners round a page's size.
# A JPEG can be decoded at a quarter or a half of its size, which is quicker.
_REDUCTIONS = {4: cv2.IMREAD_REDUCED_GRAYSCALE_4, 2: cv2.IMREAD_REDUCED_GRAYSCALE_2, 1: cv2.IMREAD_GRAYSCALE}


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
    is_alone = len(drawn) == len(page.get_bboxlog()) == 1
    if not is_alone or not np.allclose(drawn[0]["transform"], whole, atol=_EDGE_TOLERANCE):
        return None
    return _decode(document.xref_stream_raw(xref), _MODES[space], size)


def _decode(jpeg: bytes, mode: str, size: Size) -> NDArray[Any] | None:
    """None for a JPEG that is damaged, so that MuPDF draws it and warns, or that no reduction brings near `size`."""
    try:
        header = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    except OSError:
        return None
    ratios = np.divide(header.size, size)
    reduction = next((n for n in _REDUCTIONS if ((n <= ratios) & (ratios <= 2 * n)).all()), None)
    if not reduction or header.mode != mode or not jpeg.rstrip().endswith(b"\xff\xd9"):
        return None
    flags = _REDUCTIONS[reduction] | cv2.IMREAD_IGNORE_ORIENTATION | (cv2.IMREAD_COLOR if mode == "RGB" else 0)
    if (array := cv2.imdecode(np.frombuffer(jpeg, np.uint8), flags)) is None:
        return None
    array = cv2.resize(array, size)  # Bilinear scaling skips no pixel while it shrinks by half or less.
    return cv2.cvtColor(array, cv2.COLOR_BGR2RGB) if mode == "RGB" else array[:, :, None]
