"""Files that are not drawn, opened and read page by page, on ten times the rows, paragraphs or attachments."""

import copy
import gc
import io
import time
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from statistics import median
from typing import Any

import docx
import pptx
import xlsxwriter

from bench.compare.contenders import Comparison
from deployments.core.source_file import SourceFile
from deployments.native.file import NativeFile
from deployments.native.kinds import Kind
from deployments.native.readers import open_native
from deployments.options import Options
from deployments.rasterizer.files import open_file
from deployments.rasterizer.mail import MailFile

_SENTENCE = "The harbour trust met in May, and agreed to dredge the inner basin before the autumn tides."


def _saved(file: Any) -> bytes:
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def _sheet(rows: int) -> bytes:
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
        sheet, money = book.add_worksheet(), book.add_format({"num_format": "#,##0.00"})
        sheet.write_row(0, 0, ["Ship", "Port", "Tons", "Dues"])
        for row in range(1, rows + 1):
            sheet.write_row(row, 0, [f"Ship {row}", "Dover", row])
            sheet.write(row, 3, row * 1.5, money)
    return stream.getvalue()


def _paragraphs(count: int) -> bytes:
    """With no page break, as most programs but Word save them."""
    document = docx.Document()
    kinds = [document.add_paragraph(_SENTENCE, style)._p for style in ("Heading 2", None, None, "List Number", None)]
    end = document.element.body.sectPr
    for number in range(len(kinds), count):
        end.addprevious(copy.deepcopy(kinds[number % len(kinds)]))
    return _saved(document)


def _table(rows: int) -> bytes:
    document = docx.Document()
    first = document.add_table(1, 3).rows[0]
    for cell, text in zip(first.cells, ("Ship", "Dover", "90"), strict=True):
        cell.text = text
    first._tr.getparent().extend(copy.deepcopy(first._tr) for _ in range(rows - 1))
    return _saved(document)


def _slides(count: int) -> bytes:
    deck = pptx.Presentation()
    for number in range(count):
        title, body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
        title.text, body.text = f"Ship {number}", "\n".join([_SENTENCE] * 3)
    return _saved(deck)


def _mail(attachments: int) -> bytes:
    mail, sheet = EmailMessage(), _sheet(20)
    mail["From"], mail["To"], mail["Subject"] = "ada@example.com", "trust@example.com", "Dues"
    mail.set_content(_SENTENCE)
    for number in range(attachments):
        mail.add_attachment(sheet, "application", "octet-stream", filename=f"dues-{number}.xlsx")
    return mail.as_bytes()


def _csv(rows: int) -> bytes:
    return ("Ship,Port,Tons\n" + "".join(f"Ship {row},Dover,{row}\n" for row in range(rows))).encode()


def _html(paragraphs: int) -> bytes:
    return f"<html><body>{f'<p>{_SENTENCE} <b>Agreed.</b></p>' * paragraphs}</body></html>".encode()


# How each is made, the smaller of its two sizes, and its kind if only a name would tell that.
_FILES: dict[str, tuple[Callable[[int], bytes], int, Kind | None]] = {
    "rows of a sheet": (_sheet, 2000, None),
    "rows of a CSV file": (_csv, 2000, "csv"),
    "rows of a Word table": (_table, 1000, None),
    "paragraphs in Word": (_paragraphs, 2000, None),
    "paragraphs in HTML": (_html, 2000, "html"),
    "slides": (_slides, 100, None),
    "attachments": (_mail, 30, None),
}


def _cpu_seconds(data: bytes, kind: Kind | None) -> float:
    gc.collect()
    started = time.process_time()
    file = open_native(SourceFile(memoryview(data)), kind) if kind else open_file(memoryview(data))
    assert isinstance(file, NativeFile | MailFile)
    for number in range(1, file.page_count + 1):
        file.native_page(number, Options())
    return time.process_time() - started


def _each_kind(rounds: int) -> Iterator[Comparison]:
    for name, (make, count, kind) in _FILES.items():
        few, many = make(count), make(10 * count)
        _cpu_seconds(few, kind)  # The first file of a kind imports its library.
        turns = [(_cpu_seconds(many, kind), _cpu_seconds(few, kind)) for _ in range(rounds)]
        large, small = map(list, zip(*turns, strict=True))
        yield Comparison("native_10x", large, small, "CPU s", f"the worst kind: {10 * count} and {count} {name}")


def compare(rounds: int) -> Iterator[Comparison]:
    yield max(_each_kind(rounds), key=lambda kind: median(kind.ratios))
