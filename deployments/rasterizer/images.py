import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps

from deployments.core.raster import Pixels, Raster
from deployments.core.sizing import Sizing
from deployments.errors import Refusal

MAX_PIXELS = 300_000_000  # A phone's camera makes up to 200 million.
_ORIENTATION = ExifTags.Base.Orientation

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # Each page is held to the service's own limit instead.


class ImageFile:
    def __init__(self, data: memoryview, kind: str, max_pixels: int) -> None:
        self._kind, self._max_pixels = kind, max_pixels
        self._lies_sideways: dict[int, bool] = {}
        with self._decoding():
            self._image = Image.open(io.BytesIO(data), formats=[kind])
            # In other formats, further frames are animation or a camera's previews.
            self.page_count: int = getattr(self._image, "n_frames", 1) if kind == "TIFF" else 1

    def check(self) -> None:
        with self._decoding():
            self._load(1)

    def render(self, number: int, sizing: Sizing, text: bool = False, words: bool = False) -> Raster:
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
        # Noted before the first load, which turns a TIFF and forgets that it did.
        self._lies_sideways.setdefault(
            number, self._kind == "TIFF" and self._image.getexif().get(_ORIENTATION) in (5, 6, 7, 8)
        )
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


def _stretch(image: Image.Image) -> tuple[float, float]:
    """What makes the pixels square. A standard fax has 204 to the inch across and 98 down."""
    across, down = map(float, image.info.get("dpi") or image.info.get("resolution") or (1, 1))
    if not (min(across, down) > 0 and 1.2 < max(across, down) / min(across, down) < 5):
        return 1, 1
    return max(1, down / across), max(1, across / down)


def _on_paper(image: Image.Image) -> Image.Image:
    """The image in 8 bits, as it would look printed on white."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep greys at 255. Scanners fill 10, 12 or 16 bits, so go by the lightest pixel.
        grey = np.asarray(image, np.float32).clip(0)
        image = Image.fromarray((grey * (255 / (grey.max() or 1))).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L" if image.mode in ("1", "L") else "RGB")
