"""The requests of Open WebUI, RAGFlow and paperless-gpt, replayed."""

import pytest

from deployments.settings import Settings
from tests import in_process, samples
from tests.answers import div
from tests.playback import grey_pdf
from tests.serve_app.api.compat.docling.calls import convert, source

KEY = "open-sesame"
INVOICE = samples.INVOICE.read_bytes()
ROW = "| Inverter | 1 | 415.50 |"


@pytest.fixture(scope="module")
def keyed(private_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUNRAY_API_KEY", KEY)
        app = in_process.application(Settings(engine="embedded"), name="docling-keyed")
    with in_process.running(app) as service:
        yield service


def open_webui(service, data, key):
    options = {"image_export_mode": "placeholder", "md_page_break_placeholder": "\f", "to_formats": ["md", "json"]}
    return convert(service, data, "/app/uploads/a.pdf", headers=key and {"X-Api-Key": key}, **options)


def open_webui_external(service, data, key):
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/pdf", "X-Filename": "a.pdf"}
    return service.http.put("/process", content=data, headers=headers)


def ragflow(service, data, key):
    options = {"from_formats": ["pdf"], "to_formats": ["json", "md", "text"], "do_chunking": True}
    options["chunking_options"] = {"max_tokens": 512, "overlap": 50, "tokenizer": "sentencepiece"}
    request = {"options": options, "sources": [source(data)]}
    return service.http.post("/v1/convert/source", json=request, headers=key and {"Authorization": f"Bearer {key}"})


@pytest.mark.parametrize(
    ("send", "read"),
    [
        (open_webui, lambda answer: answer["document"]["md_content"]),
        (open_webui_external, lambda answer: answer[0]["page_content"]),
        (ragflow, lambda answer: answer["results"][0]["text"]),
    ],
    ids=["Open WebUI", "Open WebUI's external loader", "RAGFlow"],
)
def test_an_application_gets_the_table_with_and_without_a_key(embedded, keyed, send, read):
    assert ROW in read(send(embedded, INVOICE, None).json())
    assert ROW in read(send(keyed, INVOICE, KEY).json())
    for wrong in (None, "wrong"):
        refused = send(keyed, INVOICE, wrong)
        assert (refused.status_code, list(refused.json())) == (401, ["detail"])


def test_ragflow_finds_the_service_without_a_key(keyed):
    assert keyed.http.head("/openapi.json").status_code == 200


def test_open_webui_can_number_the_pages_by_their_breaks(surya, script):
    script.reset({10: div("<p>The sentence goes</p>"), 11: div("", "Blank-Page"), 12: div("<p>on here.</p>")})
    pages = open_webui(surya, grey_pdf(10, 11, 12), None).json()["document"]["md_content"].split("\f")
    assert (len(pages), pages[0].strip(), pages[2].strip()) == (3, "The sentence goes", "on here.")


def test_paperless_gpt_sends_a_scan_under_the_name_of_a_pdf(embedded):
    scan = samples.saved(samples.scan(samples.pdf("Pay within 30 days")), "JPEG")
    options = {"to_formats": "md", "do_ocr": "true", "pipeline": "standard", "ocr_engine": "easyocr"}
    answer = convert(embedded, scan, "document.pdf", image_export_mode="embedded", **options).json()
    assert (answer["status"], answer["document"]["text_content"]) == ("success", None)
    assert "Pay within 30 days" in answer["document"]["md_content"]
