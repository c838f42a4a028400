"""Telling what a file is from its bytes."""

import re

from deployments.errors import Refusal
from deployments.rasterizer.images import MAX_PIXELS, ImageFile
from deployments.rasterizer.pdf import Pdf

File = Pdf | ImageFile

# Pillow could tell these apart, but it answers the same for a damaged PNG as for a spreadsheet.
_IMAGE_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM....\0\0\0\0",
    "AVIF": rb"....ftypavi[fs]",
    "HEIF": rb"....ftyp(?:he[iv][cxms]|m[is]f1)",
}
_JUNK = 2**16  # Mailers and web servers leave headers before a PDF's own.


def open_file(data: memoryview, password: str | None = None, max_pixels: int = MAX_PIXELS) -> File:
    file = reopen_file(data, password, max_pixels)
    file.check()
    return file


def reopen_file(data: memoryview, password: str | None, max_pixels: int) -> File:
    """Without the checks that need doing only once."""
    if not data:
        raise Refusal("empty_file", "The file is empty.")
    head = bytes(data[:_JUNK])
    for kind, signature in _IMAGE_SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return ImageFile(data, kind, max_pixels)
    if b"%PDF-" in head and not head.startswith(b"PK\3\4"):  # An archive of PDFs is not its first one.
        return Pdf(data, password)
    raise Refusal(
        "unknown_format",
        f"The file is neither a PDF nor an image of a known kind ({', '.join(_IMAGE_SIGNATURES)}).",
    )
