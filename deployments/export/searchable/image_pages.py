"""An image as a PDF page."""

import io

import pymupdf
from PIL import ExifTags, Image, TiffImagePlugin

from deployments.core.images import ImageFile
from deployments.errors import Refusal
from deployments.export.searchable.font import add_object

_LOSSY = ("JPEG", "MPO", "HEIF", "AVIF")
_MIN_DPI, _MAX_DPI = 100, 2400  # A scanner's. Cameras and screenshots state 72 or 96, which means nothing.
_DEFAULT_DPI = 150
_JPEG_QUALITY = 95  # A second encoding at this loses next to nothing.
_SHORTEST_SIDE = 3  # In points. Readers refuse less.
_LONGEST_SIDE = 14_400  # In points. Readers refuse more.


def add_image_page(pdf: pymupdf.Document, file: ImageFile, number: int, data: memoryview) -> None:
    """A page that cannot be drawn keeps its place, as an empty one."""
    try:
        image, stretch = file.upright(number)
    except Refusal:
        pdf.new_page()
        return
    dpi = float(max(file.stored.info.get("dpi") or [0]))
    dpi = dpi if _MIN_DPI <= dpi <= _MAX_DPI else _DEFAULT_DPI
    sides = [side * zoom * 72 / dpi for side, zoom in zip(image.size, stretch, strict=True)]
    shrink = min(1, _LONGEST_SIDE / max(sides))
    width, height = (max(_SHORTEST_SIDE, side * shrink) for side in sides)
    page = pdf.new_page(width=width, height=height)
    if file.stored.format in _LOSSY or "jpeg" in str(file.stored.info.get("compression")):
        page.insert_image(page.rect, stream=_jpeg(image, file.stored, data), keep_proportion=False)
    else:
        page.insert_image(page.rect, xref=_lossless(pdf, image, file.stored.mode == "1"), keep_proportion=False)


def _jpeg(upright: Image.Image, stored: Image.Image, data: memoryview) -> bytes:
    is_upright = stored.getexif().get(ExifTags.Base.Orientation, 1) == 1
    if stored.format == "JPEG" and stored.mode == upright.mode and is_upright:
        return bytes(data)
    upright.save(file := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY, exif=b"")
    return file.getvalue()


def _lossless(pdf: pymupdf.Document, image: Image.Image, bilevel: bool) -> int:
    """Compressed at once. MuPDF would hold every page's pixels until the end."""
    space = "DeviceRGB" if image.mode == "RGB" else "DeviceGray"
    shape = f"/Width {image.width} /Height {image.height} /BitsPerComponent {1 if bilevel else 8} /ColorSpace/{space}"
    image = image.convert("1") if bilevel else image
    xref = add_object(pdf, f"<</Type/XObject /Subtype/Image {shape}>>", image.tobytes())
    if bilevel and len(fax := _group4(image)) < len(pdf.xref_stream_raw(xref)):  # It is not, for a dithered picture.
        pdf.update_stream(xref, fax, compress=False)
        pdf.xref_set_key(xref, "Filter", "/CCITTFaxDecode")
        pdf.xref_set_key(xref, "DecodeParms", f"<</K -1 /Columns {image.width} /Rows {image.height}>>")
    return xref


def _group4(image: Image.Image) -> bytes:
    """As a fax is coded. That has no choices to make, so a fax in this coding gets the bytes that it had."""
    in_one_strip = {ExifTags.Base.RowsPerStrip: image.height}
    inverse = Image.frombytes("1", image.size, image.tobytes("raw", "1;I"))  # The coding takes zeros for paper.
    inverse.save(file := io.BytesIO(), "TIFF", compression="group4", tiffinfo=in_one_strip)
    tags = TiffImagePlugin.TiffImageFile(io.BytesIO(tiff := file.getvalue())).tag_v2
    [start], [length] = tags[ExifTags.Base.StripOffsets], tags[ExifTags.Base.StripByteCounts]
    return tiff[start : start + length]
