"""Which way up a page lies. A PDF's own text says so, and for other print a small network does.

`bench/orientation.py` trains that network, on made-up print in many scripts.
"""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.ink import sums_in
from deployments.core.raster import Raster, Words

NETWORK = Path(__file__).with_name("orientation.onnx")
PATCH = 64  # The side of what it sees. It answers with the odds of each quarter turn, and last of no print at all.

_SIDES = (96, 64, 128, 48, 192, 32) * 2  # Of the patches on the page, for each look, since print comes in any size.
_PATCHES = 12  # For one look.
_STRIDE = 0.618  # Between two looks, in the distance between patches. The golden ratio keeps their places apart.
_SURE = 0.93  # Only a patch with such odds has a vote. Most of the others show rules, pictures or capitals like H.
# A count of votes and their share. A page that is left sideways is a smaller fault than an upright one that is turned.
_TO_STOP_LOOKING, _TO_TURN = (4, 0.9), (5, 0.6)
_MIN_OWN_SHARE = 0.5  # Of the ink. With less, the PDF's text may be only a stamp on a scan.
_MIN_SPREAD = 8  # In grey levels. Paper grain is not stretched to look like print.


def rotation_of(raster: Raster) -> int:
    """In quarter turns clockwise from upright."""
    if raster.blank:
        return 0
    if raster.words and _share_of_ink(raster.words, raster) >= _MIN_OWN_SHARE:
        return int(np.bincount(raster.words.turns, [len(word) for word in raster.words.texts]).argmax())
    votes = np.zeros(4)
    for look in range(len(_SIDES)):
        votes += (_network().run(None, {"patches": _patches(raster, look)})[0][:, :4] > _SURE).sum(axis=0)
        if _wins(0, votes, *_TO_STOP_LOOKING):
            return 0
    return int(votes.argmax()) if _wins(int(votes.argmax()), votes, *_TO_TURN) else 0


def _wins(rotation: int, votes: NDArray[Any], count: int, share: float) -> bool:
    return bool(votes[rotation] >= max(count, share * votes.sum()))


def levelled(patches: NDArray[Any]) -> NDArray[np.float32]:
    """Grey patches as the network takes them, each with the same brightness and contrast."""
    centred = patches - patches.mean(axis=(1, 2), keepdims=True, dtype=np.float32)
    return np.asarray(centred / np.maximum(centred.std(axis=(1, 2), keepdims=True), _MIN_SPREAD))[:, None]


def _share_of_ink(words: Words, raster: Raster) -> float:
    grid = raster.marks.shape[::-1] * 2
    cells = (words.boxes / (raster.pixels.size * 2) * grid).round().astype(np.intp).clip(0, grid)
    return float(sums_in(cells, raster.marks.view(np.uint8)).sum() / raster.marks.sum())


def _patches(raster: Raster, look: int) -> NDArray[np.float32]:
    """Around places that are spread over the page's ink."""
    inked, array, side = np.flatnonzero(raster.marks), raster.pixels.array, _SIDES[look]
    chosen = inked[((np.arange(_PATCHES) + (look * _STRIDE + 0.5) % 1) / _PATCHES * len(inked)).astype(int)]
    middles = np.transpose(np.unravel_index(chosen, raster.marks.shape)) / raster.marks.shape * array.shape[:2]
    patches = []
    for top, left in (middles - side / 2).astype(int).clip(0, np.maximum(np.subtract(array.shape[:2], side), 0)):
        part = array[top : top + side, left : left + side, array.shape[2] // 2]
        square = np.pad(part, [(0, side - length) for length in part.shape], "median") if part.size < side**2 else part
        patches.append(
            cv2.resize(square, (PATCH, PATCH), interpolation=cv2.INTER_AREA if side > PATCH else cv2.INTER_CUBIC)
        )
    return levelled(np.array(patches))


@cache
def _network() -> Any:
    import onnxruntime  # Slow to import, and born-digital pages do without it.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(NETWORK, options)
