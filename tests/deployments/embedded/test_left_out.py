"""Each character that was recognised, or taken from the PDF, is in a block, or a notice says that it is not."""

import unicodedata
from collections import Counter

import numpy as np
import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deployments.core.page_result import make_block
from deployments.core.raster import Font, Line, Pixels, Raster
from deployments.embedded.blocks import lay_out
from deployments.embedded.left_out import lost_in_layout
from deployments.options import Options
from tests import samples

PAPER = Raster(1, (850, 1100), Pixels.of(np.full((1100, 850), 255, np.uint8)))
TEXTS = st.sampled_from(
    [
        "12",
        "7",
        "A",
        "-45%",
        "$250",
        "Total:",
        "1. Rope",
        "• Tar",
        "Dues ........ 90",
        "x = f(y);",
        "港口 3",
        "سلام 5",
        "5 days after the due date a first reminder is sent",
        "the council voted to build a new ware-",
        "house at last.",
    ]
)


def line(text, x, y, height=16, font=None):
    width, count = len(text) * height / 2, len(text.replace(" ", ""))
    corners = np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], float)
    return Line(text, 1, corners, [(index + 0.5) / count for index in range(count)], font=font)


def characters(texts):
    return Counter(c for c in unicodedata.normalize("NFKD", "".join(texts)) if c.isalnum() or c in "$%")


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 14)), TEXTS, min_size=1, max_size=30),
    st.sampled_from([20, 70]),
    st.sampled_from([None, Font("a", False, False), Font("b", False, True)]),
)
def test_layout_keeps_every_character_wherever_the_lines_lie(texts, leading, font):
    lines = [line(text, 30 + 130 * column, 30 + leading * row, font=font) for (column, row), text in texts.items()]
    result, _ = lay_out(PAPER, lines, Options())
    assert characters(block.text for block in result.blocks) == characters(texts.values())
    assert not list(lost_in_layout(lines, result.blocks, PAPER))


def test_a_line_that_lost_characters_gets_a_notice():
    lines = [line("Napkins 31.80", 100, 100), line("Cups 4.80", 100, 130)]
    blocks = [make_block("Text", (100, 100, 300, 150), "<p>Napkins 31. ☑<br>Cups 4.80</p>", 1)]
    [notice] = lost_in_layout(lines, blocks, PAPER)
    assert (notice.code, notice.bbox, "“Napkins 31.80”" in notice.message) == ("left_out", (100, 100, 204, 116), True)


def test_so_does_a_lost_character_that_the_page_also_has_elsewhere():
    blocks = [make_block("Text", (100, 100, 300, 150), "<p>Cups 4.80 ☑</p>", 1)]
    notices = lost_in_layout([line("Cups 4.80", 100, 100), line("0", 250, 100)], blocks, PAPER)
    assert [(notice.code, notice.text) for notice in notices] == [("left_out", "0")]


def test_a_lone_letter_in_a_picture_is_quoted_in_a_notice(embedded):
    with pymupdf.open(stream=samples.pdf("The ferry leaves the north quay at nine.")) as letter:
        with pymupdf.open() as logo:
            logo.new_page(width=40, height=40).insert_text((10, 30), "K", fontsize=28)
            letter[0].insert_image((30, 100, 70, 140), pixmap=logo[0].get_pixmap(dpi=200))
        [page] = embedded.pages(letter.tobytes())
    assert [(notice["code"], notice["text"]) for notice in page["notices"]] == [("left_out", "K")]
