"""Opening a file of any kind. To add one, name it in `native/kinds.py`, and list its reader in `native/readers.py`."""

from dataclasses import replace

from deployments.core.images import open_image
from deployments.core.source_file import SourceFile
from deployments.native.conversion import NEEDS_CONVERSION, Converted, Converter
from deployments.native.kinds import Kind, kind_of
from deployments.native.mail.unpacking import MAILS, unpacked
from deployments.native.readers import open_native
from deployments.rasterizer.file import File
from deployments.rasterizer.mail import MailFile
from deployments.rasterizer.pdf import Pdf
from deployments.settings import MAX_IMAGE_PIXELS


def open_file(data: memoryview, password: str | None = None, max_pixels: int = MAX_IMAGE_PIXELS) -> File:
    """All the steps at once, for a caller that has no pipeline."""
    source = SourceFile(data, password, max_pixels)
    if needs_conversion(kind := kind_of(source)):
        converted = convert(source, kind, Converter())
        source, kind = replace(source, data=memoryview(converted.data)), converted.kind
    file = reopen_file(source, kind)
    file.check()
    return file


def needs_conversion(kind: Kind) -> bool:
    return kind in NEEDS_CONVERSION | MAILS


def convert(source: SourceFile, kind: Kind, converter: Converter) -> Converted:
    data = bytes(source.data)
    return unpacked(data, kind, converter) if kind in MAILS else converter.convert(data, kind, source.password)


def reopen_file(source: SourceFile, kind: Kind | None = None) -> File:
    """Opens a file that needs no conversion, without checking it."""
    match kind := kind or kind_of(source):
        case "pdf":
            return Pdf(source.data, source.password)
        case "image":
            return open_image(source)
        case "mail":
            return MailFile(source, reopen_file)
    return open_native(source, kind)
