"""Mail as it is sent over the internet."""

import codecs
import re
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.policy import EmailPolicy
from typing import Any, cast

import webencodings

from deployments.core.decoding import decoded
from deployments.native.mail.message import Attachment, Mail
from deployments.native.text.files import paragraphs

_SHOWN = "From", "To", "Cc", "Bcc", "Date"
_SIGNATURES = "application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature"
_SOFT_BREAK = re.compile(
    r"(?m)(^>.*|^-- $)| \n(?![>\n]|-- $) ?"
)  # Quoted lines and a signature's mark stay as they are.
_BODIES = "text/plain", "text/html"


class _Policy(EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        """Older programs write a header in their own encoding, and do not name it."""
        if not value.isascii():
            value = _decoded(value.encode(errors="surrogateescape"), "utf-8")
        return super().header_fetch_parse(name, value)


# Every header is taken as text. Parsed as addresses or a date, a malformed one would come out empty.
_POLICY = _Policy(header_factory=HeaderRegistry(use_default_map=False))


def read(data: bytes) -> Mail:
    return _mail(message_from_bytes(data.removeprefix(codecs.BOM_UTF8), policy=_POLICY))


def _mail(message: Message) -> Mail:
    mail = Mail(str(message.get("Subject", "")), {name: ", ".join(message.get_all(name, [])) for name in _SHOWN})
    _add(mail, message)
    return mail


def _add(mail: Mail, part: Message) -> None:
    media_type, name = part.get_content_type(), part.get_filename()
    parts = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in part.defects):
        mail.omissions.append("The mail is cut short, so its end may be missing.")
    if media_type in ("message/rfc822", "message/global") and parts:
        mail.attachments.append(Attachment(name, media_type, _forwarded(part, parts[0])))
    elif media_type.startswith("message/") and parts:  # A report of delivery, which is all headers.
        mail.body += paragraphs("\n".join(map(str, parts)))
    elif parts:
        for inner in _preferred(parts) if media_type == "multipart/alternative" else parts:
            _add(mail, inner)
    elif _is_body(part):
        mail.body += [_text(part)] if media_type == "text/html" else paragraphs(_unwrapped(part))
    elif media_type not in _SIGNATURES:
        mail.attachments.append(Attachment(name, media_type, _bytes(part)))


def _is_body(part: Message) -> bool:
    is_text = part.get_content_type() in _BODIES
    return is_text and not part.get_filename() and part.get_content_disposition() != "attachment"


def _forwarded(part: Message, inner: Message) -> Mail | bytes:
    """Some programs encode a forwarded mail, though the standard forbids it, and the parser then sees only a body."""
    if part.get("Content-Transfer-Encoding", "").lower() != "base64" or inner.keys():
        return _mail(inner)
    inner["Content-Transfer-Encoding"] = "base64"
    return _bytes(inner)


def _preferred(alternatives: list[Message]) -> list[Message]:
    """The richest form of the text, which comes last, and whatever is no form of it, such as an invitation."""
    forms = [part for part in alternatives if part.get_content_maintype() == "multipart" or _is_body(part)]
    richest = [part for part in forms if any(_is_body(each) and _bytes(each).strip() for each in part.walk())][-1:]
    files = [each for part in alternatives if part not in richest for each in _files_in(part)]
    held = {_bytes(each) for part in richest for each in part.walk()} if files else set()
    return [*richest, *(each for each in files if each.is_multipart() or _bytes(each) not in held)]


def _files_in(part: Message) -> list[Message]:
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        return [each for inner in cast(list[Message], part.get_payload()) for each in _files_in(inner)]
    return [] if _is_body(part) else [part]


def _unwrapped(part: Message) -> str:
    """In `format=flowed`, a line that ends with a space was cut by the program, perhaps within a word."""
    text = _text(part).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() != "flowed":
        return text
    space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
    return _SOFT_BREAK.sub(lambda match: match[0] if match[1] else space, text)


def _bytes(part: Message) -> bytes:
    return cast(bytes, part.get_payload(decode=True))


def _text(part: Message) -> str:
    return _decoded(_bytes(part), part.get_content_charset("us-ascii"))


def _decoded(data: bytes, charset: str) -> str:
    """Mail names its encodings as the web does: `iso-8859-1` stands for Windows' own, with its € and its quotes."""
    encoding = charset != "us-ascii" and webencodings.lookup(charset)
    text = str(webencodings.decode(data, encoding)[0]) if encoding else ""
    is_mislabelled = charset == "utf-8" and not text.isascii() and text.replace("\ufffd", "").isascii()
    return text if text and not is_mislabelled else decoded(data) or text
