"""Mail as Outlook saves it."""

from dataclasses import replace
from email.header import decode_header, make_header
from email.utils import format_datetime

import olefile
from oxmsg import Message
from oxmsg.attachment import Attachment as MsgAttachment
from oxmsg.properties import Properties
from oxmsg.recipient import Recipient
from oxmsg.storage import Storage

from deployments.native.mail import eml
from deployments.native.mail.message import Attachment, Mail
from deployments.native.text.files import paragraphs

# As [MS-OXPROPS] numbers them:
_RECIPIENT_TYPE, _DISPLAY_NAME, _SHORT_FILENAME, _RTF_BODY = 0x0C15, 0x3001, 0x3704, 0x1009
_SENDER_NAME, _SENDER_ADDRESS = 0x0C1A, 0x5D01
_RECIPIENT_TYPES = {1: "To", 2: "Cc", 3: "Bcc"}
_EMBEDDED = "__substg1.0_3701000D"  # The storage, within an attachment's, of a forwarded mail or an OLE object.
_EMBEDDED_MAIL = 5  # Such an attachment's method.
_ATTACH_METHOD = 0x3705


class _Forwarded(Message):
    """The library opens only the outermost mail. An inner one differs by a shorter header before its properties."""

    @property
    def properties(self) -> Properties:
        return Properties(self._storage, properties_header_offset=24)


def read(data: bytes) -> Mail:
    storage = Storage.from_ole(olefile.OleFileIO(data))
    return _mail(Message(storage), storage)


def _mail(message: Message, storage: Storage) -> Mail:
    headers = {"From": _sender(message)}
    for name in _RECIPIENT_TYPES.values():
        chosen = (each for each in message.recipients if _header_of(each) == name)
        headers[name] = ", ".join(_address(each.name, each.email_address) for each in chosen)
    headers["Date"] = format_datetime(message.sent_date) if message.sent_date else ""
    body = [html] if (html := message.html_body) else list(paragraphs(message.body or ""))
    mail = Mail(message.subject, headers, body, [_attachment(each) for each in storage.iter_attachment_storages()])
    match mail.attachments:
        case [Attachment(media_type="multipart/signed", content=bytes(signed))]:  # All of it, as it was signed.
            return replace(eml.read(signed), subject=mail.subject, headers=headers)
    if not body and message.properties.binary_prop_value(_RTF_BODY):
        mail.omissions.append("The mail's body is stored only as Outlook's rich text, and was not read.")
    return mail


def _sender(message: Message) -> str:
    """Within one Exchange server the library gives the sender's path in the directory, where a reader wants this."""
    name, address = map(message.properties.str_prop_value, (_SENDER_NAME, _SENDER_ADDRESS))
    sender = str(make_header(decode_header(message.sender or "")))
    return _address(name or "", address or "") if "</o=" in sender.lower() else sender


def _header_of(recipient: Recipient) -> str:
    return _RECIPIENT_TYPES.get(recipient.properties.int_prop_value(_RECIPIENT_TYPE) or 0, "To")


def _address(name: str, address: str) -> str:
    return f"{name} <{address}>" if name and address and name != address else name or address


def _attachment(storage: Storage) -> Attachment:
    attachment = MsgAttachment(storage)
    text_of = attachment.properties.str_prop_value
    name = attachment.file_name or text_of(_DISPLAY_NAME) or text_of(_SHORT_FILENAME)
    if attachment.properties.int_prop_value(_ATTACH_METHOD) == _EMBEDDED_MAIL:
        [inner] = [each for each in storage.storages if each.name.upper() == _EMBEDDED.upper()]
        return Attachment(name, None, _mail(_Forwarded(inner), inner))
    return Attachment(name, attachment.mime_type, attachment.file_bytes)
