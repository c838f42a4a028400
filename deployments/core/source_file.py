from dataclasses import dataclass, field

from deployments.options import TextFormat
from deployments.settings import MAX_IMAGE_PIXELS


@dataclass(frozen=True)
class SourceFile:
    """A file as its sender gave it, with what is needed to open it."""

    data: memoryview
    password: str | None = field(default=None, repr=False)
    max_image_pixels: int = MAX_IMAGE_PIXELS
    text_format: TextFormat | None = None


def as_bytes(source: SourceFile) -> bytes:
    return bytes(source.data)
