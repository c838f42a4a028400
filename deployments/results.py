"""What a reading returns. Pages count from 1; boxes are in pixels of the page, from its top left."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from deployments.options import Presentation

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


class Font(BaseModel):
    size: float = Field(description="In pixels of the page.")
    bold: bool = False


class Heading(BaseModel):
    level: int = Field(description="1 for the top.")
    text: str
    page: int


def _is_none(value: object) -> bool:
    return value is None


class Block(BaseModel):
    id: str = Field(default="", description="Its name in the document, as in `p3-b2`.")
    label: Label
    bbox: Box = Field(description="`[x0, y0, x1, y1]` in pixels of the page.")
    html: str = Field(description="Sanitised HTML, with LaTeX in `<math>`. It has links only if they were asked for.")
    text: str
    markdown: str = Field(default="", exclude=True)  # Kept only to build the page's Markdown from.
    is_running: bool = Field(default=False, exclude=True)  # Other pages repeat it.
    confidence: float | None = Field(description="From 0 to 1; null where no text was read.")
    level: int | None = Field(default=None, exclude_if=_is_none, description="A heading's depth in the document.")
    continues: str | None = Field(
        default=None, exclude_if=_is_none, description="The `id` of the block that it carries on."
    )
    font: Font | None = Field(default=None, exclude_if=_is_none, description="Its commonest, if the file states that.")
    table: TableGeometry | None = Field(
        default=None,
        exclude_if=_is_none,
        description="On tables, when `table_geometry` was asked for.",
    )
    picture: Picture | None = Field(
        default=None,
        exclude_if=_is_none,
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
    source: Literal["ocr", "text_layer", "native", "blank"] = "ocr"
    markdown: str = ""
    blocks: list[Block] = Field(default=[], description="In reading order.")
    lines: list[TextLine] | None = Field(default=None, exclude_if=_is_none, description="When `lines` were asked for.")
    bookmarks: list[Heading] = Field(
        default=[], exclude_if=lambda bookmarks: not bookmarks, description="The PDF's own, that lead to this page."
    )
    warnings: list[str] = Field(default=[], description="Reasons to doubt that the page is whole and right.")
    error: str | None = Field(default=None, description="Why the page could not be read at all.")
    error_code: str = Field(default="engine_failed", exclude=True)  # For APIs in which an error has a status.

    @property
    def body(self) -> list[Block]:
        """The blocks without page numbers and running headers and footers."""
        return [block for block in self.blocks if not block.is_furniture]

    @property
    def notices(self) -> list[str]:
        """Its error and warnings, as one line each. A page that failed or may be wrong says so in every format."""
        reasons = [f"Page {self.number} could not be read: {self.error}"] if self.error else []
        reasons += [f"Warning on page {self.number}: {warning}" for warning in self.warnings]
        return [" ".join(reason.split()) for reason in reasons]

    def write_markdown(self) -> None:
        self.markdown = "\n\n".join(filter(None, (block.markdown for block in self.body)))


class Document(BaseModel):
    model: str
    page_count: int = Field(description="The pages in the file, whichever of them were asked for.")
    title: str | None = None
    outline: list[Heading] = []
    pages: list[Page]
    presentation: Presentation = Field(default=Presentation(), exclude=True)  # For the formats.

    def shown_notices(self, page: Page) -> list[str]:
        """Those that stand in the text."""
        return page.notices if self.presentation.notices == "show" else []


class Place(BaseModel):
    page: int
    bbox: Box


class Chunk(BaseModel):
    """A line of `format=chunks`."""

    id: str = Field(description="The same whenever the same text is cut the same way.")
    text: str = Field(description="Markdown.")
    headings: list[str] = Field(default=[], description="Of the section that it is in, from the top down.")
    pages: list[int]
    boxes: list[Place] = Field(default=[], description="Of the blocks that it comes from.")
    warnings: list[str] = Field(default=[], description="The errors and warnings of its pages.")
    block_ids: list[str] = Field(default=[], exclude=True)  # For APIs that name a chunk's blocks.


JobState = Literal["queued", "running", "done", "failed"]


class JobStatus(BaseModel):
    id: str
    name: str | None
    status: JobState
    pages_done: int = Field(description="Failed pages count too.")
    pages_failed: int
    pages_total: int = Field(description="The pages that were asked for.")
    page_count: int = Field(description="The pages in the file.")
    waiting_for: str | None = Field(description="What keeps an unfinished job from going on, if anything does.")
    error: str | None = Field(description="Why the job failed.")
    webhook: str | None
    created_at: int = Field(description="In Unix time.")
    expires_at: int | None = Field(description="In Unix time, once the job has ended.")

    @property
    def has_ended(self) -> bool:
        return self.status in ("done", "failed")


class JobList(BaseModel):
    jobs: list[JobStatus] = Field(description="The newest first.")
    next: str | None = Field(description="Pass it as `after` for older ones. Null if there are none.")
