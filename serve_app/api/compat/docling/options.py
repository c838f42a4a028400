"""What a request may choose. A field that is not here only tunes Docling's own models, and is ignored."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, Json

from deployments.errors import Refusal
from deployments.options import Notices, Options
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

Output = Literal["md", "json", "html", "text"]

_CHARACTERS_A_TOKEN = 4  # The usual figure for English. Chunks are cut by characters, with no tokenizer.
_MIN_TOKENS, _MAX_TOKENS = 16, 250_000  # They keep `chunk_size` within its bounds.
_LAST_PAGE = 10**8  # Past any file's end. Docling's clients say "to the end" with 2**63 - 1.
_MAX_PLACEHOLDER = 1000  # Characters. It is repeated for every page.
_MAX_NAME = 100  # Characters. No format has a longer one, and a refusal quotes it.
_IMAGES_SCALE = 2.0  # Docling's default, which its client always sends.
# Docling's names for each of our kinds. A file that was converted has the kind that it became.
_FORMATS = {
    "pdf": ("pdf",),
    "image": ("image",),
    "docx": ("docx", "doc", "odt", "rtf"),
    "pptx": ("pptx", "ppt", "odp"),
    "xlsx": ("xlsx", "xls", "ods"),
    "mail": ("email",),
    "epub": ("epub",),
    "html": ("html",),
    "markdown": ("md",),
    "text": ("md",),
    "csv": ("csv",),
    "tsv": ("csv",),
}

Name = Annotated[str, Field(max_length=_MAX_NAME)]
Names = Annotated[list[Name], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
PageNumber = Annotated[int, Field(ge=1)]


class Chunking(BaseModel):
    max_tokens: int | None = Field(default=None, ge=_MIN_TOKENS, le=_MAX_TOKENS)
    include_raw_text: bool = False
    use_markdown_images: bool = Field(default=False, description="`true` is refused.")


class ConvertOptions(BaseModel):
    from_formats: Names = Field(default=[], description="A file of any other kind is refused.")
    to_formats: Names = Field(default=["md"], description="Any of `md`, `json`, `html` and `text`.")
    image_export_mode: Literal["placeholder", "embedded", "referenced"] = "placeholder"
    include_images: bool = True
    images_scale: FiniteFloat = Field(default=_IMAGES_SCALE, description="Another is refused if images are embedded.")
    page_range: tuple[PageNumber, PageNumber] = Field(default=(1, _LAST_PAGE), description="The first and the last.")
    md_page_break_placeholder: str = Field(default="", max_length=_MAX_PLACEHOLDER)
    force_ocr: bool = False
    abort_on_error: bool = Field(default=False, description="One failed page fails the document.")
    do_chunking: bool = Field(default=False, description="RAGFlow's. The answer gains chunks, in `results`.")
    chunking_options: Chunking | Json[Chunking] | None = None
    notices: Notices = Field(default="show", description="Sunray's own. With `omit`, only `errors` has them.")

    do_ocr: bool = Field(default=True, description="`false` is refused.")
    do_table_structure: bool = Field(default=True, description="`false` is refused.")
    do_formula_enrichment: bool = Field(default=False, description="A model always does. `embedded` refuses it.")
    do_picture_classification: bool = Field(default=False, description="`true` is refused.")
    do_picture_description: bool = Field(default=False, description="`true` is refused.")
    do_chart_extraction: bool = Field(default=False, description="`true` is refused.")
    include_page_images: bool = Field(default=False, description="`true` is refused.")

    @property
    def chunking(self) -> Chunking:
        return self.chunking_options or Chunking()

    @property
    def embeds_images(self) -> bool:
        return self.include_images and self.image_export_mode == "embedded"


def read_options(asked: ConvertOptions, pipeline: Pipeline) -> Options:
    """Ours, for Docling's."""
    is_embedded = pipeline.settings.engine == "embedded"
    _refuse_what_we_lack(asked, is_embedded)
    if not asked.to_formats and not asked.do_chunking:
        raise Refusal("invalid_request", "`to_formats` needs at least one format.")
    first, last = asked.page_range
    if last < first:
        raise Refusal("invalid_request", "`page_range` runs backwards.")
    tokens = asked.chunking.max_tokens
    return Options(
        pages=f"{min(first, _LAST_PAGE)}-{min(last, _LAST_PAGE)}",
        pictures=asked.embeds_images,
        text_layer="never" if asked.force_ocr else None,
        table_geometry=is_embedded and "json" in asked.to_formats,  # A model would read each table a second time.
        notices=asked.notices,
        chunk_size=tokens * _CHARACTERS_A_TOKEN if tokens else Options().chunk_size,
    )


def _refuse_what_we_lack(asked: ConvertOptions, is_embedded: bool) -> None:
    is_asked = {
        "do_ocr=false": not asked.do_ocr,
        "do_table_structure=false": not asked.do_table_structure,
        "do_formula_enrichment": asked.do_formula_enrichment and is_embedded,
        "do_picture_classification": asked.do_picture_classification,
        "do_picture_description": asked.do_picture_description,
        "do_chart_extraction": asked.do_chart_extraction,
        "include_page_images": asked.include_page_images,
        "image_export_mode=referenced": asked.image_export_mode == "referenced",
        "images_scale": asked.embeds_images and asked.images_scale != _IMAGES_SCALE,
        "use_markdown_images": asked.chunking.use_markdown_images,
    }
    lacking = [name for name, wanted in is_asked.items() if wanted]
    lacking += [f"to_formats={name}" for name in asked.to_formats if name not in get_args(Output)][:1]
    if lacking:
        names = ", ".join(f"`{name}`" for name in lacking)
        raise Refusal("unsupported_option", f"This service does not support {names}.")


def check_kind(upload: Upload, from_formats: list[str]) -> None:
    kinds = _FORMATS[upload.file.kind]
    if from_formats and set(from_formats).isdisjoint(kinds):
        raise Refusal("unknown_format", f"The file is `{'` or `'.join(kinds)}`, which `from_formats` leaves out.")
