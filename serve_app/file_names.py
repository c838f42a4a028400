"""Which files of a folder are read, to judge by their names."""

from pathlib import PurePosixPath

_DOCUMENTS = ".pdf .png .jpg .jpeg .jfif .tif .tiff .webp .gif .bmp .avif .heic .heif .docx .pptx .xlsx"
_HIDDEN = ".", "~$"  # The second begins the lock file that Office keeps beside an open document.


def is_document(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _DOCUMENTS.split()


def is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN)
