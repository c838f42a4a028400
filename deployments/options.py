"""What a caller may choose for one reading."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from deployments.errors import Refusal

Mode = Literal["page", "block", "layout", "lines"]
TextLayer = Literal["auto", "never"]
Notices = Literal["show", "omit"]
TextFormat = Literal["text", "markdown", "html", "csv", "tsv"]
Drafts = Literal["off", "text_layer", "ocr"]

# Nothing in a text file's bytes says that it is the document that was meant, and not a login page saved in its place.
TEXT_SUFFIXES: dict[str, TextFormat] = {
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".csv": "csv",
    ".tsv": "tsv",
}
_TEXT_TYPES: dict[str, TextFormat] = {
    "text/plain": "text",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
}
_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{0,7}$")
_RANGE = re.compile(r"(\d{1,9})(?:\s*([-–])\s*(\d{1,9})?)?")


def _ranges(pages: str) -> list[tuple[int, int | None]]:
    ranges = []
    for part in pages.split(","):
        match = _RANGE.fullmatch(part.strip())
        if not match:
            raise ValueError("expected page numbers and ranges, as in 1-3,7,10-")
        first = int(match[1])
        last: int | None = first
        if match[2]:  # A range, which may have no end.
            last = int(match[3]) if match[3] else None
        if first == 0:
            raise ValueError("pages count from 1")
        if last is not None and last < first:
            raise ValueError(f"the range {first}-{last} runs backwards")
        ranges.append((first, last))
    return ranges


def _check_ranges(pages: str) -> str:
    _ranges(pages)
    return pages


PageRanges = Annotated[str, AfterValidator(_check_ranges)]


def check_page_count(count: int, most: int) -> None:
    if count > most:
        raise Refusal("too_many_pages", f"A request reads up to {most} pages (`max_pages`). Choose some with `pages`.")


class Presentation(BaseModel):
    """The options that change how a document is written out, and not how it is read."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    notices: Notices = Field(
        default="show",
        description="`omit` keeps warnings and errors out of the text. Fields and headers still have them.",
    )
    page_markers: bool = Field(default=False, description="In Markdown, `<!-- page 3 -->` where each page begins.")
    chunk_size: int = Field(
        default=2000, ge=50, le=10**6, description="For `format=chunks`: the most characters in one."
    )


class Options(Presentation):
    pages: PageRanges | None = Field(
        default=None, description="Which pages, counted from 1, as in `1-3,7,10-`. All by default."
    )
    dpi: int | None = Field(
        default=None, ge=36, le=600, description="The resolution of PDF pages. The model's own by default."
    )
    mode: Mode = Field(
        default="page",
        description="`page` reads each page whole. `block` finds the layout, then reads each block. "
        "`layout` finds labels and boxes, and returns no text. `lines` returns lines and no blocks.",
    )
    table_geometry: bool = Field(default=False, description="Also locate each table's rows, columns and cells.")
    lines: bool = Field(default=False, description="Also return each line of text, with its place.")
    pictures: bool = Field(default=False, description="Also return the crop of each figure, and link to it.")
    text_layer: TextLayer | None = Field(
        default=None,
        description="`auto` takes a born-digital page from its own text. The default on the embedded engine only.",
    )
    auto_rotate: bool | None = Field(
        default=None,
        description="Turn sideways and upside-down pages upright for the model. On by default.",
    )
    second_reading: bool = Field(
        default=False, description="Beside a model, read each number again on the CPU, and say where the two differ."
    )
    languages: str | None = Field(
        default=None,
        pattern=r"^ *[A-Za-z_]{3,24}( *[,+] *[A-Za-z_]{3,24}){0,7} *$",
        description="Tesseract's names for the languages of a scan, as in `rus,hin`. For the embedded reader, "
        "which by default chooses among those that are installed.",
    )
    links: bool = Field(default=False, description="Keep the targets of a file's `http`, `https` and `mailto` links.")
    comments: bool = Field(default=False, description="Also return the text of a file's comments.")
    text_format: TextFormat | None = Field(
        default=None, description="What the file is, if it is text. By default its name or media type says so."
    )

    def for_file(self, name: str | None, media_type: str | None = None) -> Self:
        """With the `text_format` that the name's suffix gives, or the media type where the name has no suffix."""
        if suffix := _SUFFIX.search((name or "").lower()):
            text_format = TEXT_SUFFIXES.get(suffix[0])
        else:
            text_format = _TEXT_TYPES.get((media_type or "").partition(";")[0].strip().lower())
        return self.model_copy(update={"text_format": text_format}) if text_format and not self.text_format else self

    @property
    def language_names(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"\w+", (self.languages or "").lower())))

    @property
    def wants_lines(self) -> bool:
        return self.lines or self.mode == "lines"

    @property
    def wants_blocks_read(self) -> bool:
        return self.mode in ("page", "block")

    def page_numbers(self, page_count: int, most: int = 10_000) -> list[int]:
        """The chosen pages, once each and in the file's order. A range may end past the last page."""
        numbers: list[int] = []
        for first, last in sorted(_ranges(self.pages or "1-"), key=lambda span: span[0]):
            if first > page_count:
                raise Refusal(
                    "pages_out_of_range",
                    f"Page {first} was asked for, but the file ends at page {page_count}.",
                )
            start = max(first, numbers[-1] + 1) if numbers else first
            chosen = range(start, min(last or page_count, page_count) + 1)
            check_page_count(len(numbers) + len(chosen), most)
            numbers.extend(chosen)
        return numbers
