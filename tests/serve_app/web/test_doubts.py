"""A notice marks its words in the text and its box on the image."""

import pytest

from tests.browser import DESKTOP, PHONE, expect
from tests.playback import div
from tests.serve_app.web.steps import LONG_PAGE, amend, button, expect_uncovered, page, start

SIDE = 384  # Of the tests' pages, in their pixels.
WHOLE = "0 0 1000 1000"


def notice(text, share=(0, 0, 1, 1), block="p1-b1", message=None):
    """`share` is its box, in shares of the page."""
    bbox = [round(SIDE * edge) for edge in share]
    message = message or f"At {bbox}, “{text}” may be misread."
    return {"code": "unsure", "message": message, "block_id": block, "bbox": bbox, "text": text}


def start_with(tab, service, *notices, pages=1):
    amend(tab, service, "**/pages/1", lambda _: {"notices": notices})
    start(tab, service, *[10] * pages)
    expect(tab.locator(".warning")).to_have_count(len(notices))


def test_a_notice_marks_its_words_across_tags_and_lines_and_draws_its_box(surya, script, tab):
    script.reset({10: div("<p>Pay 19.00 or <b>9.</b>00 to Anna<br>Berg, for 3 m<sup>2</sup></p>", bbox=WHOLE)})
    start_with(tab, surya, notice("9.00", (0.25, 0.5, 0.5, 0.75)), notice("Anna Berg"), notice("m²"), notice("absent"))
    expect(tab.locator("mark")).to_have_text(["9.", "00", "Anna", "Berg", "m", "2"])
    expect(tab.locator(".content")).to_have_text("Pay 19.00 or 9.00 to AnnaBerg, for 3 m2")
    expect(tab.locator(".warning", has_text="9.00")).to_have_text("“9.00” may be misread.")
    image, box = tab.locator(".preview").bounding_box(), tab.locator(".preview .doubt").first.bounding_box()
    shares = [(box[axis] - image[axis]) / image["width"] for axis in "xy"]
    assert shares == pytest.approx([0.25, 0.5], abs=0.01)


def test_of_equal_words_the_one_at_the_notice_s_box_is_marked(surya, script, tab):
    rows = "".join(f"<tr><td>{name}</td><td>9.00</td><td>9.00</td></tr>" for name in ("Tea", "Jam", "Ham"))
    script.reset({10: div(f"<table>{rows}</table>", "Table", WHOLE) + div("<p>5 and <i>5</i> and 5</p>", bbox=WHOLE)})
    start_with(tab, surya, notice("9.00", (0.8, 0.4, 0.95, 0.6)), notice("5", (0.45, 0, 0.55, 1), block="p1-b2"))
    expect(tab.locator("mark")).to_have_count(2)
    expect(tab.locator("tr:nth-child(2) td:nth-child(3) mark, i mark")).to_have_count(2)


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_reader_steps_through_notices_and_sees_the_words_the_box_and_the_reason(surya, script, tab, screen):
    script.reset({10: LONG_PAGE})
    tab.set_viewport_size(screen)
    notices = [notice(f"Line {n}", (0.1, n / 10, 0.3, (n + 0.5) / 10), f"p1-b{n + 1}") for n in (9, 2, 5)]
    start_with(tab, surya, *notices, pages=2)
    expect(tab.locator("#doubt-count")).to_have_text("3 in doubt")
    for step, place, line in [("Next", 1, 2), ("Next", 2, 5), ("Next", 3, 9), ("Next", 1, 2), ("Previous", 3, 9)]:
        button(tab, f"{step} doubt").click()
        expect(tab.locator("#doubt-count")).to_have_text(f"{place} of 3 in doubt")
        expect(tab.locator("mark.current")).to_have_text(f"Line {line}")
        for part in ("mark", ".preview .doubt", ".warning"):
            expect_uncovered(tab.locator(f"{part}.current"))

    page(tab, 1).locator("mark").first.click()
    expect(tab.locator("#doubt-count")).to_have_text("1 of 3 in doubt")


def test_a_name_in_backticks_is_shown_as_code_and_a_document_s_words_as_they_are(surya, script, tab):
    start_with(tab, surya, notice(None, block=None, message="“`a` <i>” is not in `languages`."))
    expect(tab.locator(".warning")).to_have_text("“`a` <i>” is not in languages.")
    expect(tab.locator(".warning code")).to_have_text("languages")
