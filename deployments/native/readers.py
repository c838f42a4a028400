"""Opening a file with the reader of its kind. docs/office.md says what comes of each."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.native.file import NativeFile
from deployments.native.kinds import ZIP, Kind
from deployments.native.limits import Allowance
from deployments.native.pictures import Pictures

_OPEN_XML = "Office Open XML"
# For each kind: its name in a refusal, its pages' `model`, and the function that reads it.
_READERS: dict[Kind, tuple[str, str, str]] = {
    "docx": ("Word", _OPEN_XML, "word.pages:read"),
    "pptx": ("PowerPoint", _OPEN_XML, "powerpoint:read"),
    "xlsx": ("Excel", _OPEN_XML, "excel.workbook:read"),
    "epub": ("EPUB", "EPUB", "text.epub:read"),
    "html": ("HTML", "HTML", "text.files:read_html"),
    "markdown": ("Markdown", "Markdown", "text.files:read_markdown"),
    "text": ("text", "Plain text", "text.files:read_plain"),
    "csv": ("CSV", "CSV", "text.files:read_csv"),
    "tsv": ("TSV", "TSV", "text.files:read_csv"),
}
_HELD_PER_BYTE = 4  # Of XML or text, in memory once it is read. That is for a workbook, and most others hold less.


def open_native(source: SourceFile, kind: Kind) -> NativeFile:
    name, model, reader = _READERS[kind]
    module, _, function = reader.partition(":")
    read = getattr(import_module(f"{__package__}.{module}"), function)  # Each library takes time and memory to import.
    stream, pictures = io.BytesIO(source.data), Pictures(source.max_image_pixels)
    with damage_refused(name):
        if source.data[: len(ZIP)] == ZIP:
            (allowance := Allowance()).add_archive(stream)
            size = allowance.xml_bytes
        else:
            Allowance().add_text(size := len(source.data), kind)
        pages = read(stream, pictures)
    return NativeFile(pages, pictures, model, held_bytes=_HELD_PER_BYTE * size + pictures.held_bytes)


@contextmanager
def damage_refused(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # The libraries have no common exception.
        raise Refusal("damaged_file", f"The {name} file is damaged: a part is missing or malformed.") from error
