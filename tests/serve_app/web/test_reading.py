import io
import re

import docx
import pypdfium2
import pytest

from deployments.inference.engines.engine import Answer
from tests import samples
from tests.browser import PHONE, choose, expect
from tests.deployments.native.test_mail import eml
from tests.playback import div, grey_pdf
from tests.serve_app.web.steps import IMAGES, amend, button, page, start

ATTACK = "<img src=x onerror=alert(1)>"


def test_a_file_is_read_shown_with_its_boxes_and_downloaded(embedded, tab):
    tab.goto(f"{embedded.url}/")
    choose(tab, "invoice.png", samples.saved(samples.scan(samples.INVOICE.read_bytes())))

    expect(tab.locator(".block h1")).to_have_text("Invoice 2041")
    expect(tab.get_by_role("cell", name="415.50")).to_be_visible()
    expect(tab.locator(".preview img")).to_have_js_property("naturalWidth", 875)
    preview, heading = (tab.locator(part).bounding_box() for part in (".preview", ".box[data-label=SectionHeader]"))
    assert 0.11 < (heading["x"] - preview["x"]) / preview["width"] < 0.13
    saved = {}
    for title in ("Markdown", "Searchable PDF"):
        tab.get_by_text("Download").click()
        with tab.expect_download() as download:
            button(tab, title).click()
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    assert saved["invoice.md"].startswith(b"# Invoice 2041\n")
    assert "Solar panel" in pypdfium2.PdfDocument(saved["invoice.searchable.pdf"])[0].get_textpage().get_text_range()


def test_a_page_that_says_html_stays_text(embedded, tab):
    tab.goto(f"{embedded.url}/")
    choose(tab, f"{ATTACK}.pdf", samples.pdf(ATTACK))
    expect(tab.locator(".block")).to_have_text(ATTACK)
    expect(tab.locator("#name")).to_have_text(f"{ATTACK}.pdf")
    expect(tab.locator("#recent a")).to_have_text(f"{ATTACK}.pdf")
    assert tab.locator("[onerror]").count() == 0


def test_arabic_that_begins_with_a_latin_word_runs_from_the_right(surya, script, tab):
    script.reset({10: div("<p>Linux نظام تشغيل حر يعمل على الخوادم</p>")})
    start(tab, surya, 10)
    expect(tab.locator(".content p")).to_have_css("direction", "rtl")
    expect(tab.locator(".content p")).not_to_have_css("unicode-bidi", "plaintext")


def test_pages_arrive_as_they_are_read_with_their_doubts(surya, script, tab):
    script.reset({10: ValueError(ATTACK), 20: Answer(div("<p>Second</p>"), cut_off=True)}, held=[10])
    start(tab, surya, 10, 20)
    expect(page(tab, 2).locator(".warning").first).to_contain_text("cut off")
    expect(page(tab, 1)).to_contain_text("Waiting")
    expect(tab.locator("#downloads")).to_be_hidden()

    script.release()
    expect(tab.locator(".error")).to_contain_text(ATTACK)
    expect(tab.locator("#doubts")).to_contain_text("2 in doubt")


def test_a_reader_goes_to_a_page_steps_through_doubts_and_keeps_their_place(surya, script, tab):
    script.reset({20: Answer(div("<p>Half</p>"), cut_off=True)})
    start(tab, surya, 10, 20, 10, 10, 20, 10)
    expect(tab.locator(".block")).to_have_count(6)

    def expect_page(number):
        expect(page(tab, number).locator(".heading")).to_be_in_viewport()
        expect(tab.locator("#number")).to_have_value(str(number))

    for step, number in [("Next", 2), ("Next", 5), ("Next", 2), ("Previous", 5)]:
        button(tab, f"{step} doubt").click()
        expect_page(number)
    tab.locator("#number").fill("4")
    tab.keyboard.press("Enter")
    expect_page(4)
    tab.reload()
    expect(tab.locator(".block")).to_have_count(6)
    expect_page(4)
    tab.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect_page(6)


def test_zoom_grows_the_image_with_its_boxes_which_cover_no_words(surya, script, tab):
    start(tab, surya, 10)
    box = tab.locator(".box")
    before = box.bounding_box()["width"]
    button(tab, "Zoom in").click()
    assert box.bounding_box()["width"] == pytest.approx(1.5 * before, abs=1)
    button(tab, "Zoom out").click()
    assert box.bounding_box()["width"] == pytest.approx(before, abs=1)

    box.hover()
    drawn = "(part) => [part.textContent, ...['::before', '::after'].map((p) => getComputedStyle(part, p).content)]"
    assert box.evaluate(drawn) == ["", "none", "none"]
    assert tab.locator(".block.chosen .margin").evaluate(drawn)[1] == '"Text"'


def test_a_page_or_a_block_is_copied_even_without_the_clipboard_api(surya, script, tab):
    script.reset({10: div("<p>One</p>") + div("<p>Two</p>", bbox="100 300 900 400")})
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    start(tab, surya, 10)
    button(tab, "Copy page").click()
    expect(button(tab, "Copied")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == "One\n\nTwo"

    tab.evaluate("navigator.clipboard.writeText = undefined")
    button(tab.locator(".block").last, "Copy").click()
    expect(button(tab.locator(".block").last, "Copied")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == "Two"


def test_a_table_with_merged_cells_is_copied_with_each_cell_in_its_column(surya, script, tab):
    head = '<tr><th rowspan="2">Item</th><th colspan="2">Price</th><th>Stock</th></tr>'
    rows = "<tr><th>Net</th><th>Gross</th><th>Left</th></tr><tr><td>Tea</td><td>5</td><td>6</td><td>70</td></tr>"
    script.reset({10: div(f"<table>{head}{rows}</table>", "Table")})
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    start(tab, surya, 10)
    button(tab, "Copy").click()
    expect(button(tab, "Copied")).to_be_visible()
    copied = tab.evaluate("navigator.clipboard.readText()")
    assert copied == "Item\tPrice\t\tStock\n\tNet\tGross\tLeft\nTea\t5\t6\t70"


def test_a_long_name_leaves_a_phone_s_screen_to_the_pages(surya, script, tab):
    script.reset({10: Answer(div("<p>Half</p>"), cut_off=True)})
    tab.set_viewport_size(PHONE)
    start(tab, surya, 10, 10, name=f"{'n' * 200}.pdf")
    expect(tab.locator("#downloads")).to_be_visible()
    button(tab, "Next doubt").click()
    expect(tab.locator("header")).not_to_be_in_viewport()
    bar = tab.locator("#bar").bounding_box()
    assert (bar["y"], bar["height"] < 0.2 * PHONE["height"]) == (0, True)
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_file_without_page_images_is_shown_as_text_alone(surya, script, tab):
    html = '<h6>Small</h6><p><a href="#top">link</a> <del>old</del></p>'
    asked = []
    tab.route(IMAGES, lambda route: asked.append(route))

    def blocks(page):
        contents = html, "<ul><li>שלום עולם</li></ul>"
        return {"source": "native", "blocks": [page["blocks"][0] | {"html": each} for each in contents]}

    amend(tab, surya, re.compile(r"/pages/\d+$"), blocks)
    tab.clock.install()
    start(tab, surya, 10)
    expect(tab.locator(".frame")).to_have_css("display", "none")
    expect(tab.get_by_role("heading", level=6)).to_have_css("font-size", "15px")
    expect(tab.get_by_role("link", name="link")).to_have_attribute("target", "_blank")
    expect(tab.locator(".content li")).to_have_css("direction", "rtl")
    tab.clock.fast_forward(60_000)
    expect(tab.locator("#downloads")).to_be_visible()
    expect(tab.locator("#notices p:visible, .no-image, #zoom:visible")).to_have_count(0)
    assert asked == []


def test_an_office_file_is_offered_in_every_format_but_a_searchable_pdf(surya, tab):
    document = docx.Document()
    document.add_paragraph("Minutes")
    document.save(file := io.BytesIO())
    tab.goto(f"{surya.url}/")
    choose(tab, "minutes.docx", file.getvalue())
    expect(tab.locator(".block")).to_have_text("Minutes")
    tab.get_by_text("Download").click()
    expect(button(tab, "Markdown")).to_be_visible()
    expect(button(tab, "Searchable PDF")).to_be_hidden()


def test_a_mail_s_own_page_is_text_alone_and_its_attachment_has_its_name_and_image(surya, script, tab):
    tab.goto(f"{surya.url}/")
    choose(tab, "mail.eml", eml(**{"<b>bill_pdf": grey_pdf(10)}))
    expect(page(tab, 1)).to_contain_text("Invoices")
    expect(page(tab, 2).locator(".heading")).to_contain_text("Page 2 · <b>bill.pdf")
    expect(page(tab, 2).locator("img")).to_be_visible()
    expect(page(tab, 1).locator(".frame")).to_be_hidden()
    tab.get_by_text("Download").click()
    expect(button(tab, "Searchable PDF")).to_be_hidden()


def test_the_chooser_takes_a_text_file_whose_name_tells_its_kind(surya, tab):
    tab.goto(f"{surya.url}/")
    accepted = tab.locator("#file").get_attribute("accept").split(",")
    assert {".csv", ".md", ".doc", ".odt", ".epub", ".msg"} <= set(accepted)
    choose(tab, "prices.csv", b"Item,Price\nTea,5\n")
    expect(tab.get_by_role("cell", name="Tea")).to_be_visible()
