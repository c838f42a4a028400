"""What a caller asks for, and what is kept of that until the result is fetched."""

import asyncio
from typing import Literal

from fastapi import Request
from pydantic import BaseModel, Field, ValidationError

from deployments.errors import Refusal
from deployments.options import Options, PageRanges
from serve_app.api.compat.azure.spans import IndexType
from serve_app.api.errors import invalid_request
from serve_app.api.inputs import BINARY, for_url, from_base64, from_url
from serve_app.files.spool import Data, from_start, spooled
from serve_app.pipeline.pipeline import Pipeline

API_VERSION = "2024-11-30"
READ, LAYOUT = "prebuilt-read", "prebuilt-layout"

ContentFormat = Literal["text", "markdown"]

_MAX_QUERY_FIELDS = 100  # They become a schema, which is part of every prompt.
_MAX_QUOTED = 100  # Characters of a wrong name that an error repeats.


class AnalyzeQuery(BaseModel):
    """`api-version`, `locale` and unknown parameters are ignored."""

    pages: PageRanges | None = Field(default=None, description="From 1, as in `1-3,7`.")
    content_format: ContentFormat = Field(default="text", alias="outputContentFormat")
    index_type: IndexType = Field(default="textElements", alias="stringIndexType")
    output: list[str] = Field(default=[], description="Only `pdf`.")
    features: list[str] = Field(
        default=[], description="`queryFields`, and `ocrHighResolution`, which changes nothing."
    )
    query_fields: list[str] = Field(default=[], alias="queryFields", description="They need an `extractor`.")

    def check(self) -> None:
        lacking = {
            "output": _names(self.output) - {"pdf"},
            "features": _names(self.features) - {"ocrHighResolution", "queryFields"},
        }
        for parameter, names in lacking.items():
            if names:
                raise Refusal("unsupported_option", f"Sunray lacks `{parameter}={min(names)[:_MAX_QUOTED]}`.")

        if len(self.field_names) > _MAX_QUERY_FIELDS:
            raise Refusal("invalid_request", f"`queryFields` takes up to {_MAX_QUERY_FIELDS} names.")

    @property
    def field_names(self) -> list[str]:
        return sorted(_names(self.query_fields))

    @property
    def wants_pdf(self) -> bool:
        return "pdf" in _names(self.output)


class Source(BaseModel):
    url: str | None = Field(default=None, alias="urlSource", description="On one of the service's `allowed_hosts`.")
    base64: str | None = Field(default=None, alias="base64Source")


class Analysis(BaseModel):
    """Stored beside its job."""

    model: str
    content_format: ContentFormat
    index_type: IndexType
    dpi: int | None  # Only for a PDF, which Azure measures in inches.
    query_fields: list[str] = []


# The body may be either of these, so it is read by hand, and FastAPI cannot describe it.
BODY = {
    "required": True,
    "content": {
        "application/octet-stream": {"schema": BINARY},
        "application/json": {"schema": Source.model_json_schema()},
    },
}


def check_model(model: str) -> None:
    if model not in (READ, LAYOUT):
        raise Refusal("model_not_found", f"There is no model {model[:_MAX_QUOTED]!r} here. Use {READ} or {LAYOUT}.")


async def sent_file(request: Request, options: Options, pipeline: Pipeline) -> tuple[Data, Options]:
    """The file, and the options with what its type or its URL says of it."""
    body, media_type = await spooled(request.stream()), request.headers.get("content-type", "")
    if not media_type.lower().startswith("application/json"):
        return body, options.for_file(None, media_type)
    try:
        source = await asyncio.to_thread(lambda: Source.model_validate_json(from_start(body).read()))
    except ValidationError as error:
        raise invalid_request(error.errors()) from None
    if source.base64 is not None and not source.url:
        return await from_base64(source.base64), options
    if source.url and not source.base64:
        return await from_url(source.url, pipeline), for_url(options, source.url)
    raise Refusal("invalid_request", "Send either `base64Source` or `urlSource`, or the file itself as the body.")


def _names(values: list[str]) -> set[str]:
    """A list comes with commas, or as a repeated parameter."""
    return {name.strip() for value in values for name in value.split(",")} - {""}
