"""Our pages in Mistral's shapes."""

from collections.abc import Iterator
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel, Field

from deployments.document.notices import notice_lines
from deployments.export.markdown import quoted
from deployments.markup.tree import parse
from deployments.results import Block, Box, Label, Page

_TYPES: dict[Label, str] = {
    "Bibliography": "references",
    "Caption": "caption",
    "Code": "code",
    "Equation": "equation",
    "ListGroup": "list",
    "PageFooter": "footer",
    "PageHeader": "header",
    "SectionHeader": "title",
    "Table": "table",
}


class OutputOptions(BaseModel):
    include_image_base64: bool | None = None
    image_limit: int | None = Field(default=None, ge=0)
    image_min_size: int | None = None
    table_format: Literal["markdown", "html"] | None = None
    extract_header: bool | None = None
    extract_footer: bool | None = None
    include_blocks: bool | None = True


class Placed(BaseModel):
    top_left_x: int
    top_left_y: int
    bottom_right_x: int
    bottom_right_y: int


class OcrImage(Placed):
    id: str
    image_base64: str | None


class OcrBlock(Placed):
    type: str
    content: str
    image_id: str | None = Field(default=None, exclude_if=lambda id: id is None)
    table_id: str | None = Field(default=None, exclude_if=lambda id: id is None)


class OcrTable(BaseModel):
    id: str
    content: str
    format: str


class OcrPage(BaseModel):
    index: int
    dimensions: dict[str, int]
    markdown: str = ""
    images: list[OcrImage] = []
    tables: list[OcrTable] = []
    hyperlinks: list[str] = []
    header: str | None = None
    footer: str | None = None
    blocks: list[OcrBlock] | None = None
    warnings: list[str] = Field(description="Sunray's own.")
    error: str | None = Field(description="Sunray's own.")


def ocr_pages(pages: tuple[Page, ...], dpi: int, output: OutputOptions) -> list[OcrPage]:
    images = count() if output.image_limit is None else iter(range(output.image_limit))
    tables = count()
    return [_page(page, dpi, output, images, tables) for page in pages]


def _page(page: Page, dpi: int, output: OutputOptions, images: Iterator[int], tables: Iterator[int]) -> OcrPage:
    """Images and tables are numbered through the whole document."""
    dimensions = {"dpi": dpi, "width": page.width, "height": page.height}
    result = OcrPage(index=page.number - 1, dimensions=dimensions, warnings=page.warnings, error=page.error)
    # Some clients read only the Markdown and some only the blocks, so a notice goes in both.
    parts = [quoted(line) for line in notice_lines(page)]
    blocks = [OcrBlock(type="text", content=part, **_corners((0, 0, page.width, 0))) for part in parts]
    taken_out = {"header": output.extract_header, "footer": output.extract_footer}
    for block in page.blocks:
        text = block.markdown
        ours = OcrBlock(type=_TYPES.get(block.label, "text"), content=text, **_corners(block.bbox))
        if image := _image(block, output, images):
            result.images.append(image)
            ours.type, ours.image_id = "image", image.id
            ours.content = text = f"![{image.id}]({image.id})\n\n{text}".rstrip()
        elif ours.type == "table" and output.table_format:
            as_html = output.table_format == "html"
            ours.table_id = f"tbl-{next(tables)}.{'html' if as_html else 'md'}"
            ours.content, text = block.html if as_html else text, f"[{ours.table_id}]({ours.table_id})"
            result.tables.append(OcrTable(id=ours.table_id, content=ours.content, format=output.table_format))
        if ours.content:
            blocks.append(ours)
        if not taken_out.get(ours.type):
            parts.append(text)
    result.markdown = "\n\n".join(filter(None, parts))
    result.hyperlinks = list(dict.fromkeys(target for block in page.blocks for target in _link_targets(block)))
    result.header, result.footer = (
        "\n".join(block.content for block in blocks if block.type == kind and wanted) or None
        for kind, wanted in taken_out.items()
    )
    result.blocks = None if output.include_blocks is False else blocks
    return result


def _image(block: Block, output: OutputOptions, numbers: Iterator[int]) -> OcrImage | None:
    x0, y0, x1, y1 = block.bbox
    if not block.picture or min(x1 - x0, y1 - y0) < (output.image_min_size or 0):
        return None
    if (number := next(numbers, None)) is None:
        return None
    url = block.picture.url if output.include_image_base64 else None
    return OcrImage(id=f"img-{number}.jpeg", image_base64=url, **_corners(block.bbox))


def _link_targets(block: Block) -> list[str]:
    return [tag.attributes["href"] for tag in parse(block.html).descendants() if tag.name == "a"]


def _corners(box: Box) -> dict[str, Any]:
    return dict(zip(Placed.model_fields, box, strict=True))
