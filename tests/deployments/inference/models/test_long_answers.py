"""Malformed answers so long that work which grew with their square would overrun the bound several times."""

import time
from contextlib import contextmanager

import pytest
from PIL import Image

from deployments.core import alignment
from deployments.core.page_result import PageResult, make_block
from deployments.core.raster import Pixels, Raster
from deployments.inference import prompting
from deployments.inference.checks import ink
from deployments.inference.engines.engine import Answer
from deployments.inference.models import deepseek, surya_answers
from deployments.markup.sanitize import sanitized
from deployments.markup.tree import parse
from tests import answers

FRAME = (0, 0, 1000, 1000)
BOUND = 4  # Seconds of this thread's own work. Each case needs less than one.
RUNAWAYS = {
    "open lists": lambda: "<ul>" * 60_000,
    "stray end tags": lambda: "<span>" * 40_000 + "</i>" * 40_000,
    "open emphases that differ": lambda: "".join(f"<b a={n}>" for n in range(25_000)),
    "names that only look like a tag's": lambda: "<b\u2003a=1></i>" * 45_000,
    "attributes": lambda: "<p" + "".join(f" a{n}=1" for n in range(200_000)) + ">",
    "spaces in a cell": lambda: "<table><td colspan=2>a" + " " * 40_000,
}


@contextmanager
def in_good_time():
    start = time.thread_time()
    yield
    assert time.thread_time() - start < BOUND


def read_html(html):
    [block] = surya_answers.parse_page(Answer(answers.div(html)), FRAME).blocks
    return block


def read_markdown(markdown):
    [block] = deepseek.parse_page(Answer(answers.deepseek(markdown, (0, 0, 9, 9))), FRAME).blocks
    return block


@pytest.mark.parametrize("name", RUNAWAYS)
def test_runaway_html_is_read_to_its_end(name):
    with in_good_time():
        assert read_html(RUNAWAYS[name]() + "end").text.endswith("end")


def test_a_long_text_of_signs_and_entities_is_kept_whole():
    with in_good_time():
        assert sanitized("°°°°°°°°&eacute;" * 70_000).children == ["°°°°°°°°é" * 70_000]


def test_words_between_many_empty_tags_are_joined():
    with in_good_time():
        assert sanitized(("<b></b>" + "x" * 300) * 30_000).children == ["x" * 300 * 30_000]


def test_words_between_many_tags_that_lie_too_deep_are_joined():
    with in_good_time():
        *_, deepest = parse("<b>" * 30 + ("<i></i>" + "x" * 200) * 30_000).descendants()
    assert [text.count("x") for text in deepest.children] == [200 * 30_000]


def test_much_that_lies_between_cells_is_left_in_its_table():
    """The HTML parser would move each piece out, and search through all those before it to do so."""
    assert read_html("<table>" + "x<br>" * 300).html == f"<table><caption>{'x<br/>' * 300}</caption></table>"


@pytest.mark.parametrize(
    "html", ["<table>" + "<td>a" * 500 + "<tr><td>b" * 500, '<ol type="i" start="9999">' + "<li>a" * 500], ids=len
)
def test_markdown_is_not_far_longer_than_its_html(html):
    assert len(read_html(html).markdown) < 4 * len(html)


def test_short_lines_under_a_wide_markdown_table_are_not_padded():
    block = read_markdown("|a" * 200 + "\n" + "|-" * 200 + "\n" + "b\n" * 200)
    assert (block.html.count("<td>"), block.text.count("b")) == (0, 200)


def test_many_markdown_quotations_are_read():
    with in_good_time():
        assert read_markdown("> # a\nb\n" * 2000).text.split() == ["a", "b"] * 2000


def test_a_long_run_of_accents_is_checked():
    text = "a" + "\u0301\u0316" * 60_000
    with in_good_time():
        assert alignment.Text([text]).flat == "a"
        assert ink._strokes_of(make_block("Text", FRAME, text, None)) == 2


@pytest.mark.parametrize("text", ["", "label"])
def test_equal_blocks_are_not_each_compared_with_all(text, monkeypatch):
    compared = []
    monkeypatch.setattr(prompting, "coincide", lambda *_: compared.append(1))
    monkeypatch.setattr(Raster, "has_ink", lambda *_: True)
    result = PageResult([make_block("Text", FRAME, text, None)] * 1500)
    prompting._drop_inventions(result, Raster(1, (8, 8), Pixels.of(Image.new("RGB", (8, 8)))))
    assert len(result.blocks) == 1500
    assert len(compared) <= 200 * 1500
