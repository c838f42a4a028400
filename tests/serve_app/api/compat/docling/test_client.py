"""Through Docling's own client."""

from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from docling.datamodel.service.options import ConvertDocumentsOptions
from docling.service_client import ChunkerKind, DoclingServiceClient

from serve_app.version import VERSION
from tests.playback import grey_pdf
from tests.serve_app.api.compat.docling.calls import convert
from tests.service import http_server

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]


@pytest.fixture
def files(tmp_path):
    """One file, by its path and by its URL."""
    (path := tmp_path / "report.pdf").write_bytes(grey_pdf(10, 20, 30))
    with http_server(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as port:
        yield {"path": path, "url": f"http://127.0.0.1:{port}/report.pdf"}


@pytest.fixture
def client(playing_back_in_process, script, monkeypatch):
    monkeypatch.setenv("SUNRAY_API_KEY", "open-sesame")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with (
        playing_back_in_process("docling", allowed_hosts=["127.0.0.1"]) as service,
        DoclingServiceClient(service.url, api_key="open-sesame") as client,
    ):
        yield client


@pytest.mark.parametrize(("chunker", "by"), [(ChunkerKind.HYBRID, "path"), (ChunkerKind.HIERARCHICAL, "url")])
def test_it_gets_chunks(client, files, chunker, by):
    [chunk] = client.chunk(files[by], chunker, ConvertDocumentsOptions(page_range=(2, 3))).chunks
    assert (chunk.filename, chunk.text, chunk.page_numbers) == ("report.pdf", "grey 20\n\ngrey 30", [2, 3])


def test_it_converts_a_file_and_learns_the_version(client, files):
    assert client.convert(files["path"]).document.export_to_markdown() == "grey 10\n\ngrey 20\n\ngrey 30"
    assert client.version() == {"sunray": VERSION}


def test_a_form_s_options_for_chunks_have_prefixes(surya, script):
    def answer(**options):
        return convert(surya, grey_pdf(10), route="/v1/chunk/hybrid/file", **options)

    whole = answer(chunking_include_raw_text=True, include_converted_doc=True, convert_to_formats="md").json()
    assert whole["chunks"][0]["raw_text"] == whole["documents"][0]["content"]["json_content"]["texts"][0]["text"]
    assert [answer(**wrong).status_code for wrong in ({"chunking_max_tokens": 1}, {"convert_do_ocr": False})] == [
        422
    ] * 2
