"""Office files for the tests."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import openpyxl
import pptx
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests import samples
from tests.playback import grey_pdf

NAMESPACES = nsdecls("w", "r", "m", "a", "wp") + (
    ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml"'
)


def saved(file):
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def grey_picture(grey):
    """The played-back model reads it as `grey N`."""
    return io.BytesIO(samples.saved(samples.scan(grey_pdf(grey))))


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


def word(body="", **parts):
    """A document from its body's XML, and from that of other parts, such as `footnotes`."""
    document = docx.Document()
    for element in list(parse_xml(f"<w:body {NAMESPACES}>{body}</w:body>")):
        document.element.body.sectPr.addprevious(element)
    for name, xml in parts.items():
        kind = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{name}+xml"
        blob = f"<w:{name} {NAMESPACES}>{xml}</w:{name}>".encode()
        part = Part(PackURI(f"/word/{name}.xml"), kind, blob, document.part.package)
        document.part.relate_to(part, f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{name}")
    return document


def deck(*titles):
    """Each slide has a title and an empty body."""
    presentation = pptx.Presentation()
    for title in titles:
        presentation.slides.add_slide(presentation.slide_layouts[1]).shapes.title.text = title
    return presentation


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.title = "Sales"
    for row in rows:
        book.active.append(row)
    return book


def edited(data, name, edit):
    """The file with one part's bytes passed through `edit`."""
    with ZipFile(io.BytesIO(data)) as source, ZipFile(stream := io.BytesIO(), "w", ZIP_DEFLATED) as target:
        for part in source.namelist():
            target.writestr(part, edit(source.read(part)) if part == name else source.read(part))
    return stream.getvalue()
