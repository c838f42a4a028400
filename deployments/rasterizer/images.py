import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps

from deployments.errors import Refusal
from deployments.rasterizer.raster import Pixels, Raster
from deployments.rasterizer.sizing import Sizing


class ImageFile:
    def __init__(self, data: memoryview, kind: str) -> None:
        self._kind = kind
        with self._decoding():
            self._image = Image.open(io.BytesIO(data), formats=[kind])
            # In other formats, further frames are animation or a camera's previews.
            self.page_count: int = getattr(self._image, "n_frames", 1) if kind == "TIFF" else 1
            self._image.load()

    def render(self, number: int, sizing: Sizing) -> Raster:
        with self._decoding():
            self._image.seek(number - 1)
            image = _on_paper(ImageOps.exif_transpose(self._image))
        return Raster(number, image.size, Pixels.of(image.resize(sizing.fit(image.size), Image.Resampling.LANCZOS)))

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except Image.DecompressionBombError as error:
            raise Refusal("image_too_large", f"The {self._kind} image has too many pixels to decode.") from error
        except Exception as error:  # Pillow's decoders have no common exception.
            raise Refusal("damaged_file", f"The {self._kind} image is damaged or cut short.") from error


def _on_paper(image: Image.Image) -> Image.Image:
    """The image in 8-bit RGB, as it would look printed on white."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep greys at 255. Scanners fill 10, 12 or 16 bits, so go by the lightest pixel.
        grey = np.asarray(image, np.float32).clip(0)
        image = Image.fromarray((grey * (255 / (grey.max() or 1))).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
