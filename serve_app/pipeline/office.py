"""A native file's pages come from the rasterizer as text. Only the pictures on them go to the reader."""

from collections.abc import Awaitable, Callable

from deployments.errors import Refusal
from deployments.markup.sanitize import element
from deployments.native.file import NativePage
from deployments.options import Options
from deployments.rasterizer.file import Attached, FileInfo
from deployments.results import HEADERS_AND_FOOTERS, Block, Notice, Page

_UNREADABLE = ("damaged_file", "image_too_large")  # The picture's own fault, unlike a service that is unavailable.


def check_has_pixels(file: FileInfo | Attached, wanted: str) -> None:
    """Refuses what only a drawn page can give."""
    if file.is_native:
        raise Refusal(
            "unsupported_option",
            f"Office, mail and text files are not drawn, so {wanted} cannot be had. Save the file as a PDF.",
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
    blocks, notices = list[Block](), list[Notice]()
    for index, block in enumerate(page.blocks):
        reading = readings[native.pictures[index]] if index in native.pictures else None
        blocks += _in_place_of(block, reading) if reading else [block]
        notices += _notices_about(block, reading) if reading else []
    for count, (index, picture) in enumerate(
        [(i, block.picture) for i, block in enumerate(blocks) if block.picture], 1
    ):
        blocks[index] = blocks[index].replace(picture=picture.replace(name=f"page-{page.number}-{count}.jpg"))
    return page.replace(blocks=blocks).with_notices(*notices)


def _in_place_of(picture: Block, reading: Page) -> list[Block]:
    """What is a heading or a footer within the picture is none of the document's."""
    blocks = []
    for block in reading.blocks:
        if block.label == "SectionHeader":
            block = block.replace(label="Text", html=element("p", block.text))
        label = "Text" if block.label in HEADERS_AND_FOOTERS else block.label
        label = picture.label if picture.label in HEADERS_AND_FOOTERS else label
        blocks.append(block.replace(label=label, bbox=picture.bbox, table=None, columns=(), rows=()))
    return [block for block in blocks if block.label != "BlankPage"] or [picture]


def _notices_about(picture: Block, reading: Page) -> list[Notice]:
    if reading.error:
        return [Notice(code="missing_text", message=f"A picture could not be read: {reading.error}", bbox=picture.bbox)]
    return [notice.replace(message=f"In a picture: {notice.message}", bbox=picture.bbox) for notice in reading.notices]
