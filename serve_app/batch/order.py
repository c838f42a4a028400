from dataclasses import dataclass, field
from typing import Literal

from deployments.export import FORMATS
from deployments.export.format import Format
from deployments.options import Options

BatchFormat = Literal["parquet", "jsonl", "markdown", "pdf", "chunks"]


class BatchError(Exception):
    """The run cannot begin or go on. The message says what to do."""


@dataclass(frozen=True)
class Order:
    """What is wanted of every file, and where it goes."""

    destination: str
    format: BatchFormat = "parquet"
    asked: Options = field(default_factory=Options)
    password: str | None = field(default=None, repr=False)

    @property
    def export(self) -> Format | None:
        """For a format that gives a file for each, and no text in the rows."""
        return FORMATS.get(self.format)

    @property
    def options(self) -> Options:
        return self.export.options(self.asked) if self.export else self.asked
