"""What a conversion answers. These functions take time in proportion to the document, so they run in a thread."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, Field

from deployments.document.chunks import chunks
from deployments.document.notices import notice_lines, refusal_for
from deployments.export import FORMATS
from deployments.export.markdown import document_markdown, page_markdown, quoted
from deployments.results import Document
from serve_app.api.compat.docling.conversion import Conversion
from serve_app.api.compat.docling.document import DoclingDocument

_IMAGE_PLACEHOLDER = "<!-- image -->"


class Contents(BaseModel):
    filename: str
    md_content: str | None = None
    json_content: dict[str, Any] | None = Field(default=None, description="A `DoclingDocument`.")
    html_content: str | None = None
    text_content: str | None = None
    doctags_content: None = None


class ErrorItem(BaseModel):
    component_type: str = "model"
    module_name: str
    error_message: str
    category: Literal["inference_failure", "unknown"] = Field(description="`unknown` for a warning.")
    page_no: int


class ChunkItem(BaseModel):
    filename: str
    chunk_index: int
    text: str
    raw_text: str | None
    num_tokens: None = None
    headings: list[str]
    captions: None = None
    doc_items: list[str]
    page_numbers: list[int]
    metadata: dict[str, Any]


class Outcome(BaseModel):
    status: Literal["success", "partial_success"]
    errors: list[ErrorItem] = Field(description="The pages' errors, and their warnings.")
    timings: dict[str, Any] = {}


class ConvertResponse(Outcome):
    document: Contents
    processing_time: float
    results: list[ChunkItem] | None = Field(default=None, exclude_if=lambda results: results is None)


class ExportResult(Outcome):
    kind: str = "ExportResult"
    content: Contents


class ChunkResponse(BaseModel):
    chunks: list[ChunkItem]
    documents: list[ExportResult]
    processing_time: float


def converted(document: Document, conversion: Conversion, seconds: float) -> ConvertResponse:
    options, failed = conversion.options, [page for page in document.pages if page.error]
    if len(failed) == len(document.pages) or (failed and options.abort_on_error):
        raise refusal_for(failed[0])
    wanted = options.to_formats
    tree = DoclingDocument(document, conversion) if "json" in wanted or options.do_chunking else None
    contents = Contents(
        filename=conversion.origin.filename,
        md_content=_markdown(document, options.md_page_break_placeholder) if "md" in wanted else None,
        json_content=tree.fields() if tree and "json" in wanted else None,
        html_content=FORMATS["html"].write(document, None).decode() if "html" in wanted else None,
        text_content=FORMATS["text"].write(document, None).decode() if "text" in wanted else None,
    )
    return ConvertResponse(
        document=contents,
        status="partial_success" if failed else "success",
        errors=list(_errors(document)),
        processing_time=seconds,
        results=list(_chunks(document, conversion, tree)) if tree and options.do_chunking else None,
    )


def chunked(document: Document, conversion: Conversion, seconds: float) -> ChunkResponse:
    answer = converted(document, conversion, seconds)
    result = ExportResult(content=answer.document, status=answer.status, errors=answer.errors)
    return ChunkResponse(chunks=answer.results or [], documents=[result], processing_time=seconds)


def _markdown(document: Document, page_break: str) -> str:
    """Clients number the pages by counting the breaks, so an empty page has its own."""
    if not page_break:
        return document_markdown(document, _IMAGE_PLACEHOLDER)
    pages = (page_markdown(page, _IMAGE_PLACEHOLDER, document.presentation) for page in document.pages)
    return f"\n\n{page_break}\n\n".join(pages)


def _errors(document: Document) -> Iterator[ErrorItem]:
    for page in document.pages:
        for index, notice in enumerate(notice_lines(page)):
            yield ErrorItem(
                module_name=page.model,
                error_message=notice,
                category="inference_failure" if page.error and index == 0 else "unknown",
                page_no=page.number,
            )


def _chunks(document: Document, conversion: Conversion, tree: DoclingDocument) -> Iterator[ChunkItem]:
    """RAGFlow reads nothing but `text`, so each notice opens the first chunk that has it."""
    told = set[str]()
    for index, chunk in enumerate(chunks(document)):
        notices = [quoted(line) for line in chunk.warnings if line not in told and conversion.options.notices == "show"]
        told.update(chunk.warnings)
        yield ChunkItem(
            filename=conversion.origin.filename,
            chunk_index=index,
            text="\n\n".join(filter(None, [*notices, chunk.text])),
            raw_text=chunk.text if conversion.options.chunking.include_raw_text else None,
            headings=chunk.headings,
            doc_items=[item["self_ref"] for id in chunk.block_ids for item in tree.items_of[id] if "prov" in item],
            page_numbers=chunk.pages,
            metadata={"origin": conversion.origin, "warnings": chunk.warnings},
        )
