"""Azure's `queryFields`, answered by the extractor."""

from typing import NamedTuple

from deployments.document.notices import notice_lines
from deployments.results import Document, Extraction
from serve_app.api.adapter import Service
from serve_app.api.compat.azure.elements import Json
from serve_app.api.compat.azure.frame import Frame
from serve_app.api.compat.azure.request import Analysis
from serve_app.extract.extraction import extract
from serve_app.extract.model import Question
from serve_app.extract.schema import Schema, pointer
from serve_app.jobs.job import Job

_RECORD = "azure-fields"
_CONFIDENCES = {"found": 1, "doubted": 0.5, "not_found": 0}  # Applications choose by this what a person must check.


class Fields(NamedTuple):
    by_name: Json
    warnings: list[str]  # Besides those of the pages.


async def query_fields(service: Service, job: Job, document: Document, analysis: Analysis) -> Fields:
    extraction = await _extraction(service, job, document, analysis.query_fields)
    citations, pages = {each.path: each for each in extraction.citations}, {p.number: p for p in document.pages}
    fields: Json = {name: {"type": "string", "confidence": 0} for name in analysis.query_fields}
    for name, field in fields.items():
        if citation := citations.get(pointer("", name)):
            value = extraction.data[name]
            field |= {"valueString": value, "content": citation.text or value}
            field["confidence"] = _CONFIDENCES[citation.status]
            if citation.page and citation.bbox:
                field |= Frame(pages[citation.page], analysis.dpi).regions(citation.bbox)
    said = {line for page in document.pages for line in notice_lines(page)}
    return Fields(fields, [warning for warning in extraction.warnings if warning not in said])


async def _extraction(service: Service, job: Job, document: Document, names: list[str]) -> Extraction:
    """The first poll after the job's end asks the model. Its answer is kept, so that later polls agree."""
    if kept := await service.jobs.records.attached(job, _RECORD, Extraction):
        return kept
    properties = {name: {"type": ["string", "null"]} for name in names}
    schema = Schema({"type": "object", "properties": properties, "required": names, "additionalProperties": False})
    extraction = await extract(service.pipeline, None, document, Question(schema))
    await service.store.write(f"jobs/{job.id}/{_RECORD}.json", extraction.model_dump_json().encode())
    return extraction
