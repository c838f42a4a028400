"""A PDF's own words, to check a model's reading against. `text_layer.py` finds more, and takes ten times as long."""

import numpy as np
import pymupdf

from deployments.rasterizer.raster import Words
from deployments.rasterizer.text_layer import COARSE, under_images

_HIDING = {"fill-image", "ignore-text"}  # What MuPDF calls a picture, and a scanner's invisible text.


def painted_words(page: pymupdf.Page, matrix: pymupdf.Matrix, shape: tuple[int, ...]) -> Words | None:
    """`shape` is that of the page as it was drawn with `matrix`."""
    if not (found := page.get_text("words", flags=pymupdf.TEXT_MEDIABOX_CLIP)):
        return None
    to_pixels = page.rotation_matrix * matrix
    placing = np.reshape(to_pixels, (3, 2))
    corners = np.array([word[:4] for word in found]).reshape(-1, 2, 2) @ placing[:2] + placing[2]
    corners = corners.clip(0, (shape[1] - 1, shape[0] - 1))
    shown = np.arange(len(found))
    painted = page.get_bboxlog()
    if any(kind in _HIDING for kind, _ in painted):
        x, y = (corners.mean(axis=1) // COARSE).astype(int).T
        shown = shown[~under_images(painted, to_pixels, shape, elsewhere=True)[y, x]]
    boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)]).astype(np.float32)
    numbers: dict[tuple[int, int], int] = {}
    lines = [numbers.setdefault(found[index][5:7], len(numbers)) for index in shown]
    return Words([found[index][4] for index in shown], boxes[shown], lines) if len(shown) else None
