"""How a document's pages are scheduled. The service here has four pages in flight."""

import io
import json
import socket

import pytest
from PIL import Image
from PIL.TiffImagePlugin import STRIPOFFSETS

from deployments.errors import Refusal
from deployments.results import Document, Page
from tests import samples
from tests.playback import grey_pdf
from tests.service import wait_until

pytestmark = pytest.mark.ray


def test_the_handle_returns_a_typed_document(surya, script):
    document = surya.handle.read.remote(grey_pdf(10, 20, 30, 40), pages="4,2-3").result()
    assert isinstance(document, Document)
    assert document.page_count == 4
    assert [(page.number, page.markdown) for page in document.pages] == [(2, "grey 20"), (3, "grey 30"), (4, "grey 40")]


def test_the_handle_streams_a_page_while_the_next_is_being_read(surya, script):
    script.reset(held=[20])
    pages = surya.handle.options(stream=True).read_pages.remote(grey_pdf(10, 20, 30))
    first = next(pages)
    assert isinstance(first, Page)
    assert first.markdown == "grey 10"
    script.release(20)
    assert [page.markdown for page in pages] == ["grey 20", "grey 30"]


@pytest.mark.parametrize(
    ("data", "options", "code"),
    [
        (b"", {}, "empty_file"),
        ("scan.pdf", {}, "invalid_request"),
        (grey_pdf(10), {"page": "1"}, "invalid_request"),
        (samples.locked_pdf("Secret", "sesame"), {"password": "barley"}, "wrong_password"),
    ],
    ids=["empty", "a path", "a misspelt option", "a wrong password"],
)
def test_the_handle_raises_refusals(surya, data, options, code):
    with pytest.raises(Refusal) as refused:
        surya.handle.read.remote(data, **options).result()
    assert refused.value.code == code


def test_ndjson_sends_a_page_while_the_next_is_being_read(surya, script):
    script.reset(held=[20])
    with surya.http.stream("POST", "/v1/read?format=ndjson", content=grey_pdf(10, 20, 30)) as response:
        lines = response.iter_lines()
        assert json.loads(next(lines))["markdown"] == "grey 10"
        script.release(20)
        assert [json.loads(line)["number"] for line in lines] == [2, 3]
    assert response.headers["content-type"] == "application/x-ndjson"


def test_one_page_does_not_queue_behind_a_long_document(surya, script):
    greys = range(10, 40)
    script.reset(held=greys)
    long = surya.handle.read.remote(grey_pdf(*greys))
    wait_until(lambda: len(script.seen("asked")) == 4)
    short = surya.handle.read.remote(grey_pdf(200))
    # Requests are accepted in turn, so once a later one has been refused, the short one is waiting at the limiter.
    surya.post(b"")

    script.release(10, 11, 12, 13)
    assert short.result(timeout_s=60).pages[0].markdown == "grey 200"
    assert len(script.seen("asked")) <= 4 + 4 + 1
    script.release()
    assert [page.markdown for page in long.result().pages] == [f"grey {grey}" for grey in greys]


def test_hanging_up_stops_the_pages_and_makes_room_for_others(surya, script):
    script.reset(held=range(11, 40))
    with surya.http.stream("POST", "/v1/read?format=ndjson", content=grey_pdf(*range(10, 40))) as response:
        lines = response.iter_lines()
        next(lines)
        wait_until(lambda: len(script.seen("asked")) == 5)
    wait_until(lambda: len(script.seen("aborted")) == 4)

    assert surya.pages(grey_pdf(200))[0]["markdown"] == "grey 200"
    assert sorted(script.greys_asked()) == [10, 11, 12, 13, 14, 200]


def test_a_page_that_cannot_be_drawn_fails_alone(surya, script):
    first, *others = (samples.scan(grey_pdf(grey)) for grey in (10, 20, 30))
    data = bytearray(samples.saved(first, "TIFF", save_all=True, append_images=others, compression="tiff_deflate"))
    with Image.open(io.BytesIO(data)) as tiff:
        tiff.seek(1)
        start = tiff.tag_v2[STRIPOFFSETS][0]
    data[start : start + 8] = bytes(8)

    pages = surya.pages(bytes(data))
    assert [page["markdown"] for page in pages] == ["grey 10", "", "grey 30"]
    assert pages[1]["error"] == "The TIFF image is damaged or cut short."


def test_hanging_up_on_a_whole_document_stops_its_pages_too(surya, script, cluster):
    script.reset(held=range(10, 40))
    data = grey_pdf(*range(10, 40))
    with socket.create_connection(("127.0.0.1", cluster.http_port)) as connection:
        connection.sendall(
            f"POST /surya/v1/read HTTP/1.1\r\nHost: x\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data
        )
        wait_until(lambda: len(script.seen("asked")) == 4)
    wait_until(lambda: len(script.seen("aborted")) == 4)
    assert sorted(script.greys_asked()) == [10, 11, 12, 13]
