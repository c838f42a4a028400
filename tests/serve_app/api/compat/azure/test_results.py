"""What an analysis holds, and where its polygons and spans point."""

import pymupdf
import pytest
from azure.core.exceptions import HttpResponseError

from deployments.inference.engines.engine import Answer
from tests import samples
from tests.answers import div
from tests.deployments.native import files
from tests.playback import grey_pdf
from tests.serve_app.api.compat.azure.calling import READ, analyze, at, box, holds

pytestmark = pytest.mark.slow

INVOICE = samples.INVOICE.read_bytes()
SENTENCE = samples.pdf("Rent is due on Friday")


def assert_words_lie_where_printed(page, pdf, per_point, within):
    """`within` is in points."""
    with pymupdf.open(stream=pdf) as document:
        printed = document[0].get_text("words")
    assert [word.content for word in page.words] == [word[4] for word in printed]
    for word, truth in zip(page.words, printed, strict=True):
        assert [edge / per_point for edge in box(word.polygon)] == pytest.approx(truth[:4], abs=within), word.content


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_born_digital_invoice_is_measured_in_inches_and_its_spans_index_the_content(embedded, format):
    result = analyze(embedded, INVOICE, output_content_format=format)
    [page], [table] = result.pages, result.tables
    assert (result.content_format, result.string_index_type, result.warnings) == (format, "textElements", [])
    assert (page.unit, page.angle) == ("inch", 0)
    assert (page.width, page.height) == pytest.approx((420 / 72, 595 / 72), abs=0.01)
    assert_words_lie_where_printed(page, INVOICE, 1 / 72, within=5)
    assert at(result, *page.spans) == result.content
    assert all(at(result, word.span) == word.content for word in page.words)
    assert all(at(result, *part.spans) == part.content for part in [*page.lines, *table.cells])

    title, text = result.paragraphs[:2]
    assert (title.role, at(result, *title.spans).lstrip("# "), text.role) == ("title", "Invoice 2041", None)
    assert holds(title.bounding_regions[0].polygon, page.lines[0].polygon)
    assert (table.row_count, table.column_count, table.cells[0].kind) == (4, 3, "columnHeader")
    [cell] = [cell for cell in table.cells if (cell.row_index, cell.column_index) == (2, 2)]
    inside = [word.content for word in page.words if holds(cell.bounding_regions[0].polygon, word.polygon)]
    assert inside == ["415.50"] == [result.paragraphs[int(cell.elements[0].rpartition("/")[2])].content]
    assert holds(table.bounding_regions[0].polygon, cell.bounding_regions[0].polygon)


def test_a_sideways_scan_is_measured_in_pixels_and_its_polygons_begin_where_its_text_does(embedded):
    image = samples.scan(SENTENCE).rotate(-90, expand=True)
    result = analyze(embedded, samples.saved(image), READ)
    [page], [paragraph] = result.pages, result.paragraphs
    assert (page.unit, page.width, page.height, result.tables) == ("pixel", *image.size, None)
    assert page.angle == pytest.approx(90, abs=2)
    for polygon in (page.words[0].polygon, page.lines[0].polygon, paragraph.bounding_regions[0].polygon):
        assert polygon[:2] == pytest.approx([image.width - 47 * 150 / 72, 20 * 150 / 72], abs=12)


def test_a_model_s_words_are_placed_where_they_are_printed(surya, script):
    script.reset({255: div("<p>Rent is due on Friday</p>", bbox="50 290 600 450")})
    [page] = analyze(surya, SENTENCE, READ).pages
    assert_words_lie_where_printed(page, SENTENCE, 1 / 72, within=5)
    assert ([line.content for line in page.lines], page.words[0].confidence) == (["Rent is due on Friday"], 0.9)


def test_chosen_pages_keep_their_numbers_and_running_headers_are_comments(embedded):
    with pymupdf.open(stream=samples.pdf("One", "Two", "Three", size=(612, 792))) as pdf:
        for number, page in enumerate(pdf, 1):
            page.insert_text((72, 300), f"This is the text of sheet {'ABC'[number - 1]}.")
            page.insert_text((300, 770), str(number))
        result = analyze(embedded, pdf.tobytes(), pages="1,3", output_content_format="markdown")
    assert [page.page_number for page in result.pages] == [1, 3]
    assert result.content.split("\n\n<!-- PageBreak -->\n\n") == [at(result, *page.spans) for page in result.pages]
    assert result.content.endswith('sheet C.\n\n<!-- PageNumber="3" -->')
    assert (result.paragraphs[-1].role, at(result, result.pages[1].words[-1].span)) == ("pageNumber", "3")


def test_failed_and_doubtful_pages_say_so_in_the_warnings_the_content_and_the_lines(surya, script):
    script.reset({20: ValueError("no <b>luck</b>"), 30: Answer(div("<p>Dear</p>"), cut_off=True)})
    result = analyze(surya, grey_pdf(10, 20, 30), READ)
    assert {("PageFailed", "2"), ("PageDoubtful", "3")} <= {(each.code, each.target) for each in result.warnings}
    _, failed, doubtful = result.pages
    assert at(result, *failed.spans) == failed.lines[0].content == "[Page 2 could not be read: no <b>luck</b>]"
    assert at(result, *doubtful.spans).startswith("[Warning on page 3: ")


def test_a_warning_about_polygons_stays_out_of_the_content(surya, script):
    script.reset({10: [div("<table><tr><td>a</td><td>b</td></tr></table>", "Table"), ValueError("no grid")]})
    result = analyze(surya, grey_pdf(10))
    assert any("rows and columns" in warning.message for warning in result.warnings)
    assert result.content == "a\tb"
    left, right = (box(cell.bounding_regions[0].polygon) for cell in result.tables[0].cells)
    assert left[0] < right[0]


def test_an_office_file_has_lines_and_spans_but_no_polygons_and_no_pdf(embedded):
    data = files.saved(files.workbook(["Item", "Price"], ["R&D", 12]))
    result = analyze(embedded, data, output_content_format="markdown")
    [page] = result.pages
    assert [line.content for line in page.lines] == ["Sales", "Item", "Price", "R&D", "12"]
    assert [at(result, *cell.spans) for cell in result.tables[0].cells] == ["Item", "Price", "R&amp;D", "12"]
    assert (page.unit, page.words[0].polygon, result.tables[0].bounding_regions) == (None, None, None)
    with pytest.raises(HttpResponseError, match="not drawn"):
        analyze(embedded, data, output=["pdf"])
