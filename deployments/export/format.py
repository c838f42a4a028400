from collections.abc import Callable
from dataclasses import dataclass

from deployments.core.source_file import SourceFile
from deployments.options import Options
from deployments.results import Document, Page


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str  # As in `format=markdown`.
    title: str  # On the web page's button.
    media_type: str
    suffix: str
    download_suffix: str | None = None  # For the web page, if `suffix` would give the original's own name.

    write: Callable[[Document, SourceFile | None], bytes]
    write_page: Callable[[Page], bytes] | None = None  # Only a format that can be streamed has this.

    needs_source: bool = False  # It adds to the original file, so `write` must be given that.
    needs_lines: bool = False
    links_pictures: bool = False  # The command saves pictures as files beside it, in place of data URLs.

    def options(self, asked: Options) -> Options:
        """What to read a file with, for this format."""
        return asked.model_copy(update={"lines": True}) if self.needs_lines else asked
