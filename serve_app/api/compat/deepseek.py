"""The routes of the DeepSeek-OCR server, Bogdanovich77/DeekSeek-OCR---Dockerized-API."""

import asyncio
import re
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel

from deployments.core.reader import ReaderInfo
from deployments.errors import Refusal
from deployments.export.markdown import page_markdown
from deployments.options import Options, check_page_count
from deployments.results import Page
from serve_app.api.adapter import Api, Service
from serve_app.api.auth import Identified
from serve_app.api.inputs import Password
from serve_app.pipeline.callers import Caller

PromptField = Annotated[str, Form(description="Leave it empty to read the page.")]

# That server's two prompts for reading a page, and the token that it strips from answers.
_DEFAULT_PROMPT = "<|grounding|>Convert the document to markdown."
_READING_PROMPTS = (_DEFAULT_PROMPT, "Free OCR.")
_END_TOKEN = "<｜end▁of▁sentence｜>"

# Other refusals come as a 200 that says `success: false`. In a batch these do too, and the other files are read.
_RAISED = (HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.SERVICE_UNAVAILABLE)

_NUMBER = "(?:0|[1-9][0-9]{0,3})"
_BOX = rf"\[{_NUMBER}(?:, ?{_NUMBER}){{3}}\]"
# Clients `eval` whatever stands in this tag, and a page can say anything.
_UNSAFE_TAG = re.compile(rf"<(?=\|det\|>(?!\[{_BOX}(?:, ?{_BOX})*\]<\|/det\|>))")


class Result(BaseModel):
    success: bool
    result: str | None = None
    error: str | None = None
    page_count: int | None = None
    warnings: list[str] = []
    model: str | None = None


class PdfResult(BaseModel):
    success: bool
    results: list[Result]
    total_pages: int
    filename: str


class BatchItem(BaseModel):
    filename: str
    result: PdfResult | Result


class BatchResult(BaseModel):
    success: bool = True
    results: list[BatchItem]


def router(service: Service) -> APIRouter:
    routes, pipeline = APIRouter(tags=["DeepSeek-OCR server"]), service.pipeline

    async def read(
        file: UploadFile, prompt: str, caller: Caller, password: str | None, by_page: bool | None, counts: list[int]
    ) -> Any:
        """`by_page` asks for a result for each page. It is None in a batch, where only PDFs get that.

        `counts` gathers the page counts of the request's files, which share one limit.
        """
        name, in_batch = file.filename or "", by_page is None
        named_pdf = name.lower().endswith(".pdf") if in_batch else by_page
        try:
            own = _own_prompt(pipeline.reader, prompt)
            options = Options(text_layer="never" if own else None).for_file(name, file.content_type)
            upload = await pipeline.accept(file.file, options, caller, password, own)
            check_page_count(sum(counts) + upload.file.page_count, pipeline.settings.max_pages)
            counts.append(upload.file.page_count)
        except Refusal as refusal:
            if refusal.status in _RAISED and not in_batch:
                raise
            failure = Result(success=False, error=refusal.message)
            return PdfResult(success=False, results=[failure], total_pages=0, filename=name) if named_pdf else failure
        results = [_result(page) for page in (await pipeline.document(upload)).pages]
        if named_pdf or (in_batch and upload.file.is_pdf):
            return PdfResult(success=True, results=results, total_pages=upload.file.page_count, filename=name)
        return _joined(results)

    @routes.post("/ocr/image", summary="Read an image")
    async def image(file: UploadFile, caller: Identified, password: Password, prompt: PromptField = "") -> Result:
        return await read(file, prompt, caller, password, by_page=False, counts=[])

    @routes.post("/ocr/pdf", summary="Read a PDF")
    async def pdf(file: UploadFile, caller: Identified, password: Password, prompt: PromptField = "") -> PdfResult:
        return await read(file, prompt, caller, password, by_page=True, counts=[])

    @routes.post("/ocr/batch", summary="Read several images and PDFs")
    async def batch(
        files: list[UploadFile], caller: Identified, password: Password, prompt: PromptField = ""
    ) -> BatchResult:
        counts: list[int] = []
        # The limiter gives each file a turn, so a batch of thousands would crowd out other callers.
        files_at_once = asyncio.Semaphore(pipeline.limiter.size)

        async def item(file: UploadFile) -> BatchItem:
            async with files_at_once:
                return BatchItem(
                    filename=file.filename or "", result=await read(file, prompt, caller, password, None, counts)
                )

        return BatchResult(results=await asyncio.gather(*map(item, files)))

    return routes


def _own_prompt(reader: ReaderInfo, prompt: str) -> str | None:
    """What to ask the model in place of our own reading, if anything."""
    # The chat template places the image. A shell sends the `\n` after it as two characters.
    text = re.sub(r"<image>(?:\\n)?", "", prompt).strip() or _DEFAULT_PROMPT
    if text in _READING_PROMPTS:  # Only DeepSeek's own models know them.
        return text if reader.page_prompt == _DEFAULT_PROMPT else None
    if not reader.takes_prompts:
        raise Refusal("unsupported_option", f"{reader.id} takes no prompt. Leave it out to have the page read.")
    return text


def _result(page: Page) -> Result:
    if page.error:
        error = f"Page {page.number} error: {page.error}"
        return Result(success=False, error=error, page_count=page.number, model=page.model)
    text = _UNSAFE_TAG.sub("&lt;", page_markdown(page).replace(_END_TOKEN, ""))
    return Result(success=True, result=text, page_count=page.number, warnings=page.warnings, model=page.model)


def _joined(results: list[Result]) -> Result:
    """An image may have several pages, and none is dropped."""
    return Result(
        success=all(result.success for result in results),
        result="\n\n".join(r.result for r in results if r.result) if any(r.success for r in results) else None,
        error=" ".join(result.error for result in results if result.error) or None,
        page_count=len(results),
        warnings=[warning for result in results for warning in result.warnings],
        model=results[0].model,
    )


def _error(status: int, _code: str, message: str) -> tuple[int, dict[str, Any]]:
    return status, {"success": False, "error": message, "detail": message}


API = Api(router, _error, prefixes=("/ocr",))
