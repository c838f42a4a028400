"""Telling what a file is from its container, and never from what it happens to hold."""

import io
import re
from typing import Literal
from zipfile import BadZipFile, ZipFile

import chardet
import olefile

from deployments.core.images import image_format
from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.options import TextFormat

OpenXml = Literal["docx", "pptx", "xlsx"]
OlderOffice = Literal["doc", "ppt", "xls", "xlsb", "odt", "odp", "ods", "rtf"]
# `locked` is an encrypted docx, pptx or xlsx. `mail` is no user's file, but an `eml` or `msg` that has been unpacked.
Kind = Literal["pdf", "image", "epub", "eml", "msg", "mail", "locked"] | OpenXml | OlderOffice | TextFormat

ZIP, _COMPOUND_FILE = b"PK\3\4", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_HEAD = 2**16  # Bytes. Room for a mail's headers, or for those that a web server has left before a PDF.
_MAC_HEADER = 128  # Bytes that MacBinary puts before a file. Any longer preamble is text, or else another container.
_TRAILER = 4096  # Bytes, from a PDF's end-of-file marker on.

_BY_FOLDER: dict[str, Kind] = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_BY_STREAM: dict[str, Kind] = {
    "EncryptedPackage": "locked",
    "__properties_version1.0": "msg",
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
    "Book": "xls",
}
_BY_MIMETYPE: dict[bytes, Kind] = {
    b"application/epub+zip": "epub",
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.presentation": "odp",
    b"application/vnd.oasis.opendocument.spreadsheet": "ods",
}
_OFFICE_PART = re.compile(rb"\[Content_Types\]\.xml|(?:word|ppt|xl)/[\w/]+\.xml|mimetypeapplication/")
_MAIL_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:From |[\w-]+:)")
_MAIL_HEADER = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?(from|to|subject|message-id|received|return-path):")
_MIN_MAIL_HEADERS = 2  # Different ones. Any note may begin with "To:".
_NEXT_IN_MAILBOX = re.compile(rb"\n\r?\nFrom [^\n]{1,200}\n[\w-]{1,80}:")
_HTML = re.compile(rb"(?i)<(?:!doctype html|html|head|body|table)\b")
NAME_IT = "A text file is read only if its name, its media type or `text_format` says what it is."


def kind_of(source: SourceFile) -> Kind:
    data, head = source.data, bytes(source.data[:_HEAD])
    if not head:
        raise Refusal("empty_file", "The file is empty.")
    if head.startswith(b"%PDF-"):
        return "pdf"
    if image_format(head):
        return "image"
    if head.startswith(ZIP):
        return _kind_of_zip(data)
    if head.startswith(_COMPOUND_FILE):
        return _kind_of_compound_file(data)
    if head.startswith(b"{\\rtf"):
        return "rtf"
    if source.text_format:
        return source.text_format
    if _is_mail(head):
        if head.startswith(b"From ") and _NEXT_IN_MAILBOX.search(data):
            raise _unknown("a mailbox (mbox). Send each mail by itself, as an `eml`.")
        return "eml"
    preamble, marker, _ = head.partition(b"%PDF-")
    if marker and b"\0" not in preamble[_MAC_HEADER:] and b"%%EOF" in bytes(data[-_TRAILER:]):
        return "pdf"
    raise _unknown(_described(head))


def _kind_of_zip(data: memoryview) -> Kind:
    try:
        archive = ZipFile(io.BytesIO(data))
        names = archive.namelist()
        mimetype = archive.open("mimetype").read(_TRAILER) if "mimetype" in names else b""
    except (BadZipFile, ValueError, RuntimeError):
        if _OFFICE_PART.search(data[:_TRAILER]):
            raise Refusal("damaged_file", "The Office file is damaged or cut short.") from None
        names, mimetype = [], b""
    folder = next((top for name in names if (top := name.partition("/")[0]) in _BY_FOLDER), None)
    if folder and "[Content_Types].xml" in names:
        return "xlsb" if "xl/workbook.bin" in names else _BY_FOLDER[folder]
    if kind := _BY_MIMETYPE.get(mimetype.strip().removesuffix(b"-template")):
        return kind
    raise _unknown("a zip archive. Unpack it, and send each file by itself.")


def _kind_of_compound_file(data: memoryview) -> Kind:
    """By the streams at its top. Deeper ones belong to what is attached or embedded."""
    try:
        streams = {entry.name.lower() for entry in olefile.OleFileIO(io.BytesIO(data)).root.kids}
    except Exception as error:  # The library has no common exception.
        raise Refusal("damaged_file", "The Office or Outlook file is damaged or cut short.") from error
    if kind := next((kind for name, kind in _BY_STREAM.items() if name.lower() in streams), None):
        return kind
    raise _unknown("a Microsoft compound file, of a program other than Word, PowerPoint, Excel and Outlook.")


def _is_mail(head: bytes) -> bool:
    headers = re.split(rb"\n\r?\n", head, maxsplit=1)[0]
    names = {name.lower() for name in _MAIL_HEADER.findall(headers)}
    return bool(_MAIL_START.match(head)) and len(names) >= _MIN_MAIL_HEADERS


def _described(head: bytes) -> str:
    found = chardet.detect(head)
    if found["encoding"]:
        return f"{'a web page' if _HTML.search(head) else 'text'}. {NAME_IT}"
    return f"of the type {found['mime_type']}."


def _unknown(what: str) -> Refusal:
    return Refusal("unknown_format", f"The file is neither a PDF nor an image, an Office file or a mail: it is {what}")
