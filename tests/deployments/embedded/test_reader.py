"""The embedded engine, really reading pages that these tests draw."""

import html

import pymupdf
import pytest
from PIL import Image

from tests import samples
from tests.conftest import ROOT
from tests.rendering import rendered

INVOICE = samples.INVOICE.read_bytes()
PARAGRAPHS = [
    "The harbour opened in spring, when the first ships came up the river with timber and salt, and the town "
    "grew quickly around the new warehouses on the northern bank.",
    "By autumn the merchants had built a market hall, and farmers from the hills drove their carts down every "
    "week to trade wool and cheese for tools.",
    "Winter closed the river for three months, so the sailors mended their nets indoors and waited for the ice "
    "to break on the lower reaches of the estuary.",
    "When the thaw came the council voted to deepen the channel, a work that took nine years and nearly "
    "emptied the treasury before it was finished.",
]


@pytest.fixture(scope="module", params=["never", "auto"], ids=["OCR", "text layer"])
def read(embedded, request):
    def first_page(data, **query):
        [page] = embedded.pages(data, text_layer=request.param, **query)
        assert page["source"] == {"never": "ocr", "auto": "text_layer"}[request.param]
        assert page["model"] == {"never": "PP-OCRv6-small", "auto": "PyMuPDF"}[request.param]
        return page

    return first_page


@pytest.fixture(scope="module")
def invoice(read):
    return read(INVOICE, table_geometry=True)


def test_the_readme_shows_what_the_sample_really_gives(invoice):
    assert [block["label"] for block in invoice["blocks"]] == ["SectionHeader", "Text", "Table"]
    assert f"```markdown\n{invoice['markdown']}\n```" in (ROOT / "README.md").read_text()
    assert invoice["warnings"] == []


def holds(box, words, page):
    """Whether `box` holds the middle of the place where the sample says `words`."""
    with pymupdf.open(stream=INVOICE) as document:
        [place] = document[0].search_for(words)
        x, y = (place.tl + place.br) / 2 * page["width"] / document[0].rect.width
    return box[0] < x < box[2] and box[1] < y < box[3]


def test_boxes_and_table_cells_lie_over_their_words(invoice):
    heading, _, table = invoice["blocks"]
    assert holds(heading["bbox"], "Invoice", invoice)
    assert (len(table["table"]["rows"]), len(table["table"]["columns"])) == (4, 3)
    [cell] = [cell for cell in table["table"]["cells"] if holds(cell["bbox"], "415.50", invoice)]
    assert (cell["row"], cell["column"]) == (2, 2)


@pytest.mark.parametrize("degrees", [3, 90, 180, 270])
def test_a_turned_scan_reads_as_an_upright_one(embedded, degrees):
    turned = samples.scan(INVOICE).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    [page] = embedded.pages(samples.saved(turned))

    assert page["markdown"] == embedded.pages(INVOICE)[0]["markdown"]
    heading = turned.crop(page["blocks"][0]["bbox"]).convert("L")
    assert sum(heading.histogram()[:128]) > 0.1 * heading.width * heading.height


def test_columns_are_read_one_after_the_other(read):
    left, right = ("".join(f"<p>{text}</p>" for text in half) for half in (PARAGRAPHS[:2], PARAGRAPHS[2:]))
    data = samples.laid_out(
        ((72, 90, 540, 150), "<h1>A short history of the river harbour</h1>"),
        ((72, 160, 296, 500), f"<h3>The first year</h3>{left}"),
        ((316, 160, 540, 500), f"<h3>The long winter</h3>{right}"),
        ((290, 740, 360, 780), "Page 12"),
    )
    page = read(data)
    assert page["markdown"].split("\n\n") == [
        "# A short history of the river harbour",
        "## The first year",
        *PARAGRAPHS[:2],
        "## The long winter",
        *PARAGRAPHS[2:],
    ]
    assert (page["blocks"][-1]["label"], page["blocks"][-1]["text"]) == ("PageFooter", "Page 12")


def test_a_list_is_a_list(read):
    steps = ["Switch off the power at the mains.", "Remove the four screws of the cover.", "Replace the old fuse."]
    items = "".join(f"<li>{step}</li>" for step in steps)
    page = read(samples.laid_out(((72, 150, 540, 500), f"<p>{PARAGRAPHS[0]}</p><ol>{items}</ol>")))
    assert [item.get_text() for item in rendered(page["markdown"]).select("ol > li")] == steps


def test_markup_on_the_paper_stays_text(read):
    says = "Never put <script> or <b>tags</b> in a name, nor *5* stars."
    page = read(samples.laid_out(((72, 200, 540, 500), html.escape(says))))
    assert page["blocks"][0]["text"] == says
    assert rendered(page["markdown"]).get_text().strip() == says


def test_an_empty_page_is_blank(embedded):
    [page] = embedded.pages(samples.pdf(""))
    assert (page["source"], page["blocks"], page["error"], page["warnings"]) == ("blank", [], None, [])


@pytest.mark.parametrize(("text", "ink"), [("Paid in full", 0), ("Paid in full", 235), ("7", 0)])
def test_one_short_or_faint_line_on_an_empty_page_is_read(embedded, text, ink):
    scan = samples.scan(samples.pdf(text, size=(612, 792))).point(lambda grey: ink + grey * (255 - ink) // 255)
    assert embedded.pages(samples.saved(scan))[0]["markdown"].endswith(text)


def test_a_scan_on_a_postage_stamp_is_read(embedded):
    stamp = samples.saved(samples.scan(INVOICE), "PDF", resolution=1500, quality=95)
    assert embedded.pages(stamp)[0]["markdown"] == embedded.pages(INVOICE)[0]["markdown"]
