"""The pixels of one line."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deployments.core.geometry import Size
from deployments.core.raster import Corners
from deployments.embedded.directions import angle_of

Array = NDArray[np.uint8]  # A page's pixels.


def crop(image: Array, corners: Corners) -> Image.Image:
    """Level, and the right way up if `corners` start at the line's own top left."""
    width, height = sides(corners)
    level = np.array([(0, 0), (width, 0), (width, height), (0, height)])
    # OpenCV counts from the middle of a pixel, and boxes from its corner.
    placing = cv2.getPerspectiveTransform((level - 0.5).astype(np.float32), (corners - 0.5).astype(np.float32))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return Image.fromarray(
        cv2.warpPerspective(image, placing, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    )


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
