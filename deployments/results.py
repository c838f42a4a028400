"""What a reading returns. Pages count from 1; boxes are in pixels of the page, from its top left."""

import re
from typing import Literal

from pydantic import BaseModel, Field

Box = tuple[int, int, int, int]  # x0, y0, x1, y1
Label = Literal[
    "Bibliography",
    "BlankPage",
    "Caption",
    "ChemicalBlock",
    "Code",
    "Diagram",
    "Equation",
    "Figure",
    "Footnote",
    "Form",
    "ListGroup",
    "PageFooter",
    "PageHeader",
    "Picture",
    "SectionHeader",
    "Table",
    "TableOfContents",
    "Text",
]
FIGURES: set[Label] = {"ChemicalBlock", "Diagram", "Figure", "Picture"}
HEADERS_AND_FOOTERS: set[Label] = {"PageHeader", "PageFooter"}

# A page's number, or a margin's line numbers. A bare number of four digits or more may be a year or an invoice's.
_NUMBERING = re.compile(
    r"""[\W_]* (?: \d{1,3} | [ivx]{1,7} | [a-z]-\d{1,3}
    | (?:p|pg|page|pagina|página|seite|стр|страница|第)\.?\s* \d{1,5} \s*[页頁]?
      (?:\s*[^\d\s]{1,4}\s* \d{1,5} \s*[页頁]?)?
    | (?:\d{1,5}\n){3,} \d{1,5}
    | \d{1,4} \s*(?:/|of|de|von|sur|di|из)\s* \d{1,4}
    ) [\W_]*""",
    re.VERBOSE | re.IGNORECASE,
)


class Cell(BaseModel):
    row: int = Field(description="An index into `rows`.")
    column: int = Field(description="An index into `columns`.")
    bbox: Box


class TableGeometry(BaseModel):
    rows: list[Box]
    columns: list[Box]
    cells: list[Cell] = Field(description="The crossings of rows and columns.")


class Picture(BaseModel):
    name: str = Field(description="What the page's Markdown links to.")
    url: str = Field(description="A JPEG, in a data URL.")


class Block(BaseModel):
    label: Label
    bbox: Box = Field(description="`[x0, y0, x1, y1]` in pixels of the page.")
    html: str = Field(description="Sanitised HTML, with LaTeX in `<math>`. It has links only if they were asked for.")
    text: str
    markdown: str = Field(default="", exclude=True)  # Kept only to build the page's Markdown from.
    is_running: bool = Field(default=False, exclude=True)  # Other pages repeat it.
    confidence: float | None = Field(description="From 0 to 1; null where no text was read.")
    table: TableGeometry | None = Field(
        default=None,
        exclude_if=lambda table: table is None,
        description="On tables, when `table_geometry` was asked for.",
    )
    picture: Picture | None = Field(
        default=None,
        exclude_if=lambda picture: picture is None,
        description="On figures, when `pictures` were asked for.",
    )

    @property
    def is_furniture(self) -> bool:
        """Whether it is a header or footer, and there is evidence that the text loses nothing without it."""
        return self.label in HEADERS_AND_FOOTERS and (self.is_running or bool(_NUMBERING.fullmatch(self.text)))


class TextLine(BaseModel):
    text: str = Field(description="Empty for a line that was found but could not be read.")
    polygon: list[tuple[int, int]] = Field(description="Four corners, clockwise from the line's own top left.")
    bbox: Box
    confidence: float
    places: list[float] = Field(
        default=[], description="For each character but spaces, how far along the line its middle is, from 0 to 1."
    )


class Page(BaseModel):
    number: int
    width: int
    height: int
    model: str = Field(description="The model that read this page.")
    source: Literal["ocr", "text_layer", "blank"] = "ocr"
    markdown: str = ""
    blocks: list[Block] = Field(default=[], description="In reading order.")
    lines: list[TextLine] | None = Field(
        default=None, exclude_if=lambda lines: lines is None, description="When `lines` were asked for."
    )
    warnings: list[str] = Field(default=[], description="Reasons to doubt that the page is whole and right.")
    error: str | None = Field(default=None, description="Why the page could not be read at all.")
    error_code: str = Field(default="engine_failed", exclude=True)  # For APIs in which an error has a status.

    @property
    def body(self) -> list[Block]:
        """The blocks without page numbers and running headers and footers."""
        return [block for block in self.blocks if not block.is_furniture]

    def write_markdown(self) -> None:
        self.markdown = "\n\n".join(filter(None, (block.markdown for block in self.body)))


class Document(BaseModel):
    model: str
    page_count: int = Field(description="The pages in the file, whichever of them were asked for.")
    pages: list[Page]
