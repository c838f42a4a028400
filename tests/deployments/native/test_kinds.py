"""A file is known by its container. What is not read is named for what it is."""

import base64
import io
import tarfile
from types import SimpleNamespace
from zipfile import ZipFile

import pymupdf
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from deployments.native import file
from deployments.native.excel import workbook as excel
from deployments.rasterizer import open_files
from tests.deployments.native.files import paragraph, saved, word, workbook
from tests.playback import grey_pdf
from tests.service import chat


def in_zip(data):
    with ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("invoice.pdf", data)
    return stream.getvalue()


def in_tar(data):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        (member := tarfile.TarInfo("invoice.pdf")).size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return stream.getvalue()


def locked(data, password):
    OOXMLFile(io.BytesIO(data)).encrypt(password, stream := io.BytesIO())
    return stream.getvalue()


MAIL = b"From ada Mon Jan  5 09:00:00 2026\nFrom: ada@example.org\nSubject: One\n\nHello\n"
UNREAD = {
    "a zip archive": in_zip(grey_pdf(10)),
    "application/x-tar": in_tar(grey_pdf(10)),
    "a mailbox": MAIL + b"\n" + MAIL,
    "a web page": b"<!DOCTYPE html><p>Log in to get %PDF-1.7 files</p>",
    "it is text": b"name,price\n",
}


@pytest.mark.parametrize("what", UNREAD)
def test_a_refusal_says_what_the_file_is(surya, what):
    error = surya.http.post("/v1/read", files={"file": ("scan.pdf", UNREAD[what], "text/html")}).json()["error"]
    assert (error["code"], what in error["message"]) == ("unknown_format", True)


def test_a_pdf_is_a_pdf_whatever_it_is_called(surya, script):
    response = surya.http.post("/v1/read?format=text", files={"file": ("notes.txt", grey_pdf(10), "text/plain")})
    assert response.text == "grey 10\n"


def test_a_pdf_s_attachments_are_named(surya, script):
    pdf = pymupdf.open(stream=grey_pdf(10, 11, 12))
    pdf.embfile_add("data", b"<invoice/>", filename="factur-x.xml", ufilename="factur-x.xml")
    pdf[1].add_file_annot((9, 9), b"1,2", "Größen.csv")
    first, second, third = (
        [n for n in page["notices"] if n["code"] == "left_out"] for page in surya.pages(pdf.tobytes())
    )
    assert ("“factur-x.xml”" in first[0]["message"], "“Größen.csv”" in second[0]["message"], third) == (True, True, [])


def test_a_locked_office_file_opens_with_its_password(surya):
    data = locked(saved(word(paragraph("Hello"))), "tülip")

    def answer(password):
        return surya.http.post("/v1/read?format=text", files={"file": data}, data={"password": password})

    assert answer("tülip").text == "Hello\n"
    assert [answer(other).json()["error"]["code"] for other in ("", "rose")] == ["password_required", "wrong_password"]


def test_a_workbook_that_excel_opens_unasked_needs_no_password(surya):
    assert "Hello" in surya.post(locked(saved(workbook(["Hello"])), "VelvetSweatshop"), format="text").text


def test_two_large_workbooks_read_at_once_are_each_parsed_once(surya, monkeypatch):
    calls, parse = [], excel.read
    monkeypatch.setattr(excel, "read", lambda *arguments: calls.append(1) or parse(*arguments))
    monkeypatch.setattr(file.NativeFile, "held_bytes", property(lambda _: 2**30, lambda *_: None), raising=False)
    book = saved(workbook(*([number, number] for number in range(1000))))
    part = {"type": "file", "file": {"file_data": base64.b64encode(book).decode()}}
    assert chat(surya, "sunray", part, part).choices[0].message.content.count("| 999 |") == 2
    assert len(calls) == 2


def test_a_file_that_is_slow_to_open_does_not_make_the_others_expire(monkeypatch):
    now, opened = [0], []
    monkeypatch.setattr(open_files, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def open_slowly():
        now[0] += 60
        opened.append(found := SimpleNamespace(held_bytes=0))
        return found

    files = open_files.OpenFiles()
    for name in "abab":
        files.get(name, open_slowly)
    assert len(opened) == 2
