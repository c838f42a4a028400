"""Values by a schema, and where each is printed."""

import csv
import io
import json

import pytest

from tests import extractor
from tests.browser import DESKTOP, PHONE, choose, expect
from tests.playback import div, grey_pdf
from tests.serve_app.web.steps import LONG_PAGE, button, expect_uncovered, page, start


@pytest.fixture(scope="module")
def model():
    with extractor.running() as model:
        yield model


@pytest.fixture(scope="module")
def extracting(playing_back_in_process, model):
    with playing_back_in_process("web-values", extractor=model.setting) as service:
        yield service


def ask(tab, fields):
    tab.get_by_label("Names of fields").fill(fields)
    button(tab, "Find values").click()


def downloaded(tab, kind):
    with tab.expect_download() as download:
        button(tab, f"Download {kind}").click()
    return download.value.suggested_filename, download.value.path().read_text(encoding="utf-8-sig")


def test_a_service_with_no_extractor_offers_no_values(surya, script, tab):
    start(tab, surya, 10)
    expect(tab.locator("#downloads")).to_be_visible()
    expect(button(tab, "Values")).to_be_hidden()


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_named_fields_get_values_and_a_click_shows_where_one_is_printed(extracting, model, script, tab, screen):
    script.reset({10: div("<p>Invoice A-2041</p>"), 20: LONG_PAGE})
    model.play({"number": "A-2041", "last line": "Line 9", "buyer": "Nobody", "date": None})
    tab.set_viewport_size(screen)
    start(tab, extracting, 10, 20)
    button(tab, "Values").click()
    ask(tab, "number, last line\nbuyer,date,")
    values = tab.locator(".value")
    expect(values.locator("strong")).to_have_text(["A-2041", "Line 9", "Nobody", "none given"])
    expect(values.locator("small")).to_have_text(["page 1", "page 2", "not printed", ""])
    expect(tab.locator("#value-count")).to_have_text("4 values, 1 to check")

    for number, text in [(2, "Line 9"), (1, "A-2041")]:
        values.filter(has_text=text).click()
        expect(tab.locator("mark")).to_have_text(text)
        expect_uncovered(page(tab, number).locator("mark"))
        expect_uncovered(page(tab, number).locator(".preview .cited"))
    assert tab.evaluate("document.documentElement.scrollWidth") == screen["width"]


def test_a_pasted_schema_goes_as_it_is_and_its_values_are_downloaded_as_text(extracting, model, script, tab):
    script.reset({10: div("<p>=1+1 costs -5.5</p>")})
    data = {"items": [{"a/b": "=1+1", "price": -5.5}], "id": 12345678901234567891, "@note": '<img src=x> "ä", b'}
    model.play(data)
    schema = {"type": "object", "properties": {"items": {"type": "array"}}}
    start(tab, extracting, 10)
    button(tab, "Values").click()
    tab.get_by_label("Instructions").fill("Amounts are in euros.")
    ask(tab, json.dumps(schema))
    expect(tab.locator(".value strong")).to_have_text(["=1+1", "-5.5", str(data["id"]), data["@note"]])
    assert model.requests[0]["response_format"]["json_schema"]["schema"] == schema
    assert "Amounts are in euros." in json.dumps(model.requests[0]["messages"])

    name, table = downloaded(tab, "CSV")
    assert name == "book.values.csv"
    assert [row[:4] for row in csv.reader(io.StringIO(table))] == [
        ["field", "value", "status", "page"],
        ["items 1 › a/b", "'=1+1", "found", "1"],
        ["items 1 › price", "-5.5", "found", "1"],
        ["id", str(data["id"]), "not_found", ""],
        ["'@note", data["@note"], "not_found", ""],
    ]
    assert json.loads(downloaded(tab, "JSON")[1])["data"] == data


def test_a_bad_schema_or_a_failing_model_is_told_and_the_question_stays(extracting, model, script, tab):
    model.play(extractor.Response(400, {"error": {"message": "No such model."}}))
    start(tab, extracting, 10)
    button(tab, "Values").click()
    for typed, told in [('{"type": ', "is not JSON"), ('{"type": "thing"}', "thing"), ("total", "400")]:
        ask(tab, typed)
        expect(tab.locator("#asking")).to_contain_text(told)
        expect(tab.locator("#fields")).to_have_value(typed)


def test_the_next_document_is_asked_the_same_and_shows_none_of_the_last_one_s_values(extracting, model, script, tab):
    model.play({"colour": "grey 10"})
    start(tab, extracting, 10)
    button(tab, "Values").click()
    ask(tab, "colour")
    expect(tab.locator(".value strong")).to_have_text("grey 10")
    choose(tab, "next.pdf", grey_pdf(20))
    expect(tab.locator("#name")).to_have_text("next.pdf")
    expect(tab.locator("#fields")).to_be_visible()
    expect(tab.locator("#answer")).to_be_hidden()
    tab.reload()
    expect(tab.locator("#fields")).to_have_value("colour")
