"""An image as a PDF page."""

import io

import pymupdf
from PIL import ExifTags, Image

from deployments.errors import Refusal
from deployments.export.searchable.font import add_object
from deployments.rasterizer.images import ImageFile

_LOSSY = ("JPEG", "MPO", "HEIF", "AVIF")
_DPI = 150  # For an image that states none, or a screen's.
_LONGEST_SIDE = 14_400  # In points. Readers refuse more.


def add_page(pdf: pymupdf.Document, file: ImageFile, number: int, data: memoryview) -> None:
    """A page that cannot be drawn keeps its place, as an empty one."""
    try:
        image, stretch = file.upright(number)
    except Refusal:
        pdf.new_page()
        return
    dpi = float(max(file.stored.info.get("dpi") or [0]))
    sides = [
        side * zoom * 72 / (dpi if 100 <= dpi <= 2400 else _DPI) for side, zoom in zip(image.size, stretch, strict=True)
    ]
    width, height = (max(3, side * min(1, _LONGEST_SIDE / max(sides))) for side in sides)
    sheet = pdf.new_page(width=width, height=height)
    if file.stored.format in _LOSSY or "jpeg" in str(file.stored.info.get("compression")):
        sheet.insert_image(sheet.rect, stream=_jpeg(image, file.stored, data), keep_proportion=False)
    else:
        sheet.insert_image(sheet.rect, xref=_lossless(pdf, image, file.stored.mode == "1"), keep_proportion=False)


def _jpeg(upright: Image.Image, stored: Image.Image, data: memoryview) -> bytes:
    if (
        stored.format == "JPEG"
        and stored.mode == upright.mode
        and stored.getexif().get(ExifTags.Base.Orientation, 1) == 1
    ):
        return bytes(data)
    upright.save(file := io.BytesIO(), "JPEG", quality=95, exif=b"")
    return file.getvalue()


def _lossless(pdf: pymupdf.Document, image: Image.Image, bilevel: bool) -> int:
    """Compressed at once. MuPDF would hold every page's pixels until the end."""
    space = "DeviceRGB" if image.mode == "RGB" else "DeviceGray"
    shape = f"/Width {image.width} /Height {image.height} /BitsPerComponent {1 if bilevel else 8} /ColorSpace/{space}"
    return add_object(
        pdf, f"<</Type/XObject /Subtype/Image {shape}>>", (image.convert("1") if bilevel else image).tobytes()
    )
