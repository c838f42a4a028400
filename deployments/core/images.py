"""Images, of one page or, in a TIFF, of many."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps

from deployments.core.raster import NO_EXTRAS, Extras, Pixels, Raster
from deployments.core.sizing import Sizing
from deployments.core.source_file import SourceFile
from deployments.errors import Refusal

# Pillow could tell these apart, but it answers the same for a damaged PNG as for a spreadsheet.
_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM....\0\0\0\0",
    "AVIF": rb"....ftypavi[fs]",
    "HEIF": rb"....ftyp(?:he[iv][cxms]|m[is]f1)",
}
_SIDEWAYS = (5, 6, 7, 8)  # The EXIF orientations that swap width and height.
# Pixels count as oblong between these ratios of their sides. Below is rounding, and above is a wrong header.
_MIN_STRETCH, _MAX_STRETCH = 1.2, 5
_OPAQUE, _LIGHT, _DARK = 127, 200, 100  # Of 255. Lighter print vanishes on white, and darker on black.
_MAX_OUTLINE_EDGES = 1.5  # To a row. A window with round corners has one, and print has one for every stroke.
_MIN_TONE_SHARE = 0.05  # Of those edges. Fewer are highlights or specks.

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # Each page is held to the service's own limit instead.


class ImageFile:
    is_locked = False

    def __init__(self, data: memoryview, kind: str, max_pixels: int) -> None:
        self._kind, self._max_pixels, self._file_size = kind, max_pixels, len(data)
        self._lies_sideways: dict[int, bool] = {}
        with self._decoding():
            self._image = Image.open(io.BytesIO(data), formats=[kind])
            # In other formats, further frames are animation or a camera's previews.
            self.page_count: int = getattr(self._image, "n_frames", 1) if kind == "TIFF" else 1

    @property
    def held_bytes(self) -> int:
        """Pillow keeps a copy of the file, and the last page's pixels."""
        pixel = 1 if self._image.mode in ("1", "L", "P") else 4
        return self._file_size + pixel * self._image.width * self._image.height

    def check(self) -> None:
        with self._decoding():
            self._load(1)

    def render(self, number: int, sizing: Sizing, extras: Extras = NO_EXTRAS) -> Raster:
        image, zoom = self.upright(number)
        size = sizing.fit((round(image.width * zoom[0]), round(image.height * zoom[1])))
        pixels = Pixels.of(image.resize(size, Image.Resampling.LANCZOS))
        return Raster(number, image.size, pixels, zoom=zoom)

    def upright(self, number: int) -> tuple[Image.Image, tuple[float, float]]:
        """A page as it is meant to be seen, and the stretch that makes its pixels square."""
        with self._decoding():
            self._load(number)
            image = _on_paper(ImageOps.exif_transpose(self._image))
            across, down = _stretch(self._image)
        return image, (down, across) if self._lies_sideways[number] else (across, down)

    @property
    def stored(self) -> Image.Image:
        """The page that was last asked for, as the file has it."""
        return self._image

    def _load(self, number: int) -> None:
        if self.page_count > 1:
            self._image.seek(number - 1)
        # Loading a TIFF's page rotates it and removes its orientation tag, so the first answer is kept.
        is_sideways = self._kind == "TIFF" and self._image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
        self._lies_sideways.setdefault(number, is_sideways)
        if (pixels := self._image.width * self._image.height) > self._max_pixels:
            raise Refusal(
                "image_too_large", f"The image has {pixels:,} pixels; `max_image_pixels` is {self._max_pixels:,}."
            )
        self._image.load()

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except Refusal:
            raise
        except Exception as error:  # Pillow's decoders have no common exception.
            raise Refusal("damaged_file", f"The {self._kind} image is damaged or cut short.") from error


def image_format(data: bytes | memoryview) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, data, re.DOTALL)), None)


def open_image(source: SourceFile) -> ImageFile:
    """For a file that has an `image_format`."""
    format = image_format(source.data)
    assert format
    return ImageFile(source.data, format, source.max_image_pixels)


def _stretch(image: Image.Image) -> tuple[float, float]:
    """The factors, across and down, that make the pixels square. A standard fax is 204 by 98 dpi."""
    across, down = map(float, image.info.get("dpi") or image.info.get("resolution") or (1, 1))
    if not (min(across, down) > 0 and _MIN_STRETCH < max(across, down) / min(across, down) < _MAX_STRETCH):
        return 1, 1
    return max(1, down / across), max(1, across / down)


def _on_paper(image: Image.Image) -> Image.Image:
    """The image in 8 bits, with no transparency."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep greys at 255. Scanners fill 10, 12 or 16 bits, so go by the lightest pixel.
        grey = np.asarray(image, np.float32).clip(0)
        image = Image.fromarray((grey * (255 / (grey.max() or 1))).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, _backdrop(image)), image)
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _backdrop(image: Image.Image) -> str:
    """White, unless that would hide light print on the transparent ground."""
    grey, is_opaque = np.asarray(image.convert("L")), np.asarray(image.getchannel("A")) > _OPAQUE
    edges = grey[:, 1:][is_opaque[:, 1:] > is_opaque[:, :-1]]  # The tones where each row leaves the ground.
    is_print = len(edges) > _MAX_OUTLINE_EDGES * is_opaque.any(axis=1).sum()
    if not is_print or np.mean(edges > _LIGHT) < _MIN_TONE_SHARE:
        return "white"
    return "black" if np.mean(edges < _DARK) < _MIN_TONE_SHARE else "grey"
