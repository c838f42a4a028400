import base64
import json
import re

import pytest

from deployments.inference.models.surya import BLOCK, LAYOUT
from tests import samples
from tests.playback import div, grey_pdf

NOTE = samples.saved(samples.scan(samples.pdf("Harbour dues", size=(400, 200)), dpi=72))
HOLLOW = re.sub(rb"/Kids\[[^]]*", lambda kids: b"/Kids[".ljust(len(kids[0])), samples.pdf("Lost"))
LOCKED = samples.data_url(samples.locked_pdf("Secret", "sesame"))
WHITE = 255
ABOUT = {"image_bbox": [0, 0, 400, 200], "page": 1, "model": "datalab-to/surya-ocr-2", "warnings": [], "error": None}
ROUTES = ["suya_ocr", "suya_ocr_vllm", "suya_text_det", "suya_layout_det", "suya_table_rec"]


def post(service, route, **request):
    response = service.http.post(f"/v1/api/ai/{route}", **request)
    assert response.json()["code"] == response.status_code
    return response.json()


def data(service, route, file, **fields):
    reply = post(service, route, files={"file": file}, data=fields)
    assert (set(reply), reply["message"], reply["code"]) == ({"data", "message", "code"}, "success", 200)
    return reply["data"]


def box(x0, y0, x1, y1, confidence=0.9):
    return {"polygon": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], "bbox": [x0, y0, x1, y1], "confidence": confidence}


@pytest.mark.parametrize("route", ["suya_ocr/", "suya_ocr_vllm/", "suya_ocr"])
def test_ocr_has_the_model_s_blocks_and_its_words_on_their_lines(surya, script, route):
    script.reset(
        {WHITE: div("<h1>Harbovr dues</h1>", "Section-Header", "0 125 500 500") + div("", "Image", "500 500 1000 1000")}
    )
    page = data(surya, route, NOTE)
    [line] = page.pop("text_lines")

    heading = {
        "label": "SectionHeader",
        "raw_label": "Section-Header",
        "reading_order": 0,
        "html": "<h1>Harbovr dues</h1>",
    }
    picture = {"label": "Picture", "raw_label": "Image", "reading_order": 1, "html": ""}
    assert page == ABOUT | {
        "text": "Harbovr dues",
        "blocks": [
            box(0, 25, 200, 100) | heading | {"skipped": False, "error": False},
            box(200, 100, 400, 200) | picture | {"skipped": True, "error": False},
        ],
    }
    assert (set(line), line["text"]) == ({"polygon", "bbox", "confidence", "text"}, "Harbovr dues")
    assert line["bbox"] == pytest.approx([20, 48, 104, 62], abs=6)


def test_block_mode_asks_for_the_layout_first(surya, script):
    layout = json.dumps([{"label": "Text", "bbox": "0 125 500 500", "count": 20}])
    script.reset({(WHITE, LAYOUT): layout, (WHITE, BLOCK): "<p>Dues</p>"})
    assert data(surya, "suya_ocr/", NOTE, mode="block")["text"] == "Dues"


def test_finding_lines_does_not_ask_the_model(surya, script):
    page = data(surya, "suya_text_det/", NOTE)
    [line] = page.pop("bboxes")
    assert page == ABOUT | {"model": "PP-OCRv6-small"}
    assert (set(line), len(line["polygon"]), script.seen("asked")) == ({"polygon", "bbox", "confidence"}, 4, [])


def test_the_layout_comes_from_surya_s_layout_prompt(surya, script):
    script.reset({(WHITE, LAYOUT): json.dumps([{"label": "Page-Header", "bbox": "0 125 500 500", "count": 20}])})
    expected = [box(0, 25, 200, 100) | {"label": "PageHeader", "position": 0}]
    assert data(surya, "suya_layout_det/", NOTE) == ABOUT | {"bboxes": expected}


def test_table_geometry_comes_from_surya_s_table_prompt(surya, script):
    html = "<table><tbody><tr><td>9</td></tr></tbody></table>"
    grid = [{"label": "Row", "bbox": "0 0 1000 500"}, {"label": "Col", "bbox": "500 0 1000 1000"}]
    script.reset({WHITE: [div(html, "Table", "0 0 1000 1000"), json.dumps(grid)]})
    table = {
        "rows": [box(0, 0, 400, 100, None) | {"row_id": 0}],
        "cols": [box(200, 0, 400, 200, None) | {"col_id": 0}],
        "cells": [box(200, 0, 400, 100, None) | {"row_id": 0, "col_id": 0, "cell_id": 0}],
        "html": html,
        "bbox": [0, 0, 400, 200],
    }
    assert data(surya, "suya_table_rec/", NOTE) == ABOUT | {"tables": [table]}


def test_without_surya_layout_and_tables_come_from_the_blocks(embedded):
    invoice = samples.INVOICE.read_bytes()
    assert [b["label"] for b in data(embedded, "suya_layout_det", invoice)["bboxes"]] == [
        "SectionHeader",
        "Text",
        "Table",
    ]
    [table] = data(embedded, "suya_table_rec", invoice)["tables"]
    assert (len(table["rows"]), len(table["cols"]), len(table["cells"]), "415.50" in table["html"]) == (4, 3, 12, True)
    lines = [line["text"] for line in data(embedded, "suya_ocr", invoice)["text_lines"]]
    assert (lines[0], lines[-3:]) == ("Invoice 2041", ["Mounting rail", "8", "126.40"])


@pytest.mark.parametrize("field", ["file", "image", "image_base64"])
@pytest.mark.parametrize("encode", [samples.data_url, lambda data: base64.encodebytes(data).decode()])
def test_json_may_carry_the_file(surya, script, field, encode):
    script.reset({WHITE: "[]"})
    reply = post(surya, "suya_layout_det/", json={field: encode(NOTE), "unknown": 1})
    assert reply["data"]["image_bbox"] == [0, 0, 400, 200]


def test_several_pages_are_a_list_in_which_a_failed_one_keeps_its_place(surya, script):
    script.reset({20: ValueError("no luck")})
    pages = data(surya, "suya_table_rec/", grey_pdf(10, 20, 30))
    assert [(page["page"], page["error"]) for page in pages] == [(1, None), (2, "no luck"), (3, None)]


def test_a_file_of_which_no_page_is_read_is_an_error(surya, script):
    script.reset({20: ValueError("no luck")})
    reply = post(surya, "suya_layout_det/", files={"file": grey_pdf(20)})
    assert reply == {"data": None, "message": "Page 1 could not be read: no luck", "code": 500}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("request_", "code", "cause"),
    [
        ({"files": {"file": b"words"}}, 415, "neither a PDF nor an image"),
        ({"files": {"upload": NOTE}}, 422, "file, image, image_base64"),
        ({"files": {"file": NOTE}, "data": {"mode": "quick"}}, 422, "`block` or `full_page`"),
        ({"json": {"image": "scans/page 1.png"}}, 422, "neither base64 nor a data URL"),
        ({"files": {"file": HOLLOW}}, 422, "cannot be drawn"),
        ({"content": json.dumps({"file": LOCKED, "password": "\ud800"})}, 422, "does not open"),
        ({"json": [1]}, 422, "file, image, image_base64"),
        ({"content": b"{"}, 400, "neither a multipart form nor JSON"),
    ],
)
def test_a_refusal_comes_in_the_envelope(surya, route, request_, code, cause):
    reply = post(surya, route, **request_)
    assert (reply["data"], reply["code"], cause in reply["message"]) == (None, code, True)


@pytest.mark.parametrize("slash", ["", "/"])
def test_health_names_the_engine_and_its_model(embedded, slash):
    state = {"engine": "embedded", "model": "PP-OCRv6-small", "ready": True}
    reply = embedded.http.get(f"/v1/api/ai/suya_ocr_vllm/health{slash}").json()
    assert reply == {"data": state, "message": "success", "code": 200}
