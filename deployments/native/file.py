"""An open Office file. Its pages need no reader, but the pictures on them do."""

from dataclasses import dataclass

from deployments.core.page_result import make_block
from deployments.core.raster import NO_EXTRAS, Extras, Raster
from deployments.core.sizing import Sizing
from deployments.errors import Refusal
from deployments.native.content import Item, LazyPage, Omission
from deployments.native.pictures import Pictures
from deployments.options import Options
from deployments.results import Page

MODEL = "Office Open XML"


@dataclass(frozen=True)
class NativePage:
    """A page whose pictures are still to be read."""

    page: Page
    pictures: dict[int, int]  # For the index of each picture's empty block, the number to render it by.


class OfficeFile:
    is_pdf = is_locked = False

    def __init__(self, pages: list[LazyPage], pictures: Pictures, held_bytes: int) -> None:
        self._pages, self._pictures = pages, pictures
        self.page_count, self.held_bytes = len(pages), held_bytes

    def check(self) -> None:
        if not self._pages:
            raise Refusal("empty_file", "The Office file has no slides or sheets.")

    def render(self, number: int, sizing: Sizing, extras: Extras = NO_EXTRAS) -> Raster:
        """Its pages have no pixels, so `number` is a picture's, from `NativePage.pictures`."""
        return self._pictures.render(number, sizing)

    def native_page(self, number: int, options: Options) -> NativePage:
        content = self._pages[number - 1]()
        width, height = content.size
        warnings = dict.fromkeys(piece.warning for piece in content.pieces if isinstance(piece, Omission))
        page = Page(number=number, width=width, height=height, model=MODEL, source="native", warnings=list(warnings))
        pictures = {}
        for item in content.pieces:
            if isinstance(item, Item) and (options.comments or not item.is_comment):
                if item.picture is not None and options.wants_blocks_read:
                    pictures[len(page.blocks)] = item.picture
                html = item.html if options.wants_blocks_read else ""
                page.blocks.append(make_block(item.label, item.box or (0, 0, width, height), html, None, options.links))
        page.write_markdown()
        return NativePage(page, pictures)
