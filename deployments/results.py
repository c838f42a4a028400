"""What a reading returns. Each value is frozen, and its JSON is all of it.

Pages count from 1; boxes are in pixels of the page, from its top left.
"""

from collections.abc import Mapping
from functools import cached_property
from operator import not_
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, computed_field, model_validator

from deployments.markup.markdown import to_markdown
from deployments.markup.text import to_text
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

# docs/api.md says what each means.
NoticeCode = Literal[
    "missing_text",
    "added_text",
    "changed_number",
    "corrected",
    "unsure",
    "looped",
    "left_out",
    "no_place",
    "unchecked",
    "other",
]


_RENDERINGS = "text", "markdown"


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic checks nothing here, so a list would stay open to change, and a wrong name be taken."""
        if unknown := set(update or ()) - type(self).model_fields.keys():
            raise ValueError(f"{type(self).__name__} has no field {unknown.pop()!r} that can be set.")
        frozen = {name: tuple(value) if isinstance(value, list) else value for name, value in (update or {}).items()}
        return super().model_copy(update=frozen, deep=deep)


def _optional(description: str, default: Any = None) -> Any:
    """A field that the JSON has only where it has a value."""
    return Field(default=default, exclude_if=not_, description=description)


class Cell(Value):
    row: int = Field(description="An index into `rows`.")
    column: int = Field(description="An index into `columns`.")
    bbox: Box


class TableGeometry(Value):
    rows: tuple[Box, ...]
    columns: tuple[Box, ...]
    cells: tuple[Cell, ...] = Field(description="The crossings of rows and columns.")


class Picture(Value):
    name: str = Field(description="What the page's Markdown links to.")
    url: str = Field(description="A JPEG, in a data URL.")


class Font(Value):
    size: float = Field(description="In pixels of the page.")
    bold: bool = False


class Heading(Value):
    level: int = Field(description="1 for the top.")
    text: str
    page: int


class Block(Value):
    """Its one content is `html`. `text` and `markdown` are rendered from that."""

    id: str = Field(default="", description="Its name in the document, as in `p3-b2`.")
    label: Label
    layer: Literal["body", "furniture"] = Field(
        default="body", description="Text formats leave out `furniture`: a page's number, or a header's later copy."
    )
    bbox: Box = Field(description="`[x0, y0, x1, y1]` in pixels of the page.")
    html: str = Field(description="Sanitised HTML, with LaTeX in `<math>`. It has links only if they were asked for.")
    confidence: float | None = Field(description="From 0 to 1; null where no text was read.")
    level: int | None = _optional("A heading's depth in the document.")
    continues: str | None = _optional("The `id` of the block that it carries on.")
    resumes: bool = _optional("The model says that it carries on an earlier block.", False)
    generated: bool = _optional(
        "It is the model's description of a figure, or its estimates. It is not printed.", False
    )
    font: Font | None = _optional("Its commonest, if the file states that.")
    columns: tuple[tuple[int, int], ...] = _optional("The left and right edge of the text in each of a table's.", ())
    rows: tuple[tuple[int, int], ...] = _optional("The top and bottom edge of each of a table's.", ())
    table: TableGeometry | None = _optional("On tables, when `table_geometry` was asked for.")
    picture: Picture | None = _optional("On figures, when `pictures` were asked for.")

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def text(self) -> str:
        return to_text(self.html)

    @cached_property
    def markdown(self) -> str:
        """Without any picture."""
        return to_markdown(self.html)

    def __setattr__(self, name: str, value: Any) -> None:
        """Pydantic would let a rendering be set, even here. This raises as it does for the content."""
        super().__setattr__("html" if name in _RENDERINGS else name, value)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """The copy would otherwise keep what was rendered from the old content."""
        copy = super().model_copy(update=update, deep=deep)
        for rendering in _RENDERINGS if copy.html != self.html else ():
            vars(copy).pop(rendering, None)
        return copy


class TextLine(Value):
    text: str = Field(description="Empty for a line that was found but could not be read.")
    polygon: tuple[tuple[int, int], ...] = Field(description="Four corners, clockwise from the line's own top left.")
    bbox: Box
    confidence: float
    places: tuple[float, ...] = Field(
        default=(), description="For each character but spaces, how far along the line its middle is, from 0 to 1."
    )
    block_id: str | None = _optional("Beside a model, the block whose words it has.")


class Notice(Value):
    """A reason to doubt that a page is whole and right. With no `bbox`, it is about the whole page."""

    code: NoticeCode
    message: str
    block_id: str | None = None
    bbox: Box | None = None
    text: str | None = Field(
        default=None, description="The words in doubt, as they stand in the block; or those that were left out."
    )


class Page(Value):
    number: int
    width: int
    height: int
    model: str = Field(description="The model that read this page.")
    source: Literal["ocr", "text_layer", "native", "blank"] = "ocr"
    attachment: str | None = Field(default=None, description="The name of the mail's attachment that it is from.")
    blocks: tuple[Block, ...] = Field(default=(), description="In reading order.")
    lines: tuple[TextLine, ...] | None = Field(
        default=None, exclude_if=lambda lines: lines is None, description="When `lines` were asked for."
    )
    bookmarks: tuple[Heading, ...] = _optional("The PDF's own, that lead to this page.", ())
    answer: str | None = _optional("The model's own, to a caller's prompt. The page then has no blocks.")
    notices: tuple[Notice, ...] = ()
    error: str | None = Field(default=None, description="Why the page could not be read at all.")
    error_code: str | None = _optional("With an `error`, its code as in a refusal.")

    @model_validator(mode="before")
    @classmethod
    def _from_before_notices(cls, page: Any) -> Any:
        """Version 0.1 stored messages with no codes."""
        if not isinstance(page, dict) or "notices" in page or "warnings" not in page:
            return page
        notices = [{"code": "other", "message": message} for message in page["warnings"]]
        return page | {"notices": notices, "error_code": page.get("error") and "engine_failed"}

    @property
    def has_ocr_text(self) -> bool:
        """A born-digital page may have some too, from its pictures. Its `model` then names both readers."""
        return self.source == "ocr" or (self.source == "text_layer" and " + " in self.model)

    @property
    def body(self) -> list[Block]:
        return [block for block in self.blocks if block.layer == "body"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def markdown(self) -> str:
        texts = ((b.picture and f"![{b.label}]({b.picture.name})", b.markdown) for b in self.body)
        return self.answer or "\n\n".join(text for pair in texts for text in pair if text)

    @computed_field(description="The messages of the `notices`.")  # type: ignore[prop-decorator]
    @property
    def warnings(self) -> list[str]:
        return [notice.message for notice in self.notices]

    def with_ids(self) -> Self:
        return self.replace(blocks=[b.replace(id=f"p{self.number}-b{count}") for count, b in enumerate(self.blocks, 1)])

    def with_notices(self, *notices: Notice) -> Self:
        return self.replace(notices=list(dict.fromkeys(self.notices + notices)))


class Document(Value):
    model: str
    page_count: int = Field(description="The pages in the file, whichever of them were asked for.")
    sha256: str | None = Field(default=None, description="Of the file, in hexadecimal.")
    title: str | None = None
    outline: tuple[Heading, ...] = ()
    pages: tuple[Page, ...]
    presentation: Presentation = Field(
        default=Presentation(),
        exclude_if=lambda chosen: chosen == Presentation(),
        description="How it is to be written out, if that was asked for.",
    )


class Place(Value):
    page: int
    bbox: Box


class Chunk(BaseModel):
    """A line of `format=chunks`."""

    id: str = Field(description="The same whenever the same file is read and cut the same way. No other file has it.")
    index: int = Field(description="Its place in the document, from 0.")
    sha256: str | None = Field(description="Of the file. Null only if the document's JSON was written without it.")
    attachment: str | None = Field(default=None, description="The name of the mail's attachment that it is from.")
    text: str = Field(description="Markdown.")
    headings: list[str] = Field(default=[], description="Of the section that it is in, from the top down.")
    pages: list[int]
    boxes: list[Place] = Field(default=[], description="Of its blocks; for a piece of a table, of its rows if known.")
    block_ids: list[str] = []
    notices: list[Notice] = Field(default=[], description="Those of its blocks, and of the whole of its pages.")
    warnings: list[str] = Field(default=[], description="The same in words, and its pages' errors.")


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


class Citation(Value):
    """Where an extracted value is printed. With `not_found`, the place is null."""

    path: str = Field(description="A JSON Pointer into `data`.")
    status: Literal["found", "doubted", "not_found"] = Field(description="`doubted` is found, but under a notice.")
    page: int | None = None
    block_id: str | None = None
    bbox: Box | None = None
    text: str | None = Field(default=None, description="The value as it is printed.")


class Extraction(Value):
    data: Any = Field(description="It fits the schema.")
    citations: tuple[Citation, ...] = Field(description="One for each value in `data` but null, in the same order.")
    warnings: tuple[str, ...] = ()
