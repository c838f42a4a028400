"""Which of a value's places is cited, its box, and when it is in doubt."""

import io

import docx
import pymupdf
import pytest

from deployments.inference.engines.engine import Answer
from tests.answers import div
from tests.playback import grey_pdf
from tests.samples import laid_out, pdf, saved, scan
from tests.serve_app.extract.calls import ANYTHING, cited, extract


def table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def assert_is_at(citation, data, page, text, index=0):
    """Its box is that of the PDF's own `index`th copy of the text, within a few points."""
    with pymupdf.open(stream=data) as document:
        sheet = document[citation["page"] - 1]
        scale, printed = sheet.rect.width / page["width"], sheet.search_for(text)[index]
    assert [edge * scale for edge in citation["bbox"]] == pytest.approx(list(printed), abs=7)


@pytest.mark.slow
@pytest.mark.parametrize("as_job", [False, True])
@pytest.mark.parametrize("is_scanned", [False, True])
def test_the_box_is_the_values_own(really_reading, model, as_job, is_scanned):
    data = pdf("Pay 1.256,70 by 6 May 2013 please")
    file = saved(scan(data)) if is_scanned else data
    model.play({"total": 1256.7, "due": "2013-05-06"})
    if as_job:
        [page] = really_reading.result(job := really_reading.submit(file)).json()["pages"]
        citations = cited(really_reading.http.post(f"{job}/extract", json={"schema": ANYTHING}))
    else:
        [page], citations = really_reading.pages(file), cited(extract(really_reading, file))
    assert_is_at(citations["/total"], data, page, "1.256,70")
    assert_is_at(citations["/due"], data, page, "6 May 2013")


@pytest.mark.slow
def test_a_line_items_values_are_cited_in_its_row_and_their_columns(really_reading, model):
    rows = [("Tea", 1, "5.00", "5.00"), ("Milk", 1, "5.00", "5.00"), ("Tea", 1, "5.00", "5.00")]
    data = laid_out(((50, 50, 550, 400), table(("Item", "Quantity", "Price", "Amount"), *rows)))
    model.play({"items": [{"amount": 5, "price": 5, "quantity": 1, "name": name} for name in ("Milk", "Tea", "Tea")]})
    [page], citations = really_reading.pages(data), cited(extract(really_reading, data))
    rows_cited = [round(citations[f"/items/{item}/name"]["bbox"][1]) for item in range(3)]
    assert len(set(rows_cited)) == 3
    for item, top in enumerate(rows_cited):
        row = sorted(rows_cited).index(top)
        assert_is_at(citations[f"/items/{item}/quantity"], data, page, "1", row)
        assert_is_at(citations[f"/items/{item}/price"], data, page, "5.00", 2 * row)
        assert_is_at(citations[f"/items/{item}/amount"], data, page, "5.00", 2 * row + 1)


def blocks(*texts):
    return "".join(div(f"<p>{text}</p>", bbox=f"0 {at * 100} 1000 {at * 100 + 90}") for at, text in enumerate(texts))


def test_a_value_is_cited_by_its_name_or_its_description(service, model, script):
    script.reset({60: blocks("Tea 9.00", "Subtotal 9.00", "Total tax 9.00", "Total 9.00", "Bezahlt:", "9.00")})
    model.play({"total": 9, "subTotal": 9, "paid": 9})
    schema = {"properties": {"paid": {"$ref": "#/$defs/paid"}}, "$defs": {"paid": {"description": "Bezahlt"}}}
    citations = cited(extract(service, grey_pdf(60), schema))
    assert [citation["block_id"] for citation in citations.values()] == ["p1-b4", "p1-b2", "p1-b6"]


def test_each_value_but_null_has_a_citation_under_its_json_pointer(service, model, script):
    script.reset({60: blocks("Ann, Leeds", "red"), 70: blocks("Bob, Leeds", "red")})
    model.play({"a/b~": {"name": "Bob", "town": "Leeds", "fax": None}, "tags": [["red", "red"]], "none": []})
    citations = cited(extract(service, grey_pdf(60, 70)))
    assert {path: citation["block_id"] for path, citation in citations.items()} == {
        "/a~1b~0/name": "p2-b1",
        "/a~1b~0/town": "p2-b1",
        "/tags/0/0": "p1-b2",
        "/tags/0/1": "p2-b2",
    }


def test_an_address_may_run_over_several_blocks(service, model, script):
    script.reset({60: blocks("1 Mill Lane", "Leeds")})
    model.play({"address": "1 Mill Lane, Leeds", "street": "1 Mill Lane"})
    address, street = cited(extract(service, grey_pdf(60))).values()
    assert (address["block_id"], address["text"]) == ("p1-b1", "1 Mill Lane\nLeeds")
    assert address["bbox"][3] > street["bbox"][3]


def test_only_the_value_under_a_notice_is_doubted(playing_back_in_process, model, script):
    data = laid_out(
        ((50, 50, 550, 80), "The net amount of this invoice is 120.00 and the total to pay is 142.80 today")
    )
    misread = "<p>The net amount of this invoice is 120.00 and the total to pay is 142.30 today</p>"
    script.reset({255: div(misread, bbox="70 55 910 100")})
    model.play({"net": 120, "total": 142.3})
    with playing_back_in_process("doubting", extractor=model.setting) as service:
        response = extract(service, saved(scan(data)), second_reading=True)
    assert [citation["status"] for citation in cited(response).values()] == ["found", "doubted"]
    assert "142.30" in response.json()["warnings"][0]


def test_a_doubt_about_a_whole_page_covers_its_values_but_a_lack_does_not(service, model, script):
    looping = [Answer("<div" * 3000, cut_off=True), blocks("Total 7.50")]
    script.reset({60: looping, 70: blocks("Tax 1.25")})
    model.play({"total": 7.5, "tax": 1.25})
    assert [c["status"] for c in cited(extract(service, grey_pdf(60, 70))).values()] == ["doubted", "found"]


def test_a_page_that_is_not_drawn_gives_its_blocks_box(service, model):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph("Total 9.00")
    document.save(file)
    model.play({"total": 9})
    [page] = service.pages(file.getvalue())
    assert cited(extract(service, file.getvalue()))["/total"]["bbox"] == page["blocks"][0]["bbox"]
