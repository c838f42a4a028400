import hashlib
import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deployments.boxes import Box, Size
from deployments.rasterizer.sizing import Sizing


@dataclass(frozen=True)
class Pixels:
    """An RGB image, as an array so that Ray's object store shares it without a copy."""

    array: NDArray[np.uint8] = field(compare=False)
    digest: str

    @classmethod
    def of(cls, image: Image.Image | NDArray[np.uint8]) -> Self:
        array = np.ascontiguousarray(image)
        return cls(array, f"{array.shape[1]}x{array.shape[0]}-{hashlib.sha256(array.data).hexdigest()}")

    @property
    def size(self) -> Size:
        return self.array.shape[1], self.array.shape[0]

    def image(self) -> Image.Image:
        return Image.fromarray(self.array)


@dataclass(frozen=True)
class Raster:
    """One page. Results are measured in its `size`, while `pixels` has the size that the model wants."""

    number: int
    size: Size
    pixels: Pixels
    warnings: tuple[str, ...] = ()

    @property
    def frame(self) -> Box:
        return 0, 0, *self.size

    def crop(self, box: Box, sizing: Sizing) -> Pixels:
        """The part of the page in `box`, at the size that the model wants."""
        across, down = (drawn / stated for drawn, stated in zip(self.pixels.size, self.size, strict=True))
        x0, y0 = math.floor(box[0] * across), math.floor(box[1] * down)
        part = self.pixels.array[y0 : math.ceil(box[3] * down), x0 : math.ceil(box[2] * across)]
        # A poster was drawn smaller than its stated size, and enlarging its parts would add nothing.
        shrink = min(1, math.sqrt(sizing.max_pixels / math.prod(self.size)))
        size = sizing.fit((math.ceil((box[2] - box[0]) * shrink), math.ceil((box[3] - box[1]) * shrink)))
        return Pixels.of(Image.fromarray(part).resize(size, Image.Resampling.LANCZOS))
