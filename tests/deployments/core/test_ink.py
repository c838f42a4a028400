import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from deployments.core.raster import Pixels, Raster
from tests import samples

SIZE = (1632, 2112)


def raster(image):
    return Raster(1, image.size, Pixels.of(image.convert("RGB")))


def white():
    return Image.new("L", SIZE, 255)


def scanned():
    """Grainy, shaded towards one edge, dusty, and saved as a JPEG."""
    random = np.random.default_rng(0)
    paper = np.linspace(205, 240, SIZE[0]) + random.normal(0, 4, SIZE[::-1])
    for y, x in random.integers(0, 1600, (25, 2)):
        paper[y : y + 2, x : x + 2] = 60
    return Image.open(io.BytesIO(samples.saved(Image.fromarray(paper.clip(0, 255).astype(np.uint8)), "JPEG")))


def written(paper, text, colour, place=(700, 1000)):
    image = paper.convert("RGB")
    ImageDraw.Draw(image).text(place, text, colour, font_size=24)  # 9 points.
    return image


@pytest.mark.parametrize("paper", [white, scanned, lambda: Image.new("RGB", SIZE, "khaki")])
def test_bare_paper_is_blank(paper):
    assert raster(paper()).blank


@pytest.mark.parametrize(
    ("paper", "text", "colour"),
    [
        (white, "A faint line", "#eee"),
        (white, "A yellow line", "yellow"),
        (white, "1", "black"),
        (scanned, "A pencil line", "#b8b8b8"),
        (lambda: Image.new("L", SIZE, 0), "A negative", "white"),
    ],
)
def test_the_least_writing_is_ink_where_it_stands(paper, text, colour):
    page = raster(written(paper(), text, colour))
    assert page.has_ink((690, 995, 900, 1035))
    assert not page.has_ink((0, 1100, 1632, 2112))


def test_parts_come_in_reading_order_and_leave_out_white_paper():
    image = white()
    boxes = [(100, 100, 1500, 160), (100, 300, 750, 900), (850, 300, 1500, 1200)]
    for x0, y0, x1, y1 in boxes:
        for y in range(y0, y1 + 1, 20):
            ImageDraw.Draw(image).line((x0, y, x1, y), 0, 4)
    assert raster(image).parts() == [pytest.approx(box, abs=30) for box in boxes]
