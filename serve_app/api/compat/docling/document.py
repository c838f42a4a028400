"""Our document as a `DoclingDocument`."""

import base64
import io
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

from PIL import Image

from deployments.document.notices import shown_lines
from deployments.markup.text import to_text
from deployments.markup.tree import INLINE, Tag, parse
from deployments.results import FIGURES, Block, Box, Document, Label, Page, Picture
from serve_app.api.compat.docling.conversion import POINTS_AN_INCH, Conversion
from serve_app.api.compat.docling.items import LISTS, Items, Writer, reference
from serve_app.api.compat.docling.tables import Fields, table_data

_VERSION = (
    "1.5.0"  # The oldest schema that has all we write, since docling-core refuses one that is later than its own.
)
_LABELS: dict[Label, str] = {
    "Bibliography": "reference",
    "Caption": "caption",
    "Code": "code",
    "Equation": "formula",
    "Footnote": "footnote",
    "PageFooter": "page_footer",
    "PageHeader": "page_header",
}


class DoclingDocument:
    def __init__(self, document: Document, conversion: Conversion) -> None:
        self._document, self._origin, self._scale = document, conversion.origin, conversion.scale
        self._has_title = [heading.text for heading in document.outline if heading.level == 1] == [document.title]
        self._items = Items()
        self.items_of: dict[str, list[Fields]] = {}  # By the id of their block.
        for page in document.pages:
            for notice in shown_lines(page, document):
                self._writer(page, (0, 0, page.width, page.height), "body").text(notice, {"label": "text"})
            for block in page.blocks:
                self.items_of[block.id] = self._add(page, block)
            self._link_captions(page.blocks)

    def fields(self) -> Fields:
        pages = {
            page.number: {
                "page_no": page.number,
                "size": {"width": self._scaled(page.width), "height": self._scaled(page.height)},
            }
            for page in self._document.pages
        }
        names = {
            "schema_name": "DoclingDocument",
            "version": _VERSION,
            "name": PurePosixPath(self._origin.filename).stem,
        }
        return names | {"origin": self._origin.model_dump()} | self._items.fields() | {"pages": pages}

    def _add(self, page: Page, block: Block) -> list[Fields]:
        writer = self._writer(page, block.bbox, block.layer)
        if block.label in FIGURES:
            image = block.picture and _image(block.picture, self._scaled(block.bbox[2] - block.bbox[0]))
            writer.floating("pictures", {"label": "picture", "image": image})
        for part in _parts(parse(block.html)):
            if part.name == "table":
                self._add_table(writer, part, block)
            elif part.name in LISTS:
                writer.listing(part)
            elif text := to_text(part):
                writer.text(text, self._kind(part, block))
        return writer.added

    def _add_table(self, writer: Writer, tag: Tag, block: Block) -> None:
        label = "document_index" if block.label == "TableOfContents" else "table"
        captions = [
            writer.text(to_text(inner), {"label": "caption"}) for inner in tag.tags() if inner.name == "caption"
        ]
        table = writer.floating("tables", {"label": label, "data": table_data(tag, block.table, self._scale)})
        table["captions"] += map(reference, captions)

    def _kind(self, part: Tag, block: Block) -> Fields:
        if block.level and part.name != "p":  # Docling counts levels from below the title.
            level = block.level - self._has_title
            return {"label": "section_header", "level": level} if level else {"label": "title"}
        return {"label": {"pre": "code", "math": "formula"}.get(part.name) or _LABELS.get(block.label, "text")}

    def _link_captions(self, blocks: tuple[Block, ...]) -> None:
        """Each to the table or picture that comes just before or after it, or to the nearer of two."""
        for index, caption in enumerate(blocks):
            if caption.label != "Caption":
                continue
            owners = [
                (max(block.bbox[1] - caption.bbox[3], caption.bbox[1] - block.bbox[3]), item)
                for block in blocks[max(index - 1, 0) : index + 2]
                for item in self.items_of[block.id]
                if "captions" in item
            ]
            if owners:
                _, owner = min(owners, key=lambda gap_and_item: gap_and_item[0])
                owner["captions"] += [
                    reference(item) for item in self.items_of[caption.id] if item["label"] == "caption"
                ]

    def _writer(self, page: Page, box: Box, layer: str) -> Writer:
        x0, y0, x1, y1 = box
        edges = dict(zip("ltrb", map(self._scaled, (x0, page.height - y0, x1, page.height - y1)), strict=True))
        return Writer(self._items, {"page_no": page.number, "bbox": edges | {"coord_origin": "BOTTOMLEFT"}}, layer)

    def _scaled(self, pixels: int) -> float:
        return round(pixels * self._scale, 2)


def _parts(tree: Tag) -> Iterator[Tag]:
    """The paragraphs, headings, lists, tables, code and formulas. Loose words make a part with no name."""
    for stands_alone, nodes in groupby(tree.children, _stands_alone):
        run = Tag(children=list(nodes))
        for part in run.tags() if stands_alone else [run]:
            yield from _parts(part) if part.name in ("div", "blockquote") else [part]


def _stands_alone(node: Tag | str) -> bool:
    return isinstance(node, Tag) and (node.name not in INLINE or "display" in node.attributes)


def _image(picture: Picture, width_on_page: float) -> Fields:
    with Image.open(io.BytesIO(base64.b64decode(picture.url.partition(",")[2]))) as image:
        width, height = image.size
    dpi = round(POINTS_AN_INCH * width / max(width_on_page, 1))
    return {"mimetype": "image/jpeg", "dpi": dpi, "size": {"width": width, "height": height}, "uri": picture.url}
