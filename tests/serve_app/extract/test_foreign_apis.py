"""Through Mistral's and Azure's own SDKs."""

import pytest
from azure.core.exceptions import HttpResponseError
from mistralai.client.errors import MistralError
from mistralai.extra import response_format_from_pydantic_model
from pydantic import BaseModel

from tests.answers import div
from tests.playback import grey_pdf
from tests.serve_app.api.compat.azure.calling import analyze, begin, holds
from tests.serve_app.api.compat.test_mistral import ocr


class Invoice(BaseModel):
    total: float


FORMAT = response_format_from_pydantic_model(Invoice)
QUERY = {"features": ["queryFields"], "query_fields": ["Total", "Buyer", "Fax"]}


def test_mistral_gets_a_document_annotation(service, model, script):
    model.play({"total": 60})
    answer = ocr(service, grey_pdf(60), document_annotation_format=FORMAT, document_annotation_prompt="In euros.")
    assert (Invoice.model_validate_json(answer.document_annotation).total, answer.pages[0].markdown) == (60, "grey 60")
    [request] = model.requests
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["total"]
    assert "In euros." in request["messages"][0]["content"]


def test_azure_gets_its_query_fields_and_the_model_is_asked_once(service, model, script):
    script.reset({60: div("<p>To be paid 42.50</p>", bbox="0 0 1000 100")})
    model.play({"Total": "42.5", "Buyer": "Ann", "Fax": None})
    poller = begin(service, grey_pdf(60), **QUERY)
    result = poller.result()
    total, buyer, fax = (result.documents[0].fields[name] for name in QUERY["query_fields"])
    assert (total.value_string, total.content, total.confidence) == ("42.5", "42.50", 1)
    assert holds(total.bounding_regions[0].polygon, result.pages[0].words[-1].polygon)
    assert (buyer.value_string, buyer.confidence, buyer.bounding_regions, fax.value_string) == ("Ann", 0, None, None)
    again = f"/documentintelligence/documentModels/prebuilt-layout/analyzeResults/{poller.details['operation_id']}"
    assert service.http.get(again).json()["analyzeResult"]["documents"] == result.as_dict()["documents"]
    assert len(model.requests) == 1


def test_the_extractors_failure_reaches_each_sdk(service, model, script):
    model.play("no object")
    with pytest.raises(MistralError, match="did not fit"):
        ocr(service, grey_pdf(60), document_annotation_format=FORMAT)
    with pytest.raises(HttpResponseError, match="did not fit"):
        analyze(service, grey_pdf(60), **QUERY)


def test_without_an_extractor_each_is_refused_before_a_page_is_read(surya, script):
    with pytest.raises(MistralError, match="needs a language model"):
        ocr(surya, grey_pdf(60), document_annotation_format=FORMAT)
    with pytest.raises(HttpResponseError, match="needs a language model"):
        analyze(surya, grey_pdf(60), **QUERY)
    assert not script.seen("asked")
