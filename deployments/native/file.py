"""An open file that is never drawn. Its pages need no reader, but the pictures on them do."""

from dataclasses import dataclass

from deployments.core.page_result import make_block
from deployments.core.raster import NO_EXTRAS, Extras, Raster
from deployments.core.sizing import Sizing
from deployments.errors import Refusal
from deployments.native.content import LazyPage, Omission
from deployments.native.pictures import Pictures
from deployments.options import Options
from deployments.results import Block, Notice, Page


@dataclass(frozen=True)
class NativePage:
    """A page whose pictures are still to be read."""

    page: Page
    pictures: dict[int, int]  # For the index of each picture's empty block, the number to render it by.


class NativeFile:
    is_locked = False

    def __init__(self, pages: list[LazyPage], pictures: Pictures, model: str, held_bytes: int) -> None:
        self._pages, self._pictures, self._model = pages, pictures, model
        self.page_count, self.held_bytes = len(pages), held_bytes

    def check(self) -> None:
        if not self._pages:
            raise Refusal("empty_file", "The file has no slides, sheets or chapters.")

    def render(self, number: int, sizing: Sizing, extras: Extras = NO_EXTRAS) -> Raster:
        raise Refusal("unsupported_option", "This file is read from its content, and its pages are not drawn.")

    def render_picture(self, page: int, picture: int, sizing: Sizing) -> Raster:
        """`picture` is from that page's `NativePage.pictures`."""
        return self._pictures.render(picture, sizing)

    def native_page(self, number: int, options: Options, pages_before: int = 0) -> NativePage:
        """An attachment has the `pages_before` it in its mail."""
        content, number = self._pages[number - 1](), number + pages_before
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
        page = Page(number=number, width=width, height=height, model=self._model, source="native", blocks=tuple(blocks))
        return NativePage(page.with_notices(*notices), pictures)
