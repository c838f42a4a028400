"""What turns a page's image into a page: a prompted model in `inference`, or the CPU reader in `embedded`."""

from dataclasses import dataclass
from typing import Protocol

from deployments.core.raster import Raster
from deployments.core.sizing import Sizing
from deployments.errors import Refusal
from deployments.options import Mode, Options
from deployments.results import Page


@dataclass(frozen=True)
class PageRequest:
    """What is wanted of one page. The embedded reader needs only the `options`."""

    options: Options
    priority: int = 0  # When the page was begun, so that a model's engine takes the oldest first.
    prompt: str | None = None  # A caller's own. The page then has the model's bare `answer`.
    draft_source: Page | None = None  # The embedded reader's result, for speculative decoding.


class Reader(Protocol):
    async def read(self, raster: Raster, request: PageRequest) -> Page:
        """A page that cannot be read comes back with its `error` set.

        The raster stays outside the request, because only a whole argument can be passed on by reference.
        """


@dataclass(frozen=True, kw_only=True)
class ReaderInfo:
    """What the pipeline and the APIs know of the reader that they serve."""

    id: str
    sizing: Sizing
    modes: tuple[Mode, ...]
    locates_tables: bool  # Whether it finds `table_geometry` itself.
    page_prompt: str | None = None  # None for a reader that takes no prompts.

    @property
    def takes_prompts(self) -> bool:
        return self.page_prompt is not None

    def check(self, options: Options) -> None:
        if options.mode not in self.modes:
            raise Refusal("unsupported_option", f"{self.id} has no `{options.mode}` mode.")
