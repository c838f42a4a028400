"""The way of an extraction: ask the model, merge its answers, and find each value on the page."""

import asyncio
import dataclasses
from contextlib import aclosing
from typing import Any, NamedTuple

from deployments.document.notices import notice_lines, refusal_for
from deployments.errors import Refusal
from deployments.options import Options
from deployments.results import Document, Extraction, Page
from deployments.settings import Extractor
from serve_app.extract.choice import choose
from serve_app.extract.citations import citations
from serve_app.extract.model import Model, Question, connect
from serve_app.extract.parts import answers_to, merged, parts_of
from serve_app.extract.printed import Printed
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload


class Values(NamedTuple):
    data: Any
    printed: Printed
    warnings: list[str]


def extractor_of(pipeline: Pipeline) -> Extractor:
    if not pipeline.settings.extractor:
        raise Refusal(
            "no_extractor",
            "Extraction needs a language model. Add `extractor: {url: http://HOST:PORT/v1, model: NAME}` to the "
            "`args` of the service's config. See docs/extraction.md.",
        )
    return pipeline.settings.extractor


def check_options(options: Options) -> None:
    if not options.wants_blocks_read:
        raise Refusal("unsupported_option", f"Extraction needs the text of blocks, which `mode={options.mode}` lacks.")


def reading_lines(upload: Upload) -> Upload:
    """They give a value its own box, and are best found while the page is being read."""
    options = upload.options.model_copy(update={"lines": not upload.file.is_native})
    return dataclasses.replace(upload, options=options)


async def values_in(pipeline: Pipeline, document: Document, question: Question) -> Values:
    settings, schema = extractor_of(pipeline), question.schema
    if all(page.error for page in document.pages):
        raise refusal_for(document.pages[0])
    parts = await asyncio.to_thread(parts_of, document, settings.max_characters)
    async with await asyncio.to_thread(connect, settings) as client:
        answers = await answers_to(parts, Model(settings, client, question))
    warnings = [line for page in document.pages for line in notice_lines(page)]
    printed = await asyncio.to_thread(Printed, document)
    if not printed.text:
        warnings.append("The document has no text.")
    if len(answers) > 1:
        warnings.append(f"The document was too long for one prompt, so the answers to {len(answers)} parts are merged.")
    data = await asyncio.to_thread(merged, answers, lambda value: bool(printed.find(value)), warnings)
    if len(answers) > 1 and (problems := await schema.problems(data)):
        raise Refusal("extractor_failed", f"The merged answers do not fit the schema: {'; '.join(problems)}.")
    return Values(data, printed, warnings)


async def extract(pipeline: Pipeline, upload: Upload | None, document: Document, question: Question) -> Extraction:
    """`upload` is the document's file. Without it, a value on a page that has no lines gets its block's box."""
    data, printed, warnings = await values_in(pipeline, document, question)
    chosen = await asyncio.to_thread(choose, data, printed, await question.schema.descriptions(data))
    cited = {piece.page.number: piece.page for span in chosen.values() for piece in printed.pieces(span)}
    pages = list(cited.values())
    if upload and not upload.file.is_native:
        pages = await _with_lines(pipeline, upload, pages)
    found = await asyncio.to_thread(citations, data, chosen, printed, pages)
    return Extraction(data=data, citations=tuple(found), warnings=tuple(warnings))


async def _with_lines(pipeline: Pipeline, upload: Upload, pages: list[Page]) -> list[Page]:
    """A job's pages may have been read without them."""
    lacking = [page for page in pages if page.lines is None]
    async with aclosing(pipeline.with_lines(upload, lacking)) as completed:
        return [page for page in pages if page.lines is not None] + [page async for page in completed]
