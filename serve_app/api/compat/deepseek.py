"""The routes of the DeepSeek-OCR server, Bogdanovich77/DeekSeek-OCR---Dockerized-API."""

import asyncio
import re
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from deployments.errors import Refusal
from deployments.inference.models import deepseek
from deployments.inference.models.model import Model
from deployments.options import Options, check_page_count
from deployments.results import Page
from serve_app import exports
from serve_app.api import health, web
from serve_app.api.inputs import Password
from serve_app.pipeline import Pipeline

PromptField = Annotated[str, Form(description="Leave it empty to read the page.")]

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


def router(pipeline: Pipeline) -> APIRouter:
    routes = APIRouter(tags=["DeepSeek-OCR server"])

    async def read(file: UploadFile, prompt: str, password: str | None, by_page: bool | None, counts: list[int]) -> Any:
        """`counts` gathers the pages of the request's files, which share one limit."""
        name = file.filename or ""
        named_pdf = name.lower().endswith(".pdf") if by_page is None else by_page
        try:
            own = _own_prompt(pipeline, prompt)
            upload = await pipeline.accept(
                await file.read(), Options(text_layer="never" if own else None), password, own
            )
            check_page_count(sum(counts) + upload.page_count, pipeline.settings.max_pages)
            counts.append(upload.page_count)
        except Refusal as refusal:
            if refusal.status in (413, 503) and by_page is not None:  # In a batch, the other files are still read.
                raise
            failure = Result(success=False, error=refusal.message)
            return PdfResult(success=False, results=[failure], total_pages=0, filename=name) if named_pdf else failure
        results = [_result(page, bare=own is not None) for page in (await pipeline.document(upload)).pages]
        if named_pdf or (by_page is None and upload.is_pdf):
            return PdfResult(success=True, results=results, total_pages=upload.page_count, filename=name)
        return _joined(results)

    @routes.get("/", summary="Is the service up?", response_model=dict[str, str])
    async def root(request: Request, response: Response) -> Any:
        if "text/html" in request.headers.get("accept", ""):
            return web.page()
        return {"message": "Sunray is running", "status": (await health.check(pipeline, response)).status}

    @routes.post("/ocr/image", summary="Read an image")
    async def image(file: UploadFile, password: Password, prompt: PromptField = "") -> Result:
        return await read(file, prompt, password, by_page=False, counts=[])

    @routes.post("/ocr/pdf", summary="Read a PDF")
    async def pdf(file: UploadFile, password: Password, prompt: PromptField = "") -> PdfResult:
        return await read(file, prompt, password, by_page=True, counts=[])

    @routes.post("/ocr/batch", summary="Read several images and PDFs")
    async def batch(files: list[UploadFile], password: Password, prompt: PromptField = "") -> BatchResult:
        counts: list[int] = []
        turns = asyncio.Semaphore(pipeline.slots.size)  # Or each file would take a place in the queue for slots.

        async def item(file: UploadFile) -> BatchItem:
            async with turns:
                return BatchItem(filename=file.filename or "", result=await read(file, prompt, password, None, counts))

        return BatchResult(results=await asyncio.gather(*map(item, files)))

    return routes


def _own_prompt(pipeline: Pipeline, prompt: str) -> str | None:
    """What to ask the model in place of our own reading, if anything."""
    # The chat template places the image. A shell sends the `\n` after it as two characters.
    text = re.sub(r"<image>(?:\\n)?", "", prompt).strip() or deepseek.GROUNDED
    reader = pipeline.reader
    if text in (deepseek.GROUNDED, deepseek.FREE):
        return text if isinstance(reader, Model) and reader.page_prompt == deepseek.GROUNDED else None
    if not isinstance(reader, Model):
        raise Refusal("unsupported_option", f"{reader.id} takes no prompt. Leave it out to have the page read.")
    return text


def _result(page: Page, bare: bool) -> Result:
    if page.error:
        error = f"Page {page.number} error: {page.error}"
        return Result(success=False, error=error, page_count=page.number, model=page.model)
    text = exports.page_markdown(page) if page.warnings or not bare else page.markdown
    text = _UNSAFE_TAG.sub("&lt;", text.replace(deepseek.END, ""))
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
