import pytest
from bs4 import BeautifulSoup

from deployments.inference.engines.engine import Answer
from tests import samples
from tests.playback import div, grey_pdf
from tests.rendering import rendered

PDF = samples.pdf("One", "Two")
PNG = samples.saved(samples.scan(PDF))
LOCKED = samples.locked_pdf("Secret", "sésame")


def test_the_file_may_be_the_body_or_a_form_field_whatever_it_is_called(surya, script):
    data = grey_pdf(10)
    as_curl_sends_it = {"Content-Type": "application/x-www-form-urlencoded"}
    raw = surya.http.post("/v1/read", content=data, headers=as_curl_sends_it)
    form = surya.http.post("/v1/read", files={"file": ("請求書.png", data, "image/png")})
    assert raw.json() == form.json()
    assert raw.json()["pages"][0]["markdown"] == "grey 10"


def test_a_password_may_be_a_header_or_a_form_field(surya, script):
    header = surya.http.post("/v1/read", content=LOCKED, headers={"X-Document-Password": "sésame".encode()})
    form = surya.http.post("/v1/read", files={"file": LOCKED}, data={"password": "sésame"})
    assert (header.status_code, form.status_code) == (200, 200)


REFUSALS = {
    "empty": (b"", {}, 400, "empty_file", "empty"),
    "unknown": (b"name,price\n", {}, 415, "unknown_format", "neither a PDF nor an image"),
    "cut PDF": (PDF[: len(PDF) // 2], {}, 422, "damaged_file", "PDF is damaged"),
    "cut PNG": (PNG[: len(PNG) // 2], {}, 422, "damaged_file", "PNG image is damaged"),
    "locked": (LOCKED, {}, 422, "password_required", "needs a password"),
    "past the end": (PDF, {"pages": "3"}, 422, "pages_out_of_range", "ends at page 2"),
    "page 0": (PDF, {"pages": "0-1"}, 422, "invalid_request", "count from 1"),
    "misspelt option": (PDF, {"page": "1"}, 422, "invalid_request", "`page`: there is no such option"),
    "unknown format": (PDF, {"format": "docx"}, 422, "invalid_request", "'markdown'"),
}


@pytest.mark.parametrize(("data", "query", "status", "code", "cause"), REFUSALS.values(), ids=REFUSALS)
@pytest.mark.parametrize("streamed", [{}, {"format": "ndjson"}], ids=["whole", "streamed"])
def test_a_refusal_names_its_cause(surya, streamed, data, query, status, code, cause):
    response = surya.post(data, **streamed | query)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize(
    "form",
    [
        {"files": {"document": PDF}},
        {"files": [("file", PDF), ("file", PDF)]},
        {"files": {"file": PDF}, "data": {"pages": "1"}},
    ],
    ids=["another field", "two files", "an option in the form"],
)
def test_nothing_in_a_form_is_quietly_ignored(surya, form):
    response = surya.http.post("/v1/read", **form)
    assert (response.status_code, response.json()["error"]["code"]) == (422, "invalid_request")


def shown(response):
    """What someone who opens the response sees."""
    kind = response.headers["content-type"]
    if kind.startswith("text/plain"):
        return response.text
    page = rendered(response.text) if kind.startswith("text/markdown") else BeautifulSoup(response.text, "html.parser")
    assert not page.select("script, img, a, em, [onclick]")
    return page.get_text()


@pytest.mark.parametrize("kind", ["markdown", "html", "text"])
def test_text_on_a_page_stays_text(surya, script, kind):
    says = ["<script>alert(1)</script>", "a|b", "*5*", "[x](y)", "$5 or $6"]
    cell = "<table><tr><td>c|d</td><td><b onclick='x()'>e</b><img src=x onerror=y></td></tr></table>"
    script.reset({10: "".join(div(f"<p>{text}</p>") for text in says) + div(cell, "Table")})
    text = shown(surya.post(grey_pdf(10), format=kind))
    assert [words for words in [*says, "c|d"] if words not in text] == []


@pytest.mark.parametrize("kind", ["markdown", "html", "text"])
def test_every_format_shows_errors_and_warnings_in_their_place(surya, script, kind):
    script.reset({20: ValueError("bad <img src=x>"), 30: Answer(div("<p>half</p>"), cut_off=True)})
    response = surya.post(grey_pdf(10, 20, 30, 40), format=kind)
    expected = ["grey 10", "Page 2 could not be read: bad <img src=x>", "Warning on page 3", "half", "grey 40"]
    places = [shown(response).index(words) for words in expected]
    assert places == sorted(places)
    assert (response.headers["x-model"], response.headers["x-page-count"]) == ("datalab-to/surya-ocr-2", "4")


def test_the_docs_page_is_served_whole_and_its_form_works_as_it_is_filled_in(surya, script):
    assets = [tag["src"] for tag in BeautifulSoup(surya.http.get("/docs").text, "html.parser").select("[src]")]
    assert assets
    assert all(surya.http.get(surya.http.base_url.join(asset)).status_code == 200 for asset in assets)

    operation = surya.http.get("/openapi.json").json()["paths"]["/v1/read"]["post"]
    defaults = {p["name"]: p["schema"]["default"] for p in operation["parameters"] if "default" in p["schema"]}
    response = surya.http.post("/v1/read", params=defaults, files={"file": grey_pdf(10)}, data={"password": ""})
    assert response.json()["pages"][0]["markdown"] == "grey 10"
