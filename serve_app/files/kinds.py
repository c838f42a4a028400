"""Which of a folder's files are skipped, and why. The service knows a file by its bytes, so most are sent to it."""

from pathlib import PurePosixPath

from deployments.errors import Refusal
from deployments.options import TEXT_SUFFIXES

_DRAWN = ".pdf .png .jpg .jpeg .jfif .tif .tiff .webp .gif .bmp .avif .heic .heif"
_NOT_DRAWN = ".docx .docm .doc .odt .rtf .pptx .pptm .ppsx .potx .ppt .odp .xlsx .xlsm .xlsb .xls .ods .eml .msg .epub"
SUFFIXES = (*_DRAWN.split(), *_NOT_DRAWN.split(), *TEXT_SUFFIXES)
# These are often huge, and not worth fetching only to be refused.
_NEVER_READ = {
    "an archive": ".zip .7z .rar .tar .gz .tgz .bz2 .xz .zst",
    "a whole mailbox": ".pst .ost",
    "a video": ".mp4 .m4v .mov .avi .mkv .wmv .webm .mpg .mpeg",
    "a sound recording": ".mp3 .m4a .wav .flac .ogg .wma",
    "a program": ".exe .dll .msi",
    "a disk image": ".iso .dmg .vhd .vhdx .vmdk",
}
_NO_DOCUMENT = "unknown_format", "empty_file", "file_too_large"


def is_document(name: str) -> bool:
    """Whether it is named as a kind of file that is read."""
    return _suffix(name) in SUFFIXES


def must_be_read(name: str) -> bool:
    """Whether a file that was found in a folder has failed if it is no document. Drives are full of empty `.txt`s."""
    return is_document(name) and _suffix(name) not in TEXT_SUFFIXES


def skipped_by_name(name: str, is_required: bool, needs_pixels: bool) -> str | None:
    """Why the file is not even sent. `needs_pixels` is for a format that only drawn pages can give."""
    suffix = _suffix(name)
    if needs_pixels and is_document(name) and suffix not in _DRAWN.split():
        return f"A {suffix} file is not drawn, so no searchable PDF is made of it."
    kind = next((kind for kind, suffixes in _NEVER_READ.items() if suffix in suffixes.split()), None)
    return f"A {suffix} file is {kind}, which Sunray does not read." if kind and not is_required else None


def is_skipped(error: Exception, is_required: bool, needs_pixels: bool) -> bool:
    """Whether the service's answer means that the file is not for reading, and so has not failed."""
    if not isinstance(error, Refusal):
        return False
    if error.code == "unsupported_option":
        return needs_pixels and "not drawn" in error.message
    return error.code in _NO_DOCUMENT and not is_required


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
