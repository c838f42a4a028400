"""Through Mistral's own SDK."""

import time

import httpx2
import pymupdf
import pytest
from mistralai.client import Mistral
from mistralai.client.errors import MistralError

from deployments.inference.engines.engine import Answer
from tests import samples
from tests.playback import div, grey_pdf
from tests.service import client

MODEL = "mistral-ocr-latest"
PAGE = "".join(
    div(html, label, f"100 {top} 900 {top + 100}")
    for top, label, html in [
        (0, "Page-Header", "Annual report"),
        (200, "Section-Header", "<h1>Sales</h1>"),
        (400, "Image", "<img/>"),
        (600, "Table", "<table><tr><th>Year</th></tr><tr><td>2041</td></tr></table>"),
        (800, "Page-Footer", "7"),
    ]
)


def sdk(service):
    return Mistral(api_key="none", server_url=service.url, client=httpx2.Client(trust_env=False, timeout=120))


def ocr(service, data, **options):
    document = {"type": "document_url", "document_url": samples.data_url(data, "application/pdf")}
    return sdk(service).ocr.process(model=MODEL, document=document, timeout_ms=120_000, **options)


def test_upload_url_ocr_and_delete(embedded):
    client, data = sdk(embedded), samples.INVOICE.read_bytes()
    file = client.files.upload(file={"file_name": "../Größe.pdf", "content": data}, purpose="ocr")
    url = client.files.get_signed_url(file_id=file.id).url
    assert (client.files.retrieve(file_id=file.id).filename, file.size_bytes) == ("../Größe.pdf", len(data))
    assert embedded.http.get(url).content == data

    behind_a_proxy = "https://ocr.invalid" + httpx2.URL(url).path
    for document in ({"document_url": url}, {"document_url": behind_a_proxy}, {"type": "file", "file_id": file.id}):
        answer = client.ocr.process(model=MODEL, document=document, timeout_ms=120_000)
        assert answer.pages[0].markdown.startswith("# Invoice 2041")
    assert (answer.model, answer.usage_info.pages_processed, answer.usage_info.doc_size_bytes) == (
        "PP-OCRv6-small",
        1,
        len(data),
    )

    assert client.files.delete(file_id=file.id).deleted
    with pytest.raises(MistralError, match="no such file"):
        client.ocr.process(model=MODEL, document={"document_url": url})


@pytest.mark.parametrize(("pages", "indexes"), [([3, 0], [0, 3]), ("0, 2-3", [0, 2, 3]), (None, [0, 1, 2, 3])])
def test_pages_count_from_0(surya, script, pages, indexes):
    answer = ocr(surya, grey_pdf(10, 11, 12, 13), pages=pages)
    assert [(page.index, page.markdown) for page in answer.pages] == [(index, f"grey 1{index}") for index in indexes]


@pytest.mark.parametrize("wrap", [str, lambda url: {"url": url}])
def test_an_image_url_is_a_string_or_an_object(surya, script, wrap):
    url = samples.data_url(samples.saved(samples.scan(grey_pdf(10))))
    answer = sdk(surya).ocr.process(model=MODEL, document={"type": "image_url", "image_url": wrap(url)})
    assert answer.pages[0].markdown == "grey 10"


def test_blocks_and_images_are_located(surya, script):
    script.reset({10: PAGE})
    first, second = ocr(surya, grey_pdf(10, 10)).pages
    assert first.markdown == "Annual report\n\n# Sales\n\n![img-0.jpeg](img-0.jpeg)\n\n| Year |\n| --- |\n| 2041 |\n\n7"
    assert [block.type for block in first.blocks] == ["header", "title", "image", "table", "footer"]
    assert first.dimensions.model_dump() == {"dpi": 192, "width": 384, "height": 384}
    [image] = second.images
    assert (image.id, image.top_left_x, image.bottom_right_y, image.image_base64) == ("img-1.jpeg", 38, 192, None)


def test_the_options_take_things_out_of_the_markdown(surya, script):
    script.reset({10: PAGE})
    options = {"extract_header": True, "extract_footer": True, "table_format": "html", "include_blocks": False}
    first, second = ocr(surya, grey_pdf(10, 10), include_image_base64=True, image_limit=1, **options).pages
    assert first.markdown == "# Sales\n\n![img-0.jpeg](img-0.jpeg)\n\n[tbl-0.html](tbl-0.html)"
    assert (first.header, first.footer, first.blocks) == ("Annual report", "7", None)
    assert first.tables[0].content.startswith("<table>")
    assert first.images[0].image_base64.startswith("data:image/jpeg;base64,/9j/")
    assert (second.markdown, second.images) == ("# Sales\n\n[tbl-1.html](tbl-1.html)", [])


def test_a_doubt_stands_in_the_markdown_and_the_blocks(surya, script):
    script.reset({10: ValueError("no good"), 20: Answer(div("<p>Half</p>"), cut_off=True)})
    failed, cut = ocr(surya, grey_pdf(10, 20)).pages
    assert ("no good" in failed.markdown, "no good" in failed.blocks[0].content, "cut off" in cut.markdown) == (
        True,
    ) * 3
    with pytest.raises(MistralError, match="Page 1 could not be read"):
        ocr(surya, grey_pdf(10))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pages": [1]}, "counts from 0"),
        ({"pages": [-1]}, "numbers from 0"),
        ({"bbox_annotation_format": {"type": "json_object"}}, "no annotations"),
    ],
)
def test_a_refusal_says_why(surya, options, cause):
    with pytest.raises(MistralError, match=cause) as refused:
        ocr(surya, grey_pdf(10), **options)
    assert refused.value.status_code == 400


def test_no_host_is_fetched_unless_it_is_allowed(surya):
    with pytest.raises(MistralError, match="allowed_hosts"):
        sdk(surya).ocr.process(model=MODEL, document={"document_url": f"{surya.url}/health"})


def test_the_sdk_lists_the_models_that_openai_s_does(surya):
    cards = sdk(surya).models.list().data
    assert [card.id for card in cards] == [model.id for model in client(surya).models.list()]
    assert all(card.capabilities.ocr for card in cards)
    assert sdk(surya).models.retrieve(model_id="sunray").id == "sunray"


def test_the_sdk_lists_files_newest_first_and_a_page_at_a_time(playing_back_in_process, tmp_path):
    with playing_back_in_process("files", store=str(tmp_path), list_without_key=True) as service:
        files = sdk(service).files
        for name in ("May.pdf", "June.png", "July.pdf"):
            last = files.upload(file={"file_name": name, "content": b"any"}, purpose="ocr")

        def names(**query):
            return [file.filename for file in files.list(**query).data]

        assert (names(), files.list(page_size=1).total) == (["July.pdf", "June.png", "May.pdf"], 3)
        assert names(page=1, page_size=2, purpose="ocr", source=["upload"]) == ["May.pdf"]
        assert (names(search="ju", mimetypes=["application/pdf"]), names(purpose="batch")) == (["July.pdf"], [])
        files.delete(file_id=last.id)
        assert names() == ["June.png", "May.pdf"]


def test_a_file_and_its_url_expire_when_their_sender_says(playing_back_in_process, script, tmp_path, monkeypatch):
    with playing_back_in_process("files", store=str(tmp_path)) as service:
        client, sent = sdk(service), {"file_name": "May.pdf", "content": grey_pdf(10)}
        brief, long = (client.files.upload(file=sent, purpose="ocr", expiry=hours) for hours in (2, 1000))
        assert [(file.expires_at - file.created_at) / 3600 for file in (brief, long)] == [2, 24]
        urls = [client.files.get_signed_url(file_id=long.id, expiry=hours).url for hours in (1, 4)]

        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 3 * 3600)
        assert [service.http.get(url).status_code for url in (*urls, f"/v1/files/{brief.id}")] == [404, 200, 404]
        assert client.ocr.process(model=MODEL, document={"document_url": urls[1]}).pages[0].markdown == "grey 10"
        with pytest.raises(MistralError, match="URL has expired"):
            client.ocr.process(model=MODEL, document={"document_url": urls[0]})
    assert [folder.name for folder in tmp_path.glob("files/*")] == [long.id]


def test_a_page_lists_its_hyperlinks(embedded):
    pdf, url = pymupdf.open(stream=samples.pdf("See the timetable", "No link here")), "https://ferry.test/?a=1&b=2"
    pdf[0].insert_link({"kind": pymupdf.LINK_URI, "from": pdf[0].search_for("timetable")[0], "uri": url})
    linked, plain = ocr(embedded, pdf.tobytes()).pages
    assert (linked.hyperlinks, plain.hyperlinks) == ([url], [])
    assert f"See the [timetable]({url})" in linked.markdown
