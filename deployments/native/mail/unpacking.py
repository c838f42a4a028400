"""A mail as a row of plain files: its own text as HTML, and then each attachment, converted if it needs that."""

import io
import mimetypes
from collections import Counter
from importlib import import_module
from typing import NamedTuple

from pydantic import BaseModel

from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.native.conversion import NEEDS_CONVERSION, Converted, Converter
from deployments.native.kinds import NAME_IT, ZIP, Kind, kind_of
from deployments.native.limits import Allowance
from deployments.native.mail.message import Attachment, Mail
from deployments.native.readers import damage_refused
from deployments.options import TEXT_SUFFIXES, Options

MAX_MAIL_MB = 200  # No mail server takes more, and parsing holds several copies of it.
MAX_ATTACHMENTS = 1000  # With those of forwarded mails.
MAX_FORWARDS = 5  # Mails within each other.

MAILS: set[Kind] = {"eml", "msg"}
_MAX_NAME = 200  # Characters. It stands on every page of the attachment.
_COUNT_BYTES = 8  # For the length of the index, which comes first.


class Part(NamedTuple):
    attachment: str | None
    kind: Kind
    start: int
    end: int
    caveats: tuple[str, ...]


class Index(BaseModel):
    parts: list[Part] = []
    omissions: list[str] = []


def unpacked(data: bytes, kind: Kind, converter: Converter) -> Converted:
    """In one buffer, which never leaves the service. `contents` takes it apart."""
    unpacker = _Unpacker(converter)
    unpacker.add_mail(_parsed(data, kind), None, 0)
    index = unpacker.index.model_dump_json().encode()
    return Converted(b"".join([len(index).to_bytes(_COUNT_BYTES), index, unpacker.files.getbuffer()]), "mail")


def contents(data: memoryview) -> tuple[Index, memoryview]:
    """The index, and the bytes that its parts point into."""
    end = _COUNT_BYTES + int.from_bytes(data[:_COUNT_BYTES])
    return Index.model_validate_json(bytes(data[_COUNT_BYTES:end])), data[end:]


def unread(attachment: str, refusal: Refusal) -> str:
    hint = " Send it by itself, with its password." if refusal.code == "password_required" else ""
    return f"The attachment “{attachment}” was not read. {refusal.message.removesuffix(NAME_IT).strip()}{hint}"


class _Unpacker:
    def __init__(self, converter: Converter) -> None:
        self.index, self.files = Index(), io.BytesIO()
        self._converter, self._allowance, self._attachments = converter, Allowance(), 0

    def add_mail(self, mail: Mail, path: str | None, depth: int) -> None:
        if depth > MAX_FORWARDS:
            raise Refusal("file_too_large", f"It is forwarded within more than {MAX_FORWARDS} mails.")
        if self._attachments + len(mail.attachments) > MAX_ATTACHMENTS:
            raise Refusal("file_too_large", f"The mail has more than {MAX_ATTACHMENTS:,} attachments.")
        self._attachments += len(mail.attachments)
        names = _names(mail.attachments)
        # The byte order mark overrules whatever encoding the body's own HTML names.
        self._add_file(mail.html(names).encode("utf-8-sig", "replace"), "html", path)
        self.index.omissions += [f"In “{path}”: {omission}" if path else omission for omission in mail.omissions]
        for name, attachment in zip(names, mail.attachments, strict=True):
            inner = f"{path}/{name}" if path else name
            try:
                self._add_attachment(attachment, inner, depth)
            except Refusal as refusal:
                self.index.omissions.append(unread(inner, refusal))

    def _add_attachment(self, attachment: Attachment, path: str, depth: int) -> None:
        if (content := attachment.content) is None:
            raise Refusal("unknown_format", "It is a link or an embedded object, and not a file.")
        if isinstance(content, Mail):
            self.add_mail(content, path, depth + 1)
            return
        text_format = Options().for_file(attachment.name, attachment.media_type).text_format
        kind = kind_of(SourceFile(memoryview(content), text_format=text_format))
        if kind in MAILS:
            self.add_mail(_parsed(content, kind), path, depth + 1)
        elif kind in NEEDS_CONVERSION:
            converted = self._converter.convert(content, kind)
            self._add_file(converted.data, converted.kind, path, converted.caveats)
        else:
            self._add_file(content, kind, path)

    def _add_file(self, data: bytes, kind: Kind, path: str | None, caveats: tuple[str, ...] = ()) -> None:
        if kind in TEXT_SUFFIXES.values():
            self._allowance.add_text(len(data), kind)
        elif data.startswith(ZIP):
            with damage_refused("Office"):
                self._allowance.add_archive(io.BytesIO(data))
        start = self.files.tell()
        self.index.parts.append(Part(path, kind, start, start + self.files.write(data), caveats))


def _parsed(data: bytes, kind: Kind) -> Mail:
    if len(data) > MAX_MAIL_MB * 2**20:
        raise Refusal("file_too_large", f"The mail is over {MAX_MAIL_MB} MB.")
    with damage_refused("mail"):
        mail: Mail = import_module(f"{__package__}.{kind}").read(data)
    return mail


def _names(attachments: list[Attachment]) -> list[str]:
    """No two alike, so that a page's `attachment` says which is meant."""
    names, seen = [], Counter[str]()
    for attachment in attachments:
        subject = attachment.content.subject if isinstance(attachment.content, Mail) else None
        unnamed = f"unnamed{mimetypes.guess_extension(attachment.media_type or '') or ''}"
        name = " ".join((attachment.name or subject or "").split())[:_MAX_NAME].encode(errors="replace").decode()
        seen[name := name or unnamed] += 1
        names.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return names
