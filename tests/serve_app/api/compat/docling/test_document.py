"""`json_content`, as docling-core loads it."""

import docx
import pymupdf
import pytest
from docling_core.types.doc import ContentLayer

from tests import samples
from tests.answers import div
from tests.deployments.native.files import saved
from tests.playback import grey_pdf
from tests.serve_app.api.compat.docling.calls import convert, loaded

INVOICE = samples.INVOICE.read_bytes()
ROWS = [
    ["Item", "Quantity", "Price"],
    ["Solar panel", "4", "980.00"],
    ["Inverter", "1", "415.50"],
    ["Mounting rail", "8", "126.40"],
]
PROSE = "<p>The council voted to deepen the channel, a work that took nine years and emptied the treasury.</p>"


def played(surya, script, *blocks, **options):
    """A page of these pairs of a label and its HTML, one below another."""
    tops = range(0, 1000, 1000 // len(blocks))
    boxes = [f"0 {top} 1000 {top + tops.step - 10}" for top in tops]
    script.reset({10: "".join(div(html, label, box) for (label, html), box in zip(blocks, boxes, strict=False))})
    return convert(surya, grey_pdf(10), to_formats=["json", "md"], **options)


def holds(box, words, scale):
    """Whether the box lies around the middle of those words on the invoice."""
    with pymupdf.open(stream=INVOICE) as pdf:
        [found] = pdf[0].search_for(words)
    box = box.to_top_left_origin(595 * scale)
    return (found.tl + found.br) / 2 * scale in pymupdf.Rect(box.l, box.t, box.r, box.b)


@pytest.mark.parametrize("dpi", [None, 144], ids=["born-digital, in points", "a scan, in pixels"])
def test_a_page_has_its_size_its_boxes_and_its_table(embedded, dpi):
    data, scale = (samples.saved(samples.scan(INVOICE, dpi)), dpi / 72) if dpi else (INVOICE, 1)
    document = loaded(convert(embedded, data, "/uploads/invoice.pdf", to_formats="json"))
    assert (document.name, document.origin.filename, list(document.pages)) == ("invoice", "invoice.pdf", [1])
    assert document.pages[1].size.as_tuple() == pytest.approx((420 * scale, 595 * scale), abs=1)

    (title, paragraph), [table] = document.texts, document.tables
    assert (title.text, paragraph.label) == ("Invoice 2041", "text")
    for item, words in [(title, "Invoice"), (paragraph, "warehouse"), (table, "Inverter")]:
        assert [other for other in (title, paragraph, table) if holds(other.prov[0].bbox, words, scale)] == [item]

    assert [[cell.text for cell in row] for row in table.data.grid] == ROWS
    assert [cell.text for cell in table.data.table_cells if cell.column_header] == ROWS[0]
    assert [cell.text for cell in table.data.table_cells if holds(cell.bbox, "415.50", scale)] == ["415.50"]


def test_heading_levels_hold_across_pages_and_docling_writes_them_as_we_do(embedded):
    first = f"<h1>The harbour</h1><h2>1 History</h2>{PROSE}<h3>1.1 The channel</h3>{PROSE}"
    with pymupdf.open() as pdf:
        for html in (first, f"<h2>2 Traffic</h2>{PROSE}"):
            pdf.new_page().insert_htmlbox((60, 100, 540, 700), html)
        response = convert(embedded, pdf.tobytes(), to_formats=["json", "md"])
    document = loaded(response)
    headings = [item for item in document.texts if item.label != "text"]
    assert [(item.text, getattr(item, "level", item.label), item.prov[0].page_no) for item in headings] == [
        ("The harbour", "title", 1),
        ("1 History", 1, 1),
        ("1.1 The channel", 2, 1),
        ("2 Traffic", 1, 2),
    ]
    assert document.export_to_markdown() == response.json()["document"]["md_content"]


def test_a_word_file_s_top_headings_are_all_sections(surya):
    word = docx.Document()
    for text, level in [("North", 1), ("Quay", 2), ("South", 1)]:
        word.add_heading(text, level)
    document = loaded(convert(surya, saved(word), "a.docx", to_formats="json", from_formats="docx"))
    assert [(item.text, item.level) for item in document.texts] == [("North", 1), ("Quay", 2), ("South", 1)]


def test_merged_cells_cover_their_rows_and_columns(surya, script):
    table = (
        '<table><tr><th rowspan="2">Port</th><th colspan="2">Ships</th></tr><tr><th>In</th><th>Out</th></tr>'
        '<tr><th>Leith</th><td rowspan="9">4</td><td>5</td></tr><tr><td>Hull</td></tr></table>'
    )
    response = played(surya, script, ("Table", table))
    data = loaded(response).tables[0].data
    texts = [["Port", "Ships", "Ships"], ["Port", "In", "Out"], ["Leith", "4", "5"], ["Hull", "4", ""]]
    sent = response.json()["document"]["json_content"]["tables"][0]["data"]["grid"]
    assert (
        [[cell.text for cell in row] for row in data.grid] == [[cell["text"] for cell in row] for row in sent] == texts
    )
    assert [cell.text for cell in data.table_cells if cell.column_header] == ["Port", "Ships", "In", "Out"]
    assert [cell.text for cell in data.table_cells if cell.row_header] == ["Leith"]


def test_a_huge_span_does_not_swell_the_answer(surya, script):
    rows = '<tr><td colspan="999">wide</td></tr>' + "".join(f"<tr><td>{row}</td></tr>" for row in range(20))
    response = played(surya, script, ("Table", f"<table>{rows}</table>"))
    assert (loaded(response).tables[0].data.num_cols, len(response.content) < 20_000) == (999, True)


def test_every_kind_of_block_has_its_item(surya, script):
    response = played(
        surya,
        script,
        ("List-Group", '<ol start="3"><li>Moor<ul><li>Bow</li></ul>then rest</li><li>Unload</li></ol>'),
        ("Equation-Block", '<math display="block">a^2</math>'),
        ("Code-Block", "<pre>if tide:\n    sail()</pre>"),
        ("Image", "<img/>"),
        ("Caption", "<p>The quay</p>"),
        ("Footnote", "<p>At low water.</p>"),
        ("Page-Footer", "Page 7"),
    )
    document = loaded(response)
    items = document.iterate_items(included_content_layers=set(ContentLayer))
    assert [(depth, item.label, getattr(item, "text", None)) for item, depth in items] == [
        (2, "list_item", "Moor"),
        (4, "list_item", "Bow"),
        (3, "text", "then rest"),
        (2, "list_item", "Unload"),
        (1, "formula", "a^2"),
        (1, "code", "if tide:\n    sail()"),
        (1, "picture", None),
        (1, "caption", "The quay"),
        (1, "footnote", "At low water."),
        (1, "page_footer", "Page 7"),
    ]
    assert [item.marker for item in document.texts if item.label == "list_item"] == ["3.", "-", "4."]
    assert (document.pictures[0].caption_text(document), document.texts[-1].content_layer) == ("The quay", "furniture")
    assert "<!-- image -->\n\nThe quay" in response.json()["document"]["md_content"]


def test_an_embedded_picture_is_in_the_tree_and_the_markdown(surya, script):
    response = played(surya, script, ("Image", "<img/>"), image_export_mode="embedded")
    image = loaded(response).pictures[0].image
    assert image.pil_image.size == image.size.as_tuple()
    assert response.json()["document"]["md_content"] == f"![Picture]({image.uri})"
