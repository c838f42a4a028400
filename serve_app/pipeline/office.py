"""An Office file's pages come from the rasterizer as text. Only the pictures on them go to the reader."""

from collections.abc import Awaitable, Callable

from deployments.core.blocks import block_markdown
from deployments.core.page_result import make_block
from deployments.errors import Refusal
from deployments.markup.sanitize import element
from deployments.native.file import NativePage
from deployments.options import Options
from deployments.rasterizer.deployment import FileInfo
from deployments.results import HEADERS_AND_FOOTERS, Block, Page

_UNREADABLE = ("damaged_file", "image_too_large")  # The picture's own fault, unlike a service that is unavailable.


def check_has_pixels(file: FileInfo, wanted: str) -> None:
    """Refuses what only a drawn page can give."""
    if file.is_office:
        raise Refusal(
            "unsupported_option",
            f"Word, PowerPoint and Excel files are not drawn, so {wanted} cannot be had. Save the file as a PDF.",
        )


def check_request(file: FileInfo, options: Options, prompt: str | None) -> None:
    if options.wants_lines:  # A searchable PDF asks for them too.
        check_has_pixels(file, "`format=pdf`, `mode=lines` and `lines`")
    if prompt is not None:
        check_has_pixels(file, "a model's own answer about a page")


async def with_pictures_read(native: NativePage, read_picture: Callable[[int], Awaitable[Page]]) -> Page:
    """One picture at a time, since the page has only one place in the page limiter."""
    page = native.page
    readings: dict[int, Page] = {}
    for number in dict.fromkeys(native.pictures.values()):
        try:
            readings[number] = await read_picture(number)
        except Refusal as refusal:
            if refusal.code not in _UNREADABLE:
                raise
            readings[number] = Page(number=number, width=0, height=0, model=page.model, error=refusal.message)
    blocks = []
    for index, block in enumerate(page.blocks):
        blocks += _in_place_of(block, readings[native.pictures[index]]) if index in native.pictures else [block]
    for count, block in enumerate((block for block in blocks if block.picture), 1):
        block.picture = block.picture and block.picture.model_copy(update={"name": f"page-{page.number}-{count}.jpg"})
        block.markdown = block_markdown(block)
    warnings = [f"A picture could not be read: {reading.error}" for reading in readings.values() if reading.error]
    warnings += [f"In a picture: {warning}" for reading in readings.values() for warning in reading.warnings]
    page.blocks, page.warnings = blocks, list(dict.fromkeys(page.warnings + warnings))
    page.write_markdown()
    return page


def _in_place_of(picture: Block, reading: Page) -> list[Block]:
    """What is a heading or a footer within the picture is none of the document's."""
    blocks = []
    for found in reading.blocks:
        block = found.model_copy(update={"table": None})
        if block.label == "SectionHeader":
            block = make_block("Text", block.bbox, element("p", block.text), block.confidence)
        if picture.label in HEADERS_AND_FOOTERS:
            block.label = picture.label
        elif block.label in HEADERS_AND_FOOTERS:
            block.label = "Text"
        block.bbox = picture.bbox
        blocks.append(block)
    return [block for block in blocks if block.label != "BlankPage"] or [picture]
