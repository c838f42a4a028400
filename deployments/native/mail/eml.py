"""Mail as it is sent over the internet."""

import codecs
from email import message_from_bytes
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.policy import default
from typing import cast

import webencodings

from deployments.core.decoding import decoded
from deployments.native.mail.message import Attachment, Mail
from deployments.native.text.files import paragraphs

# Every header is taken as text. Parsed as addresses or a date, a malformed one would come out empty.
_POLICY = default.clone(header_factory=HeaderRegistry(use_default_map=False))
_SHOWN = "From", "To", "Cc", "Bcc", "Date"
_SIGNATURES = "application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature"
_CUT_SHORT = "CloseBoundaryNotFoundDefect"


def read(data: bytes) -> Mail:
    return _mail(message_from_bytes(data.removeprefix(codecs.BOM_UTF8), policy=_POLICY))


def _mail(message: Message) -> Mail:
    mail = Mail(str(message.get("Subject", "")), {name: ", ".join(message.get_all(name, [])) for name in _SHOWN})
    _add(mail, message)
    return mail


def _add(mail: Mail, part: Message) -> None:
    media_type, name = part.get_content_type(), part.get_filename()
    parts = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    if any(type(defect).__name__ == _CUT_SHORT for defect in part.defects):
        mail.omissions.append("The mail is cut short, so its end may be missing.")
    if media_type in ("message/rfc822", "message/global") and parts:
        mail.attachments.append(Attachment(name, media_type, _forwarded(part, parts[0])))
    elif media_type.startswith("message/") and parts:  # A report of delivery, which is all headers.
        mail.body += paragraphs("\n".join(map(str, parts)))
    elif parts:
        for inner in _preferred(parts) if media_type == "multipart/alternative" else parts:
            _add(mail, inner)
    elif media_type in ("text/plain", "text/html") and not name and part.get_content_disposition() != "attachment":
        mail.body += [_text(part)] if media_type == "text/html" else paragraphs(_text(part))
    elif media_type not in _SIGNATURES:
        mail.attachments.append(Attachment(name, media_type, cast(bytes, part.get_payload(decode=True))))


def _forwarded(part: Message, inner: Message) -> Mail | bytes:
    """Some programs encode a forwarded mail, though the standard forbids it, and the parser then sees only a body."""
    if part.get("Content-Transfer-Encoding", "").lower() != "base64" or inner.keys():
        return _mail(inner)
    inner["Content-Transfer-Encoding"] = "base64"
    return cast(bytes, inner.get_payload(decode=True))


def _preferred(alternatives: list[Message]) -> list[Message]:
    """The richest form of the text, which comes last, and whatever is no form of it, such as an invitation."""
    is_text = ("multipart/", "text/html", "text/plain")
    texts = [part for part in alternatives if part.get_content_type().startswith(is_text) and not part.get_filename()]
    filled = [part for part in texts if part.is_multipart() or _text(part).strip()]
    return [*filled[-1:], *(part for part in alternatives if part not in texts)]


def _text(part: Message) -> str:
    """Mail names its encodings as the web does: `iso-8859-1` stands for Windows' own, with its € and its quotes."""
    data, charset = cast(bytes, part.get_payload(decode=True)), part.get_content_charset("us-ascii")
    encoding = charset != "us-ascii" and webencodings.lookup(charset)
    return str(webencodings.decode(data, encoding)[0]) if encoding else decoded(data) or ""
