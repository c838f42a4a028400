"""An open Office file. Its pages need no reader, but the pictures on them do."""

from dataclasses import dataclass

from deployments.core.page_result import make_block
from deployments.core.raster import NO_EXTRAS, Extras, Raster
from deployments.core.sizing import Sizing
from deployments.errors import Refusal
from deployments.native.content import LazyPage, Omission
from deployments.native.pictures import Pictures
from deployments.options import Options
from deployments.results import Block, Notice, Page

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
        blocks: list[Block] = []
        notices, pictures = [], {}
        for piece in content.pieces:
            if isinstance(piece, Omission):
                notices.append(Notice(code=piece.code, message=piece.message))
            elif options.comments or not piece.is_comment:
                if piece.picture is not None and options.wants_blocks_read:
                    pictures[len(blocks)] = piece.picture
                html = piece.html if options.wants_blocks_read else ""
                block = make_block(piece.label, piece.box or (0, 0, width, height), html, None, options.links)
                blocks.append(block.replace(continues=f"p{number - 1}") if piece.is_carried_on else block)
        page = Page(number=number, width=width, height=height, model=MODEL, source="native", blocks=tuple(blocks))
        return NativePage(page.with_notices(*notices), pictures)
