"""Receipts, payslips and their like, in which a figure means nothing without its label."""

import re

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from deployments.core.lines.printed import corners_of
from deployments.core.raster import Line, Pixels
from deployments.embedded.ocr.crops import facing
from deployments.embedded.ocr.pp_ocr import PpOcr
from deployments.embedded.ocr.sideways import with_sideways_stamps
from tests import samples

PRICES = {"Rope": "12.40", "Tar": "3.15", "Brass hooks": "8.00", "Lamp oil": "5.75", "Twine": "0.96", "TOTAL": "30.26"}


def receipt(shift=0):
    """`shift` lowers the prices."""
    image = Image.new("L", (700, 800), "white")
    draw = ImageDraw.Draw(image)
    draw.text((130, 120), "NORTH QUAY CHANDLERY AND STORES", font_size=26)
    for row, (item, price) in enumerate(PRICES.items()):
        draw.text((100, 220 + 36 * row), item, font_size=26)
        draw.text((600, 220 + 36 * row + shift), price, font_size=26, anchor="ra")
    draw.text((130, 480), "Thank you, and please call here again", font_size=26)
    return np.asarray(image)


def slanted(image):
    corners = np.float32([(0, 0), (700, 0), (700, 800), (0, 800)])
    placing = cv2.getPerspectiveTransform(corners, np.float32([(0, 0), (700, 110), (700, 740), (0, 800)]))
    return cv2.warpPerspective(image, placing, (700, 800), borderValue=255)


def curled(image):
    ys, xs = np.indices(image.shape, np.float32)
    return cv2.remap(image, xs, ys - (xs / 100) ** 2 * (ys - 300) / 200, cv2.INTER_CUBIC, borderValue=255)


def words(markdown):
    return " ".join(re.findall(r"[\w.,]+", markdown))


@pytest.mark.parametrize("warp", [np.asarray, slanted, curled])
def test_a_price_stays_with_its_item(embedded, warp):
    [page] = embedded.pages(samples.saved(Image.fromarray(warp(receipt()))))
    assert " ".join(f"{item} {price}" for item, price in PRICES.items()) in words(page["markdown"])
    assert not any("between two lines" in warning for warning in page["warnings"])


def test_a_price_between_two_items_gets_a_notice(embedded):
    [page] = embedded.pages(samples.saved(Image.fromarray(receipt(shift=18))))
    assert "8.00" in [notice["text"] for notice in page["notices"] if "between two lines" in notice["message"]]


def test_labels_above_a_table_keep_their_values(embedded, printed):
    html = """<style>table {width: 45%; border-collapse: collapse} th {text-align: left; border-bottom: solid}</style>
        <h2>Payslip</h2><table><tr><td>Paid on<td>28 May<tr><td>Tax code<td>1257L<tr><td>Way<td>Transfer
        <tr><td style='height: 24pt'><tr><th>Deductions<th>Amount<tr><td>Tax<td>228.40<tr><td>Insurance<td>86.15
        <tr><td>Pension<td>106.28<tr><td>Union<td>9.50<tr><td>In all<td>430.33</table>"""
    [page] = embedded.pages(printed(html, size=(8.5, 11), font="10pt Liberation Sans"))
    assert "Paid on 28 May Tax code 1257L Way Transfer Deductions Amount Tax 228.40" in words(page["markdown"])


def test_dates_stay_with_their_jobs(embedded, printed):
    jobs = {"Harbour master": "2021 - 2025", "Pilot": "2017 - 2021", "Deckhand": "2015 - 2017"}
    html = "".join(
        f"<p><b>{job}</b><span style='float: right'>{years}</span><br>North Quay<br>Kept the channel open all winter."
        for job, years in jobs.items()
    )
    side = "<h3>Skills</h3><p>Charts<br>Knots<br>Radio</p><h3>Languages</h3><p>English<br>Dutch</p>"
    page = f"<div style='display: flex'><div style='width: 30%'>{side}</div><div style='flex: 1'>{html}"
    read = embedded.pages(printed(page, (8.5, 11)))[0]["markdown"]
    assert all(f"{job} {years}" in read for job, years in jobs.items())


def test_each_line_of_a_very_long_screenshot_is_read_once(embedded):
    image, messages = Image.new("L", (750, 21_000), "white"), [f"Crate {7000 + 7 * n} is ready" for n in range(40)]
    for row, message in enumerate(messages):
        ImageDraw.Draw(image).text((30, 50 + 523 * row), message, font_size=22)
    assert words(embedded.pages(samples.saved(image))[0]["markdown"]) == " ".join(messages)


@pytest.mark.parametrize(("is_sideways", "read"), [(True, ["825731"]), (False, list("825731"))])
def test_digits_one_under_another_are_one_number_only_if_they_lie_sideways(is_sideways, read):
    image, ocr, step = Image.new("L", (240, 240), "white"), PpOcr(), 17 if is_sideways else 30
    for place, digit in enumerate("825731"):
        middle = (34 + step * place, 120) if is_sideways else (120, 34 + step * place)
        ImageDraw.Draw(image).text(middle, digit, font_size=28, anchor="mm")
    pixels = Pixels.of(image.rotate(-90 * is_sideways)).array
    pieces = [Line(d, 1, corners_of((102, 22 + step * n, 138, 46 + step * n)), [0.5]) for n, d in enumerate("825731")]
    lines = with_sideways_stamps(pieces, 0, lambda box, angle: ocr.read(pixels, facing(box, angle)))
    assert [line.text for line in lines] == read
