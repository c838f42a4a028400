import pypdfium2

from deployments.inference.engines import Answer
from tests import samples
from tests.browser import choose, expect
from tests.playback import div, grey_pdf
from tests.service import wait_until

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
    for button in ("Markdown", "Searchable PDF"):
        with tab.expect_download() as download:
            tab.get_by_role("button", name=button).click()
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    assert saved["invoice.md"].startswith(b"# Invoice 2041\n")
    assert "Solar panel" in pypdfium2.PdfDocument(saved["invoice.searchable.pdf"])[0].get_textpage().get_text_range()


def test_a_page_that_says_html_stays_text(embedded, tab):
    tab.goto(f"{embedded.url}/")
    choose(tab, f"{ATTACK}.pdf", samples.pdf(ATTACK))
    expect(tab.locator(".block")).to_have_text(ATTACK)
    expect(tab.locator("#status")).to_have_text(f"{ATTACK}.pdf: 1 page(s)")
    assert tab.locator("[onerror]").count() == 0


def test_pages_arrive_one_by_one_with_their_doubts_and_leaving_erases_them(surya, script, tab):
    script.reset({10: Answer(div("<p>First</p>"), cut_off=True), 20: ValueError(ATTACK)}, held=[20])
    tab.goto(f"{surya.url}/")
    with tab.expect_response("**/v1/jobs?*") as submitted:
        choose(tab, "two.pdf", grey_pdf(10, 20))
    expect(tab.locator(".warning")).to_contain_text("cut off")
    expect(tab.locator("section")).to_have_count(1)
    expect(tab.locator("#downloads")).to_be_hidden()

    script.release()
    expect(tab.locator(".error")).to_contain_text(ATTACK)
    expect(tab.locator("#status")).to_contain_text("2 in doubt")
    job = f"/v1/jobs/{submitted.value.json()['id']}"
    tab.reload()
    wait_until(lambda: surya.http.get(job).status_code == 404, seconds=20)


def test_a_dropped_file_that_cannot_be_read_says_why(surya, tab):
    tab.goto(f"{surya.url}/")
    files = tab.evaluate_handle(
        "() => { const t = new DataTransfer(); t.items.add(new File(['a,b'], 'a.csv')); return t }"
    )
    tab.dispatch_event("#welcome", "drop", {"dataTransfer": files})
    expect(tab.get_by_role("alert")).to_contain_text("neither a PDF nor an image")
