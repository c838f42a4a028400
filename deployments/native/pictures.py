"""The pictures in an Office file, numbered in the order in which they are met, and so alike on every replica."""

from PIL import Image

from deployments.core.images import image_format, open_image
from deployments.core.raster import Pixels, Raster
from deployments.core.sizing import Sizing
from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.native.content import Item, Omission

MAX_GRAPHICS_MB = 100  # As much XML as a file may have.

Crop = tuple[float, ...]  # The shares that are cut off the left, top, right and bottom.
UNCROPPED: Crop = (0, 0, 0, 0)


class Pictures:
    def __init__(self, max_pixels: int) -> None:
        self._max_pixels = max_pixels
        self._pictures: list[tuple[bytes, Crop]] = []
        self._numbers: dict[tuple[bytes, Crop], int] = {}
        self._graphic_bytes = 0

    @property
    def held_bytes(self) -> int:
        return sum(map(len, {data for data, _ in self._pictures}))

    def count_graphic(self, size: int) -> None:
        """A chart or a diagram is stored once, but read wherever it is shown."""
        self._graphic_bytes += size
        if self._graphic_bytes > MAX_GRAPHICS_MB * 2**20:
            raise Refusal("file_too_large", f"The file shows more than {MAX_GRAPHICS_MB} MB of charts and diagrams.")

    def add(self, data: bytes | None, crop: Crop = UNCROPPED) -> Item | Omission:
        if data is None:
            return Omission("A picture is only linked to, or is missing from the file, and was not read.")
        if not image_format(data):
            return Omission("A picture was not read, because it is a drawing (EMF, WMF or SVG) or of no known kind.")
        if (data, crop) not in self._numbers:
            self._pictures.append((data, crop))
            self._numbers[data, crop] = len(self._pictures)
        return Item("Picture", picture=self._numbers[data, crop])

    def render(self, number: int, sizing: Sizing) -> Raster:
        data, (left, top, right, bottom) = self._pictures[number - 1]
        file = open_image(SourceFile(memoryview(data), max_image_pixels=self._max_pixels))
        image, _ = file.upright(1)
        x0, y0 = int(left * image.width), int(top * image.height)
        x1, y1 = round((1 - right) * image.width), round((1 - bottom) * image.height)
        shown = image.crop((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)))
        return Raster(number, shown.size, Pixels.of(shown.resize(sizing.fit(shown.size), Image.Resampling.LANCZOS)))
