"""Office files for the tests."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import openpyxl
import pptx
import xlsxwriter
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


def rewritten(data, edit):
    """The file with its parts, by name, passed through `edit`, which may add or drop some."""
    with ZipFile(io.BytesIO(data)) as source, ZipFile(stream := io.BytesIO(), "w", ZIP_DEFLATED) as target:
        for name, content in edit({name: source.read(name) for name in source.namelist()}).items():
            target.writestr(name, content)
    return stream.getvalue()


def written(fill):
    """A workbook from XlsxWriter, which stores rich text and a chart's figures as Excel does."""
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
        fill(book, book.add_worksheet("Sales"))
    return stream.getvalue()


def styled(text, properties):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def listed(*levels):
    """A document with a list for each level's XML, and an item in each."""
    numbers = range(90, 90 + len(levels))
    item = '<w:p><w:pPr><w:numPr><w:numId w:val="{}"/></w:numPr></w:pPr>' + run("Item") + "</w:p>"
    document = word("".join(map(item.format, numbers)))
    definitions = "".join(
        f'<w:abstractNum w:abstractNumId="{id}"><w:lvl w:ilvl="0">{level}</w:lvl></w:abstractNum>'
        f'<w:num w:numId="{id}"><w:abstractNumId w:val="{id}"/></w:num>'
        for id, level in zip(numbers, levels, strict=True)
    )
    document.part.numbering_part.element.extend(word(definitions).element.body[:-1])
    return document


def fill_shape(shape, paragraphs):
    """Replaces a slide's shape's paragraphs with this XML."""
    body = shape.text_frame._txBody
    body.clear_content()
    body.extend(parse_xml(f"<a:txBody {NAMESPACES}>{paragraphs}</a:txBody>"))
