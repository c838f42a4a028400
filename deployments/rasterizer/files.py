"""Telling what a file is from its bytes. To add an input format, write its module and list its opener here."""

from collections.abc import Callable
from typing import Protocol

from deployments.core.images import SIGNATURES, open_image
from deployments.core.raster import NO_EXTRAS, Extras, Raster
from deployments.core.sizing import Sizing
from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.native.office import open_office
from deployments.rasterizer.pdf import open_pdf
from deployments.settings import MAX_IMAGE_PIXELS


class File(Protocol):
    page_count: int
    is_pdf: bool
    is_locked: bool

    @property
    def held_bytes(self) -> int:
        """Roughly, the memory that it takes while it is open."""

    def check(self) -> None:
        """Raises `Refusal` for damage that is too slow to look for each time that the file is opened."""

    def render(self, number: int, sizing: Sizing, extras: Extras = NO_EXTRAS) -> Raster: ...


# Each gives None for a file that is not of its format.
_OPENERS: tuple[Callable[[SourceFile], File | None], ...] = (open_image, open_office, open_pdf)


def open_file(data: memoryview, password: str | None = None, max_pixels: int = MAX_IMAGE_PIXELS) -> File:
    file = reopen_file(SourceFile(data, password, max_pixels))
    file.check()
    return file


def reopen_file(source: SourceFile) -> File:
    """Opens a file that has been checked before."""
    if not source.data:
        raise Refusal("empty_file", "The file is empty.")
    for opener in _OPENERS:
        if file := opener(source):
            return file
    raise Refusal(
        "unknown_format",
        f"The file is neither a PDF nor an image of a known kind ({', '.join(SIGNATURES)}), nor a docx, pptx or xlsx.",
    )
