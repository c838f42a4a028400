"""Word, PowerPoint and Excel files, read from their own content. docs/office.md says what comes of each."""

import io
import re
from importlib import import_module
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.native.file import OfficeFile
from deployments.native.pictures import Pictures

MAX_UNPACKED_MB = 1024  # The libraries hold every part in memory.
MAX_XML_MB = 100  # Parsing this much takes up to a minute, and a rasterizer is taken for hung after two.
MAX_PARTS = 50_000  # Ten for each of 5,000 slides.

# By the folder that holds its content: the application, and the module that reads its files.
_FORMATS = {"word": ("Word", "word.pages"), "ppt": ("PowerPoint", "powerpoint"), "xl": ("Excel", "excel.workbook")}
_ZIP, _COMPOUND_FILE = b"PK\3\4", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PART_NAME = re.compile(rb"\[Content_Types\]\.xml|(?:word|ppt|xl)/[\w/]+\.xml")
_STRICT = b"http://purl.oclc.org/ooxml/"
_HEAD = 4096  # Bytes of a file or a part, enough to tell its kind.
_HELD_PER_XML_BYTE = 4  # In memory once it is read. That is for a workbook, and the others hold less.
_SAVE_AGAIN = "Save it as docx, pptx, xlsx or PDF."


def open_office(source: SourceFile) -> OfficeFile | None:
    head = bytes(source.data[:_HEAD])
    if head.startswith(_COMPOUND_FILE):
        _refuse_compound_file(source.data)
    if not head.startswith(_ZIP):
        return None
    stream = io.BytesIO(source.data)
    try:
        archive = ZipFile(stream)
    except (BadZipFile, ValueError, NotImplementedError):
        if _PART_NAME.search(head):
            raise Refusal("damaged_file", "The Office file is damaged or cut short.") from None
        return None
    names = archive.namelist()
    folder = next((top for name in names if (top := name.partition("/")[0]) in _FORMATS), None)
    if not folder or "[Content_Types].xml" not in names:
        return None
    application, module = _FORMATS[folder]
    read = import_module(f"{__package__}.{module}").read  # Each library takes time and memory to import.
    pictures = Pictures(source.max_image_pixels)
    try:
        xml_bytes = _check(archive)
        pages = read(stream, pictures)
        return OfficeFile(pages, pictures, held_bytes=_HELD_PER_XML_BYTE * xml_bytes + pictures.held_bytes)
    except Refusal:
        raise
    except Exception as error:  # The libraries have no common exception.
        raise Refusal("damaged_file", f"The {application} file is damaged: a part is missing or malformed.") from error


def _refuse_compound_file(data: memoryview) -> None:
    """Both encrypted and old files come in this container. The names of its streams tell them apart."""

    def has_stream(name: str) -> bool:
        return bool(re.search(f"{name}\0".encode("utf-16-le"), data))

    if has_stream("EncryptedPackage"):
        raise Refusal("locked_file", "The Office file is locked with a password. Save a copy without one.")
    if any(map(has_stream, ("WordDocument", "PowerPoint Document", "Workbook", "Book"))):
        raise Refusal("unknown_format", f"The file is in an old binary Office format (doc, ppt or xls). {_SAVE_AGAIN}")


def _check(archive: ZipFile) -> int:
    """Returns the size of its XML. Goes by the sizes that the archive states, which `zipfile` does not read beyond."""
    parts = archive.infolist()
    if len(parts) > MAX_PARTS:
        raise Refusal("file_too_large", f"The Office file has more than {MAX_PARTS:,} parts.")
    if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 2**20:
        raise Refusal("file_too_large", f"The Office file unpacks to more than {MAX_UNPACKED_MB} MB.")
    if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
        raise BadZipFile("Office knows no other compression.")
    xml_bytes = sum(part.file_size for part in parts if _is_xml(archive, part))
    if xml_bytes > MAX_XML_MB * 2**20:
        raise Refusal("file_too_large", f"The Office file unpacks to more than {MAX_XML_MB} MB of XML.")
    if "xl/workbook.bin" in archive.namelist():
        raise Refusal("unknown_format", f"The file is a binary Excel workbook (xlsb). {_SAVE_AGAIN}")
    if _STRICT in _head(archive, archive.getinfo("_rels/.rels")):
        raise Refusal("unknown_format", "The file is Strict Open XML. Save it as an ordinary docx, pptx or xlsx.")
    return xml_bytes


def _is_xml(archive: ZipFile, part: ZipInfo) -> bool:
    """A part may have any name, so this looks at what follows its byte order mark and spaces."""
    return _head(archive, part).lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] in (b"<", b"")


def _head(archive: ZipFile, part: ZipInfo) -> bytes:
    with archive.open(part) as content:
        return content.read(_HEAD)
