"""The pixels of one line."""

import math

import numpy as np
from PIL import Image

from deployments.core.geometry import Size
from deployments.core.raster import Corners
from deployments.embedded.directions import angle_of


def crop(image: Image.Image, corners: Corners) -> Image.Image:
    """Level, and the right way up if `corners` start at the line's own top left."""
    quad = corners[[0, 3, 2, 1]].ravel().tolist()
    return image.transform(sides(corners), Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)


def sides(corners: Corners) -> Size:
    return math.ceil(math.dist(corners[0], corners[1])), math.ceil(math.dist(corners[0], corners[3]))


def elongation(box: Corners) -> float:
    return max(sides(box)) / min(sides(box))


def facing(box: Corners, angle: float) -> Corners:
    """The same corners, starting from the one that makes the line run nearest to `angle`."""
    return max((np.roll(box, turn, axis=0) for turn in range(4)), key=lambda c: math.cos(angle_of(c) - angle))


def lengthwise(box: Corners, angle: float) -> Corners:
    """As `facing`, but along the box's longer side."""
    corners = facing(box, angle)
    width, height = sides(corners)
    return corners if width > height else np.roll(corners, -1, axis=0)


def upside_down(corners: Corners) -> Corners:
    return np.roll(corners, 2, axis=0)


def mirrored(corners: Corners) -> Corners:
    return corners[[1, 0, 3, 2]]
