"""Starting, polling and erasing an analysis, as the SDK and the applications do."""

import base64
from http.server import BaseHTTPRequestHandler

import pymupdf
import pytest
from azure.ai.documentintelligence.models import AnalyzeDocumentRequest
from azure.core.exceptions import ClientAuthenticationError, HttpResponseError, ResourceNotFoundError
from langchain_community.document_loaders import AzureAIDocumentIntelligenceLoader

from deployments.settings import Settings
from tests import in_process, samples
from tests.playback import grey_pdf
from tests.serve_app.api.compat.azure.calling import LAYOUT, MODELS, READ, analyze, begin, sdk
from tests.service import http_server, wait_until

pytestmark = pytest.mark.slow

KEY = "open-sesame"
LETTER = samples.pdf("Dear Sir")
SCAN = samples.saved(samples.scan(samples.pdf("Rent is due on Friday")))


@pytest.fixture(scope="module")
def guarded(private_home):
    """It needs a key, and may fetch from this machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUNRAY_API_KEY", KEY)
        app = in_process.application(Settings(engine="embedded", allowed_hosts=["127.0.0.1"]), name="azure")
    with in_process.running(app) as service:
        yield service


def test_paperless_ngx_gets_the_text_and_a_searchable_pdf_under_a_path_prefix(guarded):
    client = sdk(guarded.url, KEY)
    poller = client.begin_analyze_document(READ, AnalyzeDocumentRequest(bytes_source=SCAN), output=["pdf"])
    assert poller.result().content == "Rent is due on Friday"
    data = b"".join(client.get_analyze_result_pdf(READ, poller.details["operation_id"]))
    with pymupdf.open(stream=data) as pdf:
        assert pdf[0].get_text().split() == ["Rent", "is", "due", "on", "Friday"]


def test_paperless_gpt_sees_only_running_and_then_the_result(surya, script):
    script.reset(held=[10])
    body = {"base64Source": base64.b64encode(grey_pdf(10)).decode()}
    started = surya.http.post(f"{surya.url}/{MODELS}/{READ}:analyze?api-version=2024-11-30", json=body)  # Two slashes.
    location = started.headers["Operation-Location"]
    assert started.status_code == 202
    assert location.startswith(f"{surya.url}{MODELS}/{READ}/analyzeResults/")
    assert surya.http.get(location).json()["status"] == "running"
    assert surya.http.get(location.replace("?", "/pdf?")).json()["error"]["innererror"]["code"] == "NotReady"
    script.release()
    assert wait_until(lambda: surya.http.get(location).json().get("analyzeResult"))["content"] == "grey 10"


def test_langchain_loads_a_table_as_markdown_with_a_key(guarded):
    [document] = AzureAIDocumentIntelligenceLoader(guarded.url, KEY, file_path=str(samples.INVOICE)).load()
    assert document.page_content.startswith("# Invoice 2041\n\nThank you for your order")
    assert "<tr><td>Inverter</td><td>1</td><td>415.50</td></tr>" in document.page_content


def test_langchain_loads_a_scan_by_the_page_without_one(embedded):
    [page] = AzureAIDocumentIntelligenceLoader(f"{embedded.url}/", "unused", bytes_source=SCAN, mode="page").load()
    assert (page.page_content, page.metadata) == ("Rent is due on Friday", {"page": 1})


def test_a_wrong_key_is_the_sdk_s_own_error(guarded):
    with pytest.raises(ClientAuthenticationError, match="Ocp-Apim-Subscription-Key"):
        begin(guarded, LETTER, key="wrong")


def test_a_url_is_fetched_only_from_an_allowed_host(guarded, embedded):
    fetched = []

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(LETTER)

    with http_server(Host) as port:
        source = AnalyzeDocumentRequest(url_source=f"http://127.0.0.1:{port}/letter.pdf")
        with pytest.raises(HttpResponseError, match="allowed_hosts"):
            begin(embedded, source)
        assert not fetched
        assert analyze(guarded, source, key=KEY).content == "Dear Sir"


def test_a_locked_pdf_takes_its_password_in_our_header(embedded):
    locked = samples.locked_pdf("Payslip", "secret")
    assert analyze(embedded, locked, headers={"X-Document-Password": "secret"}).content == "Payslip"


PROXIES = [
    ({"Host": "ocr.example:8443", "X-Forwarded-Proto": "https"}, "https://ocr.example:8443/embedded"),
    ({"X-Forwarded-Host": "a.example, b", "X-Forwarded-Prefix": "/tools/"}, "http://a.example/tools/embedded"),
    ({"X-Forwarded-Host": "a.example", "X-Forwarded-Port": "81"}, "http://a.example:81/embedded"),
    ({"Forwarded": 'for=x;Proto=https;host="[::1]:444", host=b'}, "https://[::1]:444/embedded"),
    (
        {"Host": "ours", "X-Forwarded-Host": "a/b?", "X-Forwarded-Proto": "ftp", "X-Forwarded-Prefix": "@a b"},
        "http://ours/embedded",
    ),
]


@pytest.mark.parametrize(("headers", "base"), PROXIES)
def test_the_operation_s_location_is_the_one_in_front_of_a_proxy(embedded, headers, base):
    started = embedded.http.post(f"{MODELS}/{READ}:analyze", content=LETTER, headers=headers)
    assert started.headers["Operation-Location"].startswith(f"{base}{MODELS}/{READ}/analyzeResults/")


def test_any_ingress_answers_for_an_analysis_until_it_is_erased(embedded):
    poller = begin(embedded, LETTER, output_content_format="markdown", string_index_type="utf16CodeUnit")
    result, id = poller.result(), poller.details["operation_id"]
    same_store = in_process.application(Settings(engine="embedded"), name="embedded")
    with in_process.running(same_store) as other:
        assert other.http.get(f"{MODELS}/{LAYOUT}/analyzeResults/{id}").json()["analyzeResult"] == result.as_dict()
        assert other.http.get(f"{MODELS}/{READ}/analyzeResults/{id}").status_code == 404
        sdk(other.url).delete_analyze_result(LAYOUT, id)
    with pytest.raises(ResourceNotFoundError):
        sdk(embedded.url).get_analyze_result_pdf(LAYOUT, id)


def test_a_job_from_another_api_and_a_wrong_path_are_not_found(embedded):
    id = embedded.submit(LETTER).rpartition("/")[2]
    for path in (f"{MODELS}/{READ}/analyzeResults/{id}", "/documentintelligence/info"):
        assert embedded.http.get(path).json()["error"]["code"] == "NotFound"


def test_an_analysis_fails_if_no_page_can_be_read(surya, script):
    script.reset({10: ValueError("no luck")})
    with pytest.raises(HttpResponseError, match="No page could be read: no luck"):
        analyze(surya, grey_pdf(10))


REFUSALS = {
    "another model": ({"model": "prebuilt-invoice"}, 404, "ModelNotFound", "prebuilt-invoice"),
    "a feature": ({"features": ["ocrHighResolution", "barcodes"]}, 400, "UnsupportedOption", "features=barcodes"),
    "figures": ({"output": ["pdf", "figures"]}, 400, "UnsupportedOption", "output=figures"),
    "a query": ({"query_fields": ["Total"]}, 400, "NoExtractor", "needs a language model"),
    "page 0": ({"pages": "0"}, 400, "InvalidParameter", "count from 1"),
    "a page past the end": ({"pages": "2"}, 400, "InvalidParameter", "ends at page 1"),
    "an index type": ({"string_index_type": "bytes"}, 400, "InvalidParameter", "stringIndexType"),
    "no document": ({"data": b"words"}, 400, "InvalidContent", "neither a PDF"),
    "no source": ({"data": {}}, 400, "InvalidParameter", "base64Source"),
    "two sources": ({"data": {"base64Source": "AA", "urlSource": "data:,"}}, 400, "InvalidParameter", "either"),
    "no base64": ({"data": {"base64Source": "?"}}, 400, "InvalidParameter", "base64"),
}


@pytest.mark.parametrize(("request_", "status", "code", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_refusals_have_azure_s_shape_and_name_their_cause(surya, request_, status, code, cause):
    with pytest.raises(HttpResponseError, match=cause) as raised:
        begin(surya, **{"data": LETTER} | request_)
    assert (raised.value.status_code, raised.value.error.innererror["code"]) == (status, code)


def test_broken_json_is_refused(surya):
    answer = surya.http.post(f"{MODELS}/{READ}:analyze", content=b"{", headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "InvalidRequest")
