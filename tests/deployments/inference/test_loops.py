import pytest
from PIL import Image

from deployments.core.raster import Pixels, Raster
from deployments.inference.loops import repeats_blocks, repeats_text
from deployments.inference.models.catalog import MODELS
from deployments.inference.models.granite import GRANITE_DOCLING
from tests.answers import WRITERS

FRAME = (0, 0, 1000, 1000)
ROW = "<tr><td>0.00</td><td>0.00</td><td>n/a</td></tr>"
EVERY_MODEL = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def blocks(model, tops):
    return "".join(WRITERS[model.id]("Return to sender", (100, top, 400, top + 20)) for top in tops)


@EVERY_MODEL
def test_equal_blocks_are_a_loop_only_over_white_paper_or_over_each_other(model):
    labels = blocks(model, range(0, 900, 30))
    assert not repeats_blocks(labels, model, FRAME, lambda _: True)
    assert repeats_blocks(labels, model, FRAME, lambda box: box[1] < 100)
    assert repeats_blocks(blocks(model, [500, 502, 504, 506, 508]), model, FRAME, lambda _: True)


def test_a_real_loop_with_moving_boxes_is_seen(model_outputs):
    image = Image.open(model_outputs / "doctags/granite_loop.png").convert("RGB")
    page = Raster(1, image.size, Pixels.of(image))
    loop, sound = ((model_outputs / f"doctags/granite_{name}.dt").read_text() for name in ("loop", "handbook"))
    assert repeats_blocks(loop, GRANITE_DOCLING, page.frame, page.has_ink)
    assert not repeats_blocks(sound, GRANITE_DOCLING, page.frame, page.has_ink)


@pytest.mark.parametrize("text", ["<p>" + "and so on " * 250, "<table>" + ROW * 130, "." * 2500, "<td></td>" * 300])
def test_more_repeats_than_a_page_has_room_for_are_a_loop(text):
    assert repeats_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "<table>" + ROW * 100,
        "<otsl>" + "<fcel>0<ecel><ecel><nl>" * 100,
        "".join(f"<p>Chapter {number} {'. ' * 120}{number * 7}</p>" for number in range(60)),
        "<p>" + "I will not talk in class. " * 50,
    ],
    ids=["equal rows", "equal rows in OTSL", "dotted contents", "a refrain"],
)
def test_a_page_that_repeats_itself_is_no_loop_at_any_point(text):
    assert not any(repeats_text(text[:end]) for end in range(len(text)))
