import pytest

from tests.answers import div
from tests.playback import grey_pdf
from tests.serve_app.extract import llama
from tests.serve_app.extract.calls import cited, extract, refusal

pytestmark = pytest.mark.slow

INVOICE = {
    "type": "object",
    "properties": {"total": {"type": "number"}, "currency": {"$ref": "#/$defs/currency"}},
    "required": ["total", "currency"],
    "additionalProperties": False,
    "$defs": {"currency": {"enum": ["XTS"]}},
}


@pytest.fixture(scope="module")
def service(playing_back_in_process, tmp_path_factory):
    with (
        llama.server(tmp_path_factory.mktemp("llama"), context=512) as extractor,
        playing_back_in_process("real-model", extractor=extractor, cross_check=False) as service,
    ):
        yield service


def test_the_answer_keeps_to_the_schema_and_only_what_is_printed_is_found(service, script):
    script.reset({60: div("<p>Invoice from Acme. The total is 42.50.</p>")})
    response = extract(service, grey_pdf(60), INVOICE)
    assert [citation["status"] for citation in cited(response).values()] == ["found", "not_found"]
    assert response.json()["data"] == {"total": 42.5, "currency": "XTS"}


def test_a_document_past_the_models_context_is_never_cut_short(service, script):
    script.reset({60: div(f"<p>{' '.join(map(str, range(1000, 1300)))}</p>")})
    response = extract(service, grey_pdf(60), INVOICE)
    assert refusal(response) == (413, "document_too_long")
    assert "context" in response.text
