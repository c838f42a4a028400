from http.server import BaseHTTPRequestHandler

import pytest

from deployments.inference.engines.engine import Answer
from tests import samples
from tests.answers import div
from tests.playback import grey_pdf
from tests.serve_app.api.compat.docling.calls import convert, loaded, source
from tests.service import http_server

TROUBLE = {10: ValueError("no good"), 20: Answer(div("<p>Half</p>"), cut_off=True)}
EVERY_FORMAT = ["md", "json", "html", "text"]


def submit(service, data, **options):
    return convert(service, data, route="/v1/convert/file/async", **options).raise_for_status().json()["task_id"]


def finish(service, task):
    status = service.http.get(f"/v1/status/poll/{task}", params={"wait": 600}).json()
    return status, service.http.get(f"/v1/result/{task}")


def test_only_the_formats_and_pages_that_were_asked_for_come_back(surya, script):
    answer = convert(surya, grey_pdf(10, 11, 12), page_range=[2, 2**63 - 1], table_mode="fast", ocr_lang="en").json()
    assert (answer["status"], answer["errors"], "results" in answer) == ("success", [], False)
    filled = {name: content for name, content in answer["document"].items() if content is not None}
    assert (list(filled), filled["md_content"].split()) == (["filename", "md_content"], ["grey", "11", "grey", "12"])


def test_force_ocr_passes_over_the_text_layer(playing_back_in_process, script):
    with playing_back_in_process("docling-text-layer", text_layer="auto") as service:
        script.reset({255: div("<p>Other words</p>", bbox="50 300 350 430")})
        for force_ocr, words in [(False, "Plain words"), (True, "Other words")]:
            answer = convert(service, samples.pdf("Plain words"), force_ocr=force_ocr).json()
            assert answer["document"]["md_content"].endswith(words)


def test_a_failed_or_doubtful_page_is_in_the_errors_and_in_every_format(surya, script):
    script.reset(TROUBLE)
    response = convert(surya, grey_pdf(10, 20), to_formats=EVERY_FORMAT, do_chunking=True)
    answer = response.json()
    failed, doubted, *_ = answer["errors"]
    assert (answer["status"], failed["page_no"], doubted["page_no"]) == ("partial_success", 1, 2)
    assert (failed["category"], doubted["category"]) == ("inference_failure", "unknown")
    texts = [answer["document"][f"{name}_content"] for name in ("md", "html", "text")]
    texts += [loaded(response).export_to_text(), " ".join(chunk["text"] for chunk in answer["results"])]
    for text in [*texts, failed["error_message"] + doubted["error_message"]]:
        assert ("no good" in text, "cut off" in text) == (True, True)

    quiet = convert(surya, grey_pdf(20), notices="omit").json()
    assert (quiet["status"], quiet["document"]["md_content"], bool(quiet["errors"])) == ("success", "Half", True)


@pytest.mark.parametrize(("greys", "options"), [([10], {}), ([10, 11], {"abort_on_error": True})])
def test_a_document_fails_with_all_its_pages_or_on_request_with_one(surya, script, greys, options):
    script.reset(TROUBLE)
    response = convert(surya, grey_pdf(*greys), **options)
    assert (response.status_code, "no good" in response.json()["detail"]) == (500, True)
    status, result = finish(surya, submit(surya, grey_pdf(*greys), **options))
    assert (status["task_status"], status["task_meta"]["num_failed"]) == ("failure", 1)
    assert result.json() == {"kind": "TaskFailureResult", "failure": status["failure"]}


def test_a_task_gives_what_the_same_request_gives_at_once(surya, script):
    script.reset(TROUBLE, held=[11])
    data, options = grey_pdf(10, 11, 12), {"to_formats": EVERY_FORMAT, "md_page_break_placeholder": "<hr>"}
    task = submit(surya, data, **options)
    assert surya.http.get(f"/v1/status/poll/{task}").json()["task_status"] in ("pending", "started")
    assert surya.http.get(f"/v1/result/{task}").status_code == 404

    script.release()
    status, result = finish(surya, task)
    assert (status["task_status"], status["task_meta"]["num_partially_succeeded"]) == ("success", 1)
    untimed = {"processing_time": 0}
    assert result.json() | untimed == convert(surya, data, **options).json() | untimed

    surya.http.delete(f"/v1/jobs/{task}").raise_for_status()
    assert surya.http.get(f"/v1/status/poll/{task}").status_code == 404


def test_a_task_takes_a_locked_source(surya, script):
    request = {"sources": [source(samples.locked_pdf("Hidden", "tide"))]}
    assert "password" in surya.http.post("/v1/convert/source/async", json=request).json()["detail"]
    task = surya.http.post("/v1/convert/source/async", json=request, headers={"X-Document-Password": "tide"}).json()
    assert finish(surya, task["task_id"])[1].json()["status"] == "success"


def test_another_job_is_no_task(surya, script):
    surya.result(job := surya.submit(grey_pdf(10)))
    response = surya.http.get(f"/v1/result/{job.rpartition('/')[2]}")
    assert (response.status_code, list(response.json())) == (404, ["detail"])


def test_chunks_name_their_headings_pages_and_items(embedded):
    request = {"sources": [source(samples.INVOICE.read_bytes())], "chunking_options": {"max_tokens": 40}}
    answer = embedded.http.post("/v1/chunk/hybrid/source", json=request | {"include_converted_doc": True}).json()
    [chunk] = [chunk for chunk in answer["chunks"] if "Inverter" in chunk["text"]]
    assert (chunk["headings"], chunk["page_numbers"], chunk["doc_items"]) == (["Invoice 2041"], [1], ["#/tables/0"])
    assert answer["documents"][0]["content"]["json_content"]["tables"][0]["self_ref"] == "#/tables/0"


def test_a_url_is_fetched_only_from_an_allowed_host(surya, playing_back_in_process, script):
    fetched = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(grey_pdf(10))

    with http_server(Site) as port:
        request = {"sources": [{"kind": "http", "url": f"http://127.0.0.1:{port}/files/a%20b.pdf?v=1"}]}
        for route in ("/v1/convert/source", "/v1/convert/source/async", "/v1/chunk/hybrid/source"):
            assert "allowed_hosts" in surya.http.post(route, json=request).json()["detail"]
        assert not fetched
        with playing_back_in_process("docling-fetching", allowed_hosts=[f"127.0.0.1:{port}"]) as service:
            document = service.http.post("/v1/convert/source", json=request).json()["document"]
    assert (document["filename"], document["md_content"]) == ("a b.pdf", "grey 10")


@pytest.mark.parametrize(
    "option",
    [
        {"do_ocr": False},
        {"do_table_structure": False},
        {"do_formula_enrichment": True},
        {"do_picture_description": True},
        {"do_picture_classification": True},
        {"do_chart_extraction": True},
        {"include_page_images": True},
        {"image_export_mode": "referenced"},
        {"images_scale": 4, "image_export_mode": "embedded"},
        {"images_scale": "nan"},
        {"to_formats": ["md", "doctags"]},
        {"page_range": [3, 2]},
        {"page_range": [0, 2]},
        {"chunking_options": '{"max_tokens": 1}'},
        {"callbacks": "http://127.0.0.1/"},
    ],
    ids=str,
)
def test_an_option_that_cannot_be_met_is_refused_by_name(embedded, option):
    response = convert(embedded, grey_pdf(10), **option)
    assert (response.status_code, next(iter(option)) in response.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("changes", "status", "cause"),
    [
        ({"sources": []}, 422, "exactly one"),
        ({"sources": [source(b"a"), source(b"b")]}, 422, "exactly one"),
        ({"sources": [source(b"no document")]}, 415, "PDF"),
        ({"sources": [{"kind": "file", "base64_string": "!"}]}, 422, "base64"),
        ({"sources": [{"kind": "s3", "bucket": "scans"}]}, 422, "`kind`"),
        ({"sources": [{"kind": "http", "url": "http://127.0.0.1/", "headers": {"A": "b"}}]}, 422, "`headers`"),
        ({"target": {"kind": "presigned_url"}}, 422, "artifact storage to be configured"),
        ({"options": {"from_formats": ["image"]}}, 415, "`from_formats`"),
        ({"options": {"page_range": [2, 3]}}, 422, "ends at page 1"),
    ],
)
def test_a_bad_request_says_why(surya, changes, status, cause):
    response = surya.http.post("/v1/convert/source", json={"sources": [source(grey_pdf(10))]} | changes)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)
