import json
import re

import pytest

from tests.answers import div
from tests.extractor import Response, completion
from tests.playback import grey_pdf
from tests.samples import locked_pdf
from tests.serve_app.extract.calls import ANYTHING, cited, extract, fields, refusal

TOTAL = fields(total="number") | {"required": ["total"]}
DOUBLING = {str(at): {"allOf": [{"$ref": f"#/$defs/{at + 1}"}] * 2} for at in range(18)}
PAST_CONTEXT = Response(400, {"error": {"message": "This model's maximum context length is 2048 tokens."}})


def test_the_model_gets_the_text_the_schema_as_given_and_the_key(service, model, script, monkeypatch):
    monkeypatch.setenv("SUNRAY_EXTRACTOR_API_KEY", "secret")
    model.play({"total": 60})
    response = extract(service, grey_pdf(50, 60), TOTAL, "Amounts are in euros.", pages="2")
    assert (response.json()["data"], cited(response)["/total"]["page"]) == ({"total": 60}, 2)
    [request] = model.requests
    system, user = request["messages"]
    assert request["response_format"]["json_schema"]["schema"] == TOTAL
    assert "Amounts are in euros." in system["content"]
    assert (user["content"], request["model"], "tools" in request) == ("grey 60", "played-back", False)
    assert model.headers["Authorization"] == "Bearer secret"


def test_without_an_extractor_the_refusal_says_how_to_set_one(surya, script):
    response = extract(surya, grey_pdf(60))
    assert refusal(response) == (422, "no_extractor")
    assert "extractor: {url:" in response.text
    assert not script.seen("asked")


@pytest.mark.parametrize(
    "schema",
    [
        "",
        "{'type': 'object'}",
        '{"type": "number", "maximum": NaN}',
        '{"type": "object", "title": "\\ud800"}',
        pytest.param('{"items":' * 5000 + "{}" + "}" * 5000, id="deep"),
        ["total"],
        {"total": "number"},
        fields(total="money"),
        {"type": "string", "pattern": "("},
        {"$ref": "#/$defs/absent"},
        {"$ref": "#/$defs/0", "$defs": DOUBLING | {"18": {}}},
        {"type": "object", "description": "long" * 30_000},
    ],
)
def test_a_bad_schema_is_refused_before_any_page_is_read(service, script, schema):
    assert refusal(extract(service, grey_pdf(60), schema)) == (422, "invalid_request")
    assert not script.seen("asked")


def nested(wrap, depth):
    return wrap(nested(wrap, depth - 1)) if depth else {}


BRANCHES = [{"properties": {"a": {"$ref": "#"}}}] * 10


@pytest.mark.parametrize(
    ("schema", "status"),
    [
        ({"properties": {str(at): {"pattern": rf"\p{{L}}{{150}}{at}"} for at in range(2000)}}, 422),
        (nested(lambda inner: {"allOf": [inner], "unevaluatedProperties": False}, 30), 422),
        ({"type": "object", "allOf": BRANCHES}, 502),
        ({"anyOf": BRANCHES, "title": "Tree"}, 200),
    ],
    ids=["to compile", "for any answer", "for this answer", "to describe"],
)
def test_a_schema_that_is_too_costly_does_not_hold_the_service(service, model, script, monkeypatch, schema, status):
    monkeypatch.setattr("serve_app.extract.schema._MAX_CPU_S", 1)
    model.play(nested(lambda inner: {"a": inner}, 12))
    response = extract(service, grey_pdf(60), schema)
    assert (response.status_code, "simpler" in response.text) == (status, status != 200)


def test_a_type_that_does_not_exist_is_named(service):
    message = extract(service, grey_pdf(60), fields(due="date")).json()["error"]["message"]
    assert "/properties/due/type" in message
    assert "string, number" in message


def test_a_text_file_is_known_by_its_name(service, model):
    model.play({"total": 9})
    assert cited(extract(service, ("bill.txt", b"Total 9,00")))["/total"]["text"] == "9,00"


def test_a_schema_may_refer_to_itself(service, model, script):
    model.play({"parts": [{"parts": [], "grey": 60}]})
    tree = {"properties": {"parts": {"items": {"$ref": "#"}}}, "required": ["parts"]}
    assert cited(extract(service, grey_pdf(60), tree))["/parts/0/grey"]["status"] == "found"


@pytest.mark.parametrize("keyword", ["$ref", "$schema"])
def test_a_reference_is_never_followed(service, model, tmp_path, keyword):
    (other := tmp_path / "other.json").write_text(json.dumps(TOTAL))
    model.play({"total": 1})
    for target in other.as_uri(), model.setting["url"]:
        assert refusal(extract(service, grey_pdf(60), ANYTHING | {keyword: target})) == (422, "invalid_request")
    assert not model.requests


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_schema_may_be_sent_as_a_file(service, model, script, encoding):
    model.play({"größe": 60})
    schema = fields(größe="number")
    files = {"file": grey_pdf(60), "schema": json.dumps(schema, ensure_ascii=False).encode(encoding)}
    assert cited(service.http.post("/v1/extract", files=files))["/größe"]["status"] == "found"
    assert model.requests[0]["response_format"]["json_schema"]["schema"] == schema


def test_a_request_that_cannot_be_met_is_refused(service):
    assert refusal(service.http.post("/v1/extract", content=grey_pdf(60))) == (422, "invalid_request")
    assert refusal(extract(service, grey_pdf(60), mode="layout")) == (422, "unsupported_option")
    assert refusal(extract(service, grey_pdf(60), format="pdf")) == (422, "unsupported_option")


@pytest.mark.parametrize("wrong", [{"total": "nine"}, {}, completion("Sure!"), completion('{"total": NaN}')])
def test_an_answer_that_does_not_fit_is_asked_for_once_more(service, model, script, wrong):
    model.play(wrong, completion('```json\n{"total": 9}\n```'))
    assert extract(service, grey_pdf(60), TOTAL).json()["data"] == {"total": 9}
    assert "does not fit" in model.requests[1]["messages"][-1]["content"]
    model.play(wrong)
    assert refusal(extract(service, grey_pdf(60), TOTAL)) == (502, "extractor_failed")
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Response(503, {}), (503, "extractor_unavailable")),
        (Response(404, {"error": "no such model"}), (503, "extractor_unavailable")),
        (Response(401, {"error": "the key secret is wrong"}), (503, "extractor_unavailable")),
        (Response(200, {"hello": 1}), (502, "extractor_failed")),
        (PAST_CONTEXT, (413, "document_too_long")),
        (completion('{"total": 1}', "length"), (413, "document_too_long")),
        (completion('{"total": 1}', usage={"prompt_tokens": 8}), (413, "document_too_long")),
    ],
)
def test_the_models_failure_is_named(service, model, script, answer, expected):
    model.play(answer)
    response = extract(service, grey_pdf(60))
    assert refusal(response) == expected
    assert "secret" not in response.text


def test_a_page_that_failed_is_a_warning_unless_all_did(service, model, script):
    script.reset({70: RuntimeError("out of memory")})
    model.play({"total": 60})
    assert "Page 2 could not be read" in extract(service, grey_pdf(60, 70)).json()["warnings"][0]
    assert refusal(extract(service, grey_pdf(70))) == (500, "engine_failed")


def test_a_job_is_not_read_again(service, model, script):
    script.reset(held=[60])
    model.play({"total": 60})
    job, body = service.submit(grey_pdf(60)), {"schema": TOTAL, "instructions": "Be exact."}
    assert refusal(service.http.post(f"{job}/extract", json=body)) == (409, "not_ready")
    script.release()
    service.result(job)
    assert cited(service.http.post(f"{job}/extract", json=body))["/total"]["text"] == "60"
    assert len(script.seen("asked")) == 1
    assert refusal(service.http.post(f"/v1/jobs/{'0' * 32}/extract", json=body)) == (404, "not_found")


def test_a_job_s_values_are_only_for_its_own_key(playing_back_in_process, model, script, monkeypatch):
    monkeypatch.setenv("SUNRAY_API_KEY", "first")
    monkeypatch.setenv("SUNRAY_API_KEY_LEGAL", "second")
    model.play({"total": 60})
    with playing_back_in_process("keys", extractor=model.setting, keys={"legal": None}) as service:
        own, other = service.with_key("first"), service.with_key("second")
        own.result(job := own.submit(grey_pdf(60)))
        answers = [each.http.post(f"{job}/extract", json={"schema": TOTAL}) for each in (own, other, service)]
    assert [answer.status_code for answer in answers] == [200, 404, 401]


def test_a_locked_file_is_opened_by_its_password(service, model, script):
    script.reset({255: div("<p>Total 255</p>", bbox="0 0 1000 1000")})
    model.play({"total": 255})
    file, form = locked_pdf("Total 255", "öffne"), {"schema": json.dumps(TOTAL), "password": "öffne"}
    assert refusal(extract(service, file)) == (422, "password_required")
    assert cited(service.http.post("/v1/extract", files={"file": file}, data=form))["/total"]["page"] == 1
    service.result(job := service.submit(file, {b"X-Document-Password": "öffne".encode()}))
    assert cited(service.http.post(f"{job}/extract", json={"schema": TOTAL}))["/total"]["page"] == 1


@pytest.fixture
def long_order(script):
    """Three pages, of which no two fit one prompt."""
    rows = [
        [f"<p>Part P{n} of the usual kind, at {n}.50 each.</p>" for n in range(at, at + 35)] for at in (100, 200, 300)
    ]
    rows[1].append("<p>Buyer: Ann Lee.</p>")
    rows[2].append("<p>Total 999.00. Buyer: Bob Ray.</p>")
    script.reset({grey: div("".join(own)) for grey, own in zip((60, 70, 80), rows, strict=True)})
    return grey_pdf(60, 70, 80)


def read_order(text):
    """As a model does that must give a total, whether or not it sees one."""
    buyer = re.search(r"Buyer: (\w+ \w+)", text)
    items = [{"part": f"P{n}", "price": int(n) + 0.5} for n in re.findall(r"P(\d+)", text)]
    return {"total": 999 if "Total" in text else 12345, "buyer": buyer and buyer[1], "items": items}


def test_a_long_document_is_cut_and_its_answers_merged(service, model, long_order):
    model.play(read_order)
    response = extract(service, long_order, fields(total="number", buyer="string", items="array"))
    data, citations = response.json()["data"], cited(response)
    assert max(len(request["messages"][1]["content"]) for request in model.requests) <= 2000
    assert (data["total"], data["buyer"], len(data["items"])) == (999, "Ann Lee", 105)
    assert [citations[f"/items/{at}/price"]["page"] for at in range(105)] == [1] * 35 + [2] * 35 + [3] * 35
    assert [warning for warning in response.json()["warnings"] if "disagree" in warning] == [
        'Parts of the document disagree on /buyer: kept "Ann Lee", not "Bob Ray".'
    ]


def test_a_part_that_the_model_has_no_room_for_is_halved(playing_back_in_process, model, long_order):
    model.play(lambda text: PAST_CONTEXT if len(text) > 2000 else read_order(text))
    setting = model.setting | {"parameters": {"temperature": None, "max_tokens": 99}}
    with playing_back_in_process("halving", extractor=setting) as service:
        assert len(extract(service, long_order).json()["data"]["items"]) == 105
    assert (model.requests[0]["max_tokens"], "temperature" in model.requests[0]) == (99, False)


def test_merged_answers_must_fit_the_schema_too(service, model, long_order):
    model.play(read_order)
    schema = {"properties": {"items": {"maxItems": 100}}}
    assert refusal(extract(service, long_order, schema)) == (502, "extractor_failed")
