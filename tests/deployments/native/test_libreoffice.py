"""Files that LibreOffice converts. It saves the tests' own, too."""

import io
import os
import shutil
import subprocess
from datetime import date
from http.server import BaseHTTPRequestHandler
from zipfile import ZipFile

import psutil
import pytest
from openpyxl.styles.numbers import BUILTIN_FORMATS

from deployments.native import conversion, libreoffice, sandbox
from tests.deployments.native.files import deck, grey_picture, paragraph, saved, word, workbook
from tests.deployments.native.test_mail import eml
from tests.service import http_server, wait_until

RTF = rb"{\rtf1\ansi Hello\par}"
NAMESPACES = " ".join(
    [
        *(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "text", "table", "script")
        ),
        'xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"',
        'xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0" xmlns:dom="http://www.w3.org/2001/xml-events"',
        'xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2" xmlns:ooo="http://openoffice.org/2004/office"',
    ]
)

needs_libreoffice = pytest.mark.skipif(
    not (shutil.which("soffice") and sandbox.is_available()), reason="there is no LibreOffice, or no Landlock"
)


def open_document(kind, body, scripts="", **more):
    manifest = "urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    content = f"{scripts}<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    parts = {
        "content.xml": f'<office:document-content {NAMESPACES} office:version="1.2">{content}</office:document-content>'
    } | more
    types = {"/": media_type} | dict.fromkeys(parts, "text/xml")
    entries = "".join(f'<m:file-entry m:full-path="{name}" m:media-type="{type}"/>' for name, type in types.items())
    parts = {
        "mimetype": media_type,
        "META-INF/manifest.xml": f'<m:manifest xmlns:m="{manifest}" m:version="1.2">{entries}</m:manifest>',
    } | parts
    with ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return stream.getvalue()


@pytest.fixture(scope="module")
def saved_as(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libreoffice")

    def save(file, kin, suffix):
        (source := folder / f"file.{kin}").write_bytes(saved(file))
        profile = f"-env:UserInstallation={folder.as_uri()}/profile"
        subprocess.run(["soffice", profile, "--headless", "--convert-to", suffix, source], cwd=folder, check=True)
        return source.with_suffix(f".{suffix}").read_bytes()

    return save


@pytest.fixture
def web():
    """A server's address, and the requests that it has had."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline())

    with http_server(Handler) as port:
        yield f"http://127.0.0.1:{port}", asked


@needs_libreoffice
@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "kin", "suffix"),
    [
        (word(paragraph("Größe")), "docx", "doc"),
        (deck("Größe", "Two"), "pptx", "ppt"),
        (deck("Größe", "Two"), "pptx", "odp"),
        (workbook(["Item", "Größe"], ["Pears", 12.5]), "xlsx", "xls"),
    ],
)
def test_an_older_file_reads_as_its_newer_kin_does(surya, saved_as, monkeypatch, file, kin, suffix):
    calls, convert = [], libreoffice.converted
    monkeypatch.setattr(libreoffice, "converted", lambda *arguments: calls.append(1) or convert(*arguments))
    expected = surya.post(saved(file), format="markdown").text
    assert (surya.post(saved_as(file, kin, suffix), format="markdown").text, len(calls)) == (expected, 1)


@needs_libreoffice
@pytest.mark.slow
def test_an_old_workbook_s_short_date_is_in_no_country_s_order(surya, saved_as):
    book = workbook([date(2007, 8, 10), date(2007, 8, 10)])
    book.active["A1"].number_format, book.active["B1"].number_format = BUILTIN_FORMATS[14], "dd/mm/yyyy"
    assert "| 2007-08-10 | 10/08/2007 |" in surya.post(saved_as(book, "xlsx", "xls"), format="markdown").text


@needs_libreoffice
@pytest.mark.slow
def test_a_mail_s_attachment_is_converted_too(surya):
    assert surya.pages(eml(a_rtf=RTF))[1]["markdown"] == "Hello"


@needs_libreoffice
@pytest.mark.slow
def test_what_the_conversion_changes_gets_a_notice(surya):
    date = '<text:p><text:date text:date-value="2020-03-05">03/05/20</text:date></text:p>'
    hidden = '<text:section text:name="a" text:display="none"><text:p>Draft</text:p></text:section>'
    [page] = surya.pages(open_document("text", date + hidden))
    assert ["anew" in page["warnings"][0], "hidden section" in page["warnings"][1]] == [True, True]
    cell = '<table:table-cell table:formula="of:=1+TODAY()" office:value-type="float" office:value="5"/>'
    sheet = open_document("spreadsheet", f"<table:table><table:table-row>{cell}</table:table-row></table:table>")
    assert [len(page["notices"]) for page in surya.pages(eml(a_ods=sheet))] == [0, 1]


@pytest.fixture
def private(tmp_path):
    """Files on the service's machine."""
    (text := tmp_path / "private.txt").write_text("private words")
    (picture := tmp_path / "private.png").write_bytes(grey_picture(10).read())
    return text.as_uri(), picture.as_uri()


def frame(content):
    return f'<draw:frame svg:width="5cm" svg:height="5cm">{content}</draw:frame>'


def linking_text(text, picture):
    source = f'<text:section-source xlink:href="{text}" text:filter-name="Text"/>'
    frames = "".join(
        frame(f'<draw:{name} xlink:href="{url}"/>')
        for name, url in [("image", picture), ("object", text), ("floating-frame", text)]
    )
    return open_document(
        "text", f'<text:p>Hello{frames}</text:p><text:section text:name="a">{source}<text:p/></text:section>'
    )


def linking_sheet(text, picture):
    formulas = f"of:=WEBSERVICE(&quot;{text}&quot;)", f"of:=['{text}'#$Sheet1.A1]"
    cells = "".join(f'<table:table-cell table:formula="{formula}"/>' for formula in formulas)
    shown = frame(f'<draw:image xlink:href="{picture}"/>')
    row = (
        f"<table:table-row><table:table-cell><text:p>Hello</text:p>{shown}</table:table-cell>{cells}</table:table-row>"
    )
    return open_document("spreadsheet", f'<table:table table:name="a">{row}</table:table>')


def linking_slide(text, picture):
    frames = frame("<draw:text-box><text:p>Hello</text:p></draw:text-box>") + frame(
        f'<draw:image xlink:href="{picture}"/>'
    )
    return open_document("presentation", f"<draw:page>{frames}</draw:page>")


def linking_rtf(text, picture):
    fields = (
        rf'{{\field{{\*\fldinst {name} "{url}" \\d}}{{\fldrslt }}}}'
        for name, url in [("INCLUDEPICTURE", picture), ("INCLUDETEXT", text)]
    )
    return rf"{{\rtf1\ansi Hello{''.join(fields)}\par}}".encode()


@needs_libreoffice
@pytest.mark.slow
@pytest.mark.parametrize("linking", [linking_text, linking_sheet, linking_slide, linking_rtf])
def test_no_link_is_followed(surya, script, web, private, linking):
    url, asked = web
    for links in (private, (f"{url}/a.txt", f"{url}/a.png")):
        text = surya.post(linking(*links), format="text").text
        assert ("Hello" in text, "private words" in text, script.greys_asked(), asked) == (True, False, [], [])


def with_macro(trace):
    """It writes the file `trace` when it is opened."""
    link = "vnd.sun.star.script:Standard.a.Main?language=Basic&amp;location=document"
    listener = f'<script:event-listener script:language="ooo:script" script:event-name="dom:load" xlink:href="{link}"/>'
    library = 'xmlns:l="http://openoffice.org/2000/library"'
    code = f'Sub Main\nOpen "{trace}" For Output As #1\nClose #1\nEnd Sub'
    module = 'xmlns:s="http://openoffice.org/2000/script" s:name="a" s:language="StarBasic"'
    parts = {
        "Basic/script-lc.xml": f'<l:libraries {library}><l:library l:name="Standard"/></l:libraries>',
        "Basic/Standard/script-lb.xml": f'<l:library {library} l:name="Standard"><l:element l:name="a"/></l:library>',
        "Basic/Standard/a.xml": f"<s:module {module}>{code}</s:module>",
    }
    scripts = f"<office:scripts><office:event-listeners>{listener}</office:event-listeners></office:scripts>"
    return open_document("text", "<text:p>Hello</text:p>", scripts, **parts)


@needs_libreoffice
@pytest.mark.slow
def test_no_macro_runs(surya, tmp_path):
    assert surya.post(with_macro(tmp_path / "trace"), format="text").text == "Hello\n"
    assert not (tmp_path / "trace").exists()


@pytest.mark.skipif(not sandbox.is_available(), reason="the kernel has no Landlock")
def test_a_conversion_that_takes_too_long_is_ended_with_all_its_processes(surya, monkeypatch, tmp_path):
    (program := tmp_path / "soffice").write_text(f"#!/bin/sh\nsleep {(seconds := f'600.{os.getpid()}')} &\nwait\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(conversion, "MAX_LIBREOFFICE_S", 1)
    assert "took too long" in surya.post(RTF).json()["error"]["message"]
    wait_until(lambda: all(each.info["cmdline"] != ["sleep", seconds] for each in psutil.process_iter(["cmdline"])))


def test_without_libreoffice_the_refusal_names_the_package(surya, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    error = surya.post(RTF).json()["error"]
    assert (error["code"], "libreoffice-writer" in error["message"]) == ("needs_libreoffice", True)


def test_a_locked_open_document_file_is_named_as_that(surya):
    locked = open_document("text", "", **{"META-INF/manifest.xml": "<manifest:encryption-data/>"})
    assert surya.post(locked).json()["error"]["code"] == "locked_file"


EQUATION = rb"{\rtf1\ansi Area {\mmath{\*\moMath{\msSup{\me{\mr k}}{\msup{\mr 2}}}}} in all\par}"


@needs_libreoffice
@pytest.mark.slow
def test_an_equation_is_converted_too(surya):
    assert surya.post(EQUATION, format="markdown").text == "Area $k^{2}$ in all\n"


def test_a_libreoffice_that_would_drop_an_equation_is_not_given_one(surya, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda _: f"{tmp_path}/program/soffice")
    assert "libreoffice-math" in surya.post(EQUATION).json()["error"]["message"]


def test_without_a_sandbox_libreoffice_is_not_run(surya, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda _: f"{tmp_path}/program/soffice")
    monkeypatch.setattr(sandbox, "is_available", lambda: False)
    assert "`sandbox_libreoffice: false`" in surya.post(RTF).json()["error"]["message"]
