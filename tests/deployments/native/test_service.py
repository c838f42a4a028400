"""Office files by every way in, and what is refused of them."""

import base64
import io
import subprocess
import sys

import openai
import pytest
import xlsxwriter
from openpyxl.utils import get_column_letter

from deployments.native import limits, powerpoint
from tests import samples
from tests.deployments.native.files import deck, edited, grey_picture, paragraph, saved, word, workbook
from tests.service import chat, sunray

DOCX, PPTX, XLSX = saved(word(paragraph("Hello"))), saved(deck("One", "Two", "Three")), saved(workbook(["Hello"]))
SHEET = "xl/worksheets/sheet1.xml"


def compound_file(stream):
    return b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(1024, b"\0") + stream.encode("utf-16-le").ljust(128, b"\0")


def with_cells(*places):
    """The sheet does not say how far they reach."""
    rows = "".join(f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>' for column, row in places)
    return edited(XLSX, SHEET, lambda xml: xml.replace(b"</sheetData>", f"{rows}</sheetData>".encode()))


def saved_with_shared_text():
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 32_000] * 7000)
    return stream.getvalue()


def picture_document():
    document = word(paragraph("Hello"))
    document.add_picture(grey_picture(10))
    return saved(document)


REFUSED = {
    "old, and cut short": (compound_file("WordDocument"), 422, "damaged_file", "cut short"),
    "cut short": (PPTX[:5000], 422, "damaged_file", "cut short"),
    "malformed": (edited(DOCX, "word/document.xml", lambda xml: xml[:-30]), 422, "damaged_file", "Word file"),
    "no slides": (saved(deck()), 400, "empty_file", "no slides"),
    "wordy": (saved_with_shared_text(), 413, "file_too_large", "characters"),
    "scattered": (
        with_cells(*((get_column_letter(row), row) for row in range(2, 4000))),
        *(413, "file_too_large", "tables have more than"),
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_its_cause(surya, case):
    data, status, code, cause = REFUSED[case]
    response = surya.post(data)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize(("limit", "cause"), [("MAX_XML_MB", "1 MB of XML."), ("MAX_UNPACKED_MB", "1 MB.")])
def test_a_file_that_unpacks_past_a_limit_is_refused(surya, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 1)
    response = surya.post(edited(XLSX, SHEET, lambda xml: xml + b" " * 2**20))
    assert (response.status_code, response.json()["error"]["message"].endswith(cause)) == (413, True)


def test_what_needs_a_drawn_page_is_refused(surya):
    job = surya.submit(DOCX)
    assert surya.result(job, format="markdown").text == "Hello\n"
    responses = [
        surya.post(DOCX, format="pdf"),
        surya.post(PPTX, mode="lines"),
        surya.post(XLSX, lines=True),
        surya.http.post("/v1/jobs", content=DOCX, params={"format": "pdf"}),
        surya.result(job, format="pdf"),
        surya.http.get(f"{job}/pages/1/image"),
    ]
    assert {(each.status_code, each.json()["error"]["code"]) for each in responses} == {(422, "unsupported_option")}


def test_chat_reads_the_file_but_the_bare_model_is_refused_it(surya):
    part = {"type": "file", "file": {"file_data": base64.b64encode(DOCX).decode()}}
    assert chat(surya, "sunray", part).choices[0].message.content == "Hello"
    with pytest.raises(openai.APIStatusError, match="files are not drawn"):
        chat(surya, surya.http.get("/v1/models").json()["data"][0]["id"], part, "What is this?")


def test_layout_mode_gives_no_text_and_asks_no_model(surya, script):
    [page] = surya.pages(picture_document(), mode="layout")
    assert [(block["label"], block["text"]) for block in page["blocks"]] == [("Text", ""), ("Picture", "")]
    assert script.greys_asked() == []


def test_a_file_is_parsed_once_for_all_its_pages(surya, monkeypatch):
    calls, parse = [], powerpoint.read
    monkeypatch.setattr(powerpoint, "read", lambda *arguments: calls.append(1) or parse(*arguments))
    assert surya.post(PPTX, pages="2-", format="markdown").text == "# Two\n\n# Three\n"
    assert len(calls) == 1


def test_a_job_on_the_embedded_engine_reads_a_picture(embedded):
    document = word(paragraph("Hello"))
    document.add_picture(io.BytesIO(samples.saved(samples.scan(samples.pdf("Paid in full")))))
    assert embedded.result(embedded.submit(saved(document)), format="text").text.split() == [
        "Hello",
        "Paid",
        "in",
        "full",
    ]


@pytest.mark.slow
def test_the_command_picks_them_out_of_a_folder(surya, tmp_path):
    for name, data in {"a.docx": DOCX, "b.PPTX": PPTX, "c.xlsx": XLSX, "~$a.docx": b"Ada"}.items():
        (tmp_path / name).write_bytes(data)
    run = sunray("read", tmp_path, "-o", tmp_path / "out", "--url", surya.url)
    assert run.returncode == 0, run.stderr
    assert {file.name: file.read_text() for file in tmp_path.glob("out/*.md")} == {
        "a.md": "Hello\n",
        "b.md": "# One\n\n# Two\n\n# Three\n",
        "c.md": "# Sales\n\nHello\n",
    }


@pytest.mark.slow
def test_the_libraries_are_not_imported_until_they_are_needed():
    code = "import sys, deployments.native; print(*{'docx', 'pptx', 'openpyxl', 'lxml'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.ray
def test_the_handle_reads_a_document_and_its_picture(surya, script):
    [page] = surya.handle.read.remote(picture_document()).result().pages
    assert (page.source, page.markdown) == ("native", "Hello\n\ngrey 10")
