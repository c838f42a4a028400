"""The image and its text stay together, by mouse and by keyboard."""

import pytest
from PIL import Image

from tests import samples
from tests.browser import DESKTOP, PHONE, choose, expect
from tests.playback import div
from tests.serve_app.web.steps import LONG_PAGE, button, expect_uncovered, page, start
from tests.service import wait_until


def test_a_second_page_number_takes_the_place_of_the_first(surya, script, tab):
    start(tab, surya, *[10] * 6)
    expect(tab.locator(".block")).to_have_count(6)
    tab.locator("#number").click()
    for number in "25":
        tab.keyboard.type(f"{number}\n")
        expect(tab.locator("#number")).to_have_value(number)
        expect(page(tab, number).locator(".heading")).to_be_in_viewport()
    tab.keyboard.type("9\n3\n")  # There is no page 9.
    expect(page(tab, 3).locator(".heading")).to_be_in_viewport()


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_click_on_a_box_shows_its_text_and_keeps_the_box_in_sight(surya, script, tab, screen):
    script.reset({10: LONG_PAGE})
    tab.set_viewport_size(screen)
    start(tab, surya, 10, 10)
    expect(tab.locator(".block")).to_have_count(20)
    for index in (6, 9, 0):
        box = page(tab, 1).locator(".box").nth(index)
        box.click()
        expect_uncovered(page(tab, 1).locator(".content").nth(index))
        expect_uncovered(box)


def test_zoom_keeps_the_middle_of_the_image_or_the_chosen_box_in_place(surya, script, tab):
    script.reset({10: div("<p>Middle</p>", bbox="480 480 520 520") + div("<p>Corner</p>", bbox="880 880 920 920")})
    start(tab, surya, 10, 10)
    expect(tab.locator(".block")).to_have_count(4)
    tab.locator("#number").fill("2")
    tab.keyboard.press("Enter")

    def middle(box):
        place = box.bounding_box()
        return place["x"] + place["width"] / 2, place["y"] + place["height"] / 2

    for box, is_chosen in zip(page(tab, 2).locator(".box").all(), (False, True), strict=True):
        if is_chosen:
            box.click()
        before = middle(box)
        for step in ("in", "in", "in", "out", "out", "out"):
            button(tab, f"Zoom {step}").click()
            assert middle(box) == pytest.approx(before, abs=20)


def test_the_keyboard_reaches_and_scrolls_an_image_and_a_wide_table(surya, script, tab):
    cells = "".join(f"<td>Column{number}</td>" for number in range(30))
    script.reset({10: div(f"<table><tr>{cells}</tr></table>", "Table")})
    start(tab, surya, 10)
    button(tab, "Copy page").focus()
    tab.keyboard.press("Tab")
    expect(tab.get_by_role("group", name="Image of page 1")).to_be_focused()
    tab.keyboard.press("Tab")
    expect(tab.get_by_role("group", name="Table")).to_be_focused()
    tab.keyboard.press("ArrowRight")
    expect(tab.locator(".content")).not_to_have_js_property("scrollLeft", 0)

    button(tab, "Zoom in").press("Enter")
    before = tab.locator(".frame").evaluate("(frame) => frame.scrollTop")
    tab.locator(".frame").press("ArrowDown")
    expect(tab.locator(".frame")).not_to_have_js_property("scrollTop", before)


def test_a_fax_has_the_shape_of_its_paper(surya, script, tab):
    fax = Image.new("L", (408, 196), 10)  # Two inches square.
    fax.paste(255, (40, 20, 360, 30))
    tab.goto(f"{surya.url}/")
    choose(tab, "fax.tif", samples.saved(fax, "TIFF", dpi=(204, 98)))
    expect(tab.locator(".preview img")).to_be_visible()
    wait_until(lambda: tab.locator(".preview img").evaluate("(image) => image.height > 0.9 * image.width"))
    image, box = (tab.locator(part).bounding_box() for part in (".preview img", ".box"))
    assert image["height"] == pytest.approx(image["width"], rel=0.02)
    assert (box["y"] - image["y"]) / image["height"] == pytest.approx(0.1, abs=0.01)
