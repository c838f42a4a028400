"""Whatever a model writes, its parser returns a page."""

import cProfile
import pstats

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from deployments.core.page_result import make_block
from deployments.core.raster import Pixels, Raster
from deployments.inference.engines.engine import Answer
from deployments.inference.loops import repeats_blocks, repeats_text
from deployments.inference.models.catalog import MODELS
from deployments.inference.models.model import CUT_OFF
from deployments.inference.models.surya_answers import parse_block, parse_layout, parse_table
from tests.answers import FRAGMENTS, WRITERS

pytestmark = pytest.mark.slow

PAGE = Raster(1, (640, 480), Pixels.of(Image.new("RGB", (64, 48))))
EVERY_MODEL = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
garbage = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join)


@EVERY_MODEL
@given(text=garbage, cut_off=st.booleans())
def test_any_answer_gives_a_page_whose_boxes_lie_on_it(model, text, cut_off):
    page = model.parse_page(Answer(text, cut_off), PAGE.frame).page(PAGE, model.id)
    assert all(0 <= x0 <= x1 <= 640 and 0 <= y0 <= y1 <= 480 for x0, y0, x1, y1 in (b.bbox for b in page.blocks))
    assert "<script" not in "".join(block.html for block in page.blocks)
    assert (CUT_OFF in page.notices) == cut_off
    assert {repeats_text(text), repeats_blocks(text, model, PAGE.frame, PAGE.has_ink)} <= {True, False}


@given(text=garbage, cut_off=st.booleans())
def test_any_answer_to_surya_s_other_prompts_is_taken(text, cut_off):
    answer = Answer(text, cut_off)
    assert all(region.count >= 0 for region in parse_layout(answer, PAGE.frame)[0])
    assert all(len(box) == 4 for boxes in parse_table(answer) for box in boxes)
    assert "<script" not in make_block("Text", PAGE.frame, parse_block(answer), None).html


@EVERY_MODEL
def test_wherever_an_answer_is_cut_only_whole_blocks_are_kept(model):
    texts = ["first block", "second block", "third block"]
    answer = "".join(WRITERS[model.id](text, (100, 200 * n, 900, 200 * n + 100)) for n, text in enumerate(texts))
    for end in range(len(answer)):
        kept = [block.text for block in model.parse_page(Answer(answer[:end], cut_off=True), PAGE.frame).blocks]
        assert kept == texts[: len(kept)]
    assert len(kept) >= 2


@EVERY_MODEL
@pytest.mark.parametrize("opening", ["<div>", "<ul><li>", "<table><tr><td>", "<b>", "<blockquote>", "> ", "- "])
def test_nesting_without_end_is_taken(model, opening):
    answer = WRITERS[model.id](opening * 2000 + "deep", (0, 0, 900, 900)) + "</div>" * 2000
    assert "deep" in model.parse_page(Answer(answer), PAGE.frame).page(PAGE, model.id).markdown


def steps(model, text):
    with cProfile.Profile() as profile:
        model.parse_page(Answer(WRITERS[model.id](text, (0, 0, 900, 900))), PAGE.frame).page(PAGE, model.id)
    return pstats.Stats(profile).total_calls


@EVERY_MODEL
@settings(max_examples=25)
@given(unit=st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=3).map("".join))
def test_the_work_grows_no_faster_than_the_answer(model, unit):
    """Counted in function calls, which a busy machine does not change. Quadratic growth would be 16-fold."""
    assert steps(model, unit * 240) < 6 * steps(model, unit * 60)
