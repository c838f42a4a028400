"""How far a curled page, or one that was photographed at a slant, sags from level. Its lines' slopes tell."""

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.geometry import Size
from deployments.core.raster import Corners

_CELLS = 48  # Of the grid on which the sag is known, each way.
_MIN_ASPECT = 3  # Length over height. The box of a shorter line says nothing of its slope.
_MAX_SLOPE = 0.35  # A steeper line is a stamp, or sideways.
_REACH = 3  # In heights of a line. A line's slope counts for a quarter as much at this distance.


class Curl:
    def __init__(self, lines: Corners, size: Size) -> None:
        """`lines` has the corners of each, on a page of this size."""
        self._size = size
        along, heights = lines[:, 1] - lines[:, 0], np.linalg.norm(lines[:, 3] - lines[:, 0], axis=1)
        telling = (along[:, 0] > _MIN_ASPECT * heights) & (np.abs(along[:, 1]) < _MAX_SLOPE * along[:, 0])
        self._sag = np.zeros((_CELLS, _CELLS), np.float32)
        if np.abs(along[telling, 1]).sum() < 1 or max(size) > np.iinfo(np.int16).max:  # OpenCV warps nothing longer.
            return
        along, middles, height = along[telling], lines[telling].mean(axis=1), np.median(heights)
        xs, ys = ((np.arange(_CELLS) + 0.5) * side / _CELLS for side in size)
        across = (np.abs(xs[:, None] - middles[:, 0]) - along[:, 0] / 2).clip(0)
        distances = np.hypot(across[None], (ys[:, None] - middles[:, 1])[:, None]) / (_REACH * height)
        weights = along[:, 0] ** 2 / (1 + distances**2) ** 2
        slopes = weights @ (along[:, 1] / along[:, 0]) / weights.sum(axis=2)
        sag = slopes.cumsum(axis=1) * size[0] / _CELLS
        self._sag = (sag - sag[:, [int(np.median(middles[:, 0]) * _CELLS / size[0]) % _CELLS]]).astype(np.float32)

    def level(self, points: Corners) -> Corners:
        return points - self._at(points)

    def curled(self, points: Corners) -> Corners:
        return points + self._at(points)

    def level_image(self, grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if not self._sag.any():
            return grey
        ys, xs = np.indices(grey.shape, np.float32)
        sag = cv2.resize(self._sag * (len(grey) / self._size[1]), grey.shape[::-1])
        return np.asarray(cv2.remap(grey, xs, ys + sag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.uint8)

    def _at(self, points: Corners) -> Corners:
        if not self._sag.any():
            return np.zeros(points.shape)
        cells = (points * _CELLS / self._size - 0.5).astype(np.float32).reshape(-1, 1, 2)
        sag = cv2.remap(self._sag, cells[..., 0], cells[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(sag * (0, 1)).reshape(points.shape)
