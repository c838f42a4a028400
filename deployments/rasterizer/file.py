"""What every open file can do, and what the pipeline knows of one."""

from bisect import bisect_right
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, Protocol

from deployments.core.raster import NO_EXTRAS, Extras, Raster
from deployments.core.sizing import Sizing
from deployments.native.kinds import Kind

_DRAWN = "pdf", "image"


class File(Protocol):
    page_count: int
    is_locked: bool

    @property
    def held_bytes(self) -> int:
        """Roughly, the memory that it takes while it is open."""

    def check(self) -> None:
        """Raises `Refusal` for damage that is too slow to look for each time that the file is opened."""

    def render(self, number: int, sizing: Sizing, extras: Extras = NO_EXTRAS) -> Raster: ...


class Attached(NamedTuple):
    name: str | None  # None for a mail's own text, and for a file that is no mail.
    kind: Kind
    first_page: int
    caveats: tuple[str, ...]  # Of its conversion.

    @property
    def is_native(self) -> bool:
        return self.kind not in _DRAWN


@dataclass(frozen=True)
class FileInfo:
    kind: Kind  # After any conversion.
    is_locked: bool
    page_count: int
    attached: tuple[Attached, ...] = ()  # A mail's parts.
    caveats: tuple[str, ...] = ()

    @property
    def is_pdf(self) -> bool:
        return self.kind == "pdf"

    @property
    def is_native(self) -> bool:
        """Whether it has pages that are read from their content, and never drawn."""
        return self.kind not in _DRAWN

    def part_with(self, page: int) -> Attached:
        parts = self.attached or (Attached(None, self.kind, 1, self.caveats),)
        return parts[bisect_right(parts, page, key=attrgetter("first_page")) - 1]
