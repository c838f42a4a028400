"""`PUT /process`. `docling/test_applications.py` also sends it a table, with and without a key."""

import pytest

from deployments.inference.engines.engine import Answer
from tests import samples
from tests.answers import div
from tests.playback import grey_pdf


def process(service, data, media_type="application/pdf"):
    headers = {"Content-Type": media_type, "X-Filename": "Gr%C3%B6%C3%9Fe.pdf"}
    return service.http.put("/process", content=data, headers=headers)


def test_each_page_is_a_document_that_knows_its_place(surya, script):
    first, second = process(surya, grey_pdf(10, 11)).json()
    assert (first["page_content"], second["page_content"]) == ("grey 10", "grey 11")
    assert second["metadata"] == {"source": "Größe.pdf", "page": 1, "page_label": "2", "total_pages": 2}


def test_a_scan_is_read(embedded):
    [page] = process(embedded, samples.saved(samples.scan(samples.pdf("Low tide at nine"))), "image/png").json()
    assert "Low tide at nine" in page["page_content"]


def test_a_failed_or_doubtful_page_says_so_in_its_text_and_its_metadata(surya, script):
    script.reset({10: ValueError("no good"), 20: Answer(div("<p>Half</p>"), cut_off=True)})
    for page, cause in zip(process(surya, grey_pdf(10, 20)).json(), ["no good", "cut off"], strict=True):
        assert (cause in page["page_content"], cause in page["metadata"]["warnings"]) == (True, True)
    response = process(surya, grey_pdf(10))
    assert (response.status_code, "no good" in response.json()["detail"]) == (500, True)


@pytest.mark.parametrize("text", ["# Größe\n", "A PDF begins with %PDF-1.7.", "From: A\nSent: today\nTo: B\n\nHi"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_plain_text_comes_back_as_it_is(surya, text, encoding):
    [document] = process(surya, text.encode(encoding), "text/markdown").json()
    assert document["page_content"] == text


def test_a_web_page_and_a_table_are_known_by_their_names(surya):
    for name, data, markdown in [
        ("a.html", b"<h1>Fruit</h1>", "# Fruit"),
        ("a.csv", b"Item;Price", "| Item | Price |"),
    ]:
        [document] = surya.http.put("/process", content=data, headers={"X-Filename": name}).json()
        assert document["page_content"].startswith(markdown)


@pytest.mark.parametrize(
    ("data", "media_type", "status"),
    [
        (b"", "application/pdf", 400),
        (b"no document", "application/pdf", 415),
        (b"<p>Markup</p>", "text/html", 415),
        (bytes(range(256)), "text/plain", 415),
    ],
)
def test_what_cannot_be_read_is_refused(surya, data, media_type, status):
    response = process(surya, data, media_type)
    assert (response.status_code, list(response.json())) == (status, ["detail"])
