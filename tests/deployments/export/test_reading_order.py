"""The order in which Poppler and PDFium give a searchable PDF's words."""

import re
import shutil
import subprocess
from itertools import count

import numpy as np
import pymupdf
import pytest
from PIL import Image
from rapidfuzz.distance import LCSseq

from deployments.core.source_file import SourceFile
from deployments.export import FORMATS
from deployments.results import Document, Page, TextLine
from tests import samples
from tests.conftest import ROOT
from tests.deployments.export.test_searchable import found, searchable, text_of

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")

SIDE, PITCH = 1600, 34


def both_readings(data):
    poppler = subprocess.run(["pdftotext", "-", "-"], input=data, capture_output=True, check=True).stdout.decode()
    return poppler, text_of(data)


def column(left, width, paragraphs, top=100):
    """The boxes of its lines."""
    for length in paragraphs:
        yield from ((left, top + PITCH * row, width) for row in range(length))
        top += PITCH * (length + 1)


def written(boxes, degrees):
    """The words count up. As in a scan, the lines are found with heights that differ a little."""
    numbers, rng, angle = count(100), np.random.default_rng(0), np.radians(degrees)
    turn, lines = np.array([(np.cos(angle), -np.sin(angle)), (np.sin(angle), np.cos(angle))]), []
    for left, middle, width in boxes:
        top, bottom = middle + rng.uniform(14, 19) * np.array([-1, 1])
        upright = np.array([(left, top), (left + width, top), (left + width, bottom), (left, bottom)])
        corners = ((upright - SIDE / 2) @ turn + SIDE / 2).round().astype(int)
        text = " ".join(f"w{next(numbers)}" for _ in range(width // 80))
        box = *corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()
        lines.append(TextLine(text=text, polygon=corners.tolist(), bbox=box, confidence=1))
    page = Page(number=1, width=SIDE, height=SIDE, model="any", lines=lines)
    paper = samples.saved(Image.new("1", (SIDE, SIDE), 1), dpi=(200, 200))
    data = FORMATS["pdf"].write(Document(model="any", page_count=1, pages=[page]), SourceFile(memoryview(paper)))
    return data, lines


def assert_in_order(boxes, degrees):
    data, lines = written(boxes, degrees)
    for text in both_readings(data):
        assert text.split() == [word for line in lines for word in line.text.split()]


@pytest.mark.parametrize("degrees", [0, 0.7, 180])
def test_two_columns_with_a_narrow_gutter_are_read_one_after_the_other(degrees):
    assert_in_order([*column(100, 660, (4, 9, 6, 12)), *column(786, 660, (7, 14, 10))], degrees)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_is_read_from_its_first_paragraph_to_its_last(degrees):
    assert_in_order(column(100, 1200, (1, 4, 2, 6, 3)), degrees)


def test_a_word_on_a_sideways_page_is_marked_no_wider_than_its_line():
    data, lines = written(column(100, 1200, (3, 3)), 90)
    left, _, right, _ = np.array(found(data, "w102")) * 200 / 72
    assert (left, right) == pytest.approx(lines[0].bbox[::2], abs=5)


def test_a_caption_between_two_columns_does_not_join_them():
    left = [*column(100, 660, (8,)), *column(100, 500, (8,), 372), *column(100, 660, (8,), 644)]
    right = [*column(800, 660, (8,)), *column(960, 500, (8,), 372), *column(800, 660, (8,), 644)]
    data, _ = written([*left, *right, *column(660, 240, (3,), 470)], 0)
    numbers = [int(word[1:]) for word in both_readings(data)[0].split()]
    assert np.count_nonzero(np.diff(numbers) != 1) < 8


@pytest.mark.slow
def test_the_columns_of_a_sideways_scan_are_kept_apart(embedded):
    if not (path := ROOT.parent / "shared/corpus/pages/two_column_handbook.pdf").exists():
        pytest.skip("there is no ../shared/corpus")
    original = path.read_bytes()
    scan = samples.scan(original, dpi=200).convert("L").rotate(270, expand=True)
    words = re.findall("[a-z]{2,}", pymupdf.open(stream=original)[0].get_text())
    for text in both_readings(searchable(embedded, samples.saved(scan, dpi=(200, 200)))):
        assert LCSseq.normalized_similarity(re.findall("[a-z]{2,}", text), words) > 0.8
