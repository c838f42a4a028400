"""The two ways in which a file is sent: in a form, or named in JSON."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, TypeVar

import httpx
from fastapi import Depends, Form, UploadFile
from pydantic import BaseModel, Field, create_model

from deployments.errors import Refusal
from serve_app.api.compat.docling.options import Chunking, ConvertOptions
from serve_app.api.inputs import from_base64, from_url
from serve_app.files.spool import Data
from serve_app.pipeline.pipeline import Pipeline

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
Chunker = Literal["hybrid", "hierarchical"]  # Both give Sunray's chunks.

_MAX_NAME = 4096  # Characters, as in the longest path. Open WebUI sends a whole one.
_UNNAMED = "file"


@dataclass(frozen=True)
class Sent:
    name: str
    data: Data
    options: ConvertOptions
    media_type: str | None = None


class _Form(BaseModel):
    files: list[UploadFile] = Field(description="Exactly one.")
    target_type: str = Field(default="inbody", description="Any other is refused.")
    callbacks: list[str] = Field(default=[], description="Refused.")


class FileForm(ConvertOptions, _Form):
    pass


def _prefixed(prefix: str, model: type[BaseModel]) -> dict[str, Any]:
    return {f"{prefix}{name}": (field.annotation, field) for name, field in model.model_fields.items()}


_Prefixed: Any = create_model("_Prefixed", **_prefixed("convert_", ConvertOptions) | _prefixed("chunking_", Chunking))


class ChunkForm(_Prefixed, _Form):
    include_converted_doc: bool = False


class Source(BaseModel):
    kind: str = Field(description="`file`, with `base64_string` and `filename`; or `http`, with `url`.")
    base64_string: str | None = None
    filename: str = Field(default=_UNNAMED, max_length=_MAX_NAME)
    url: str | None = None
    headers: dict[str, Any] = Field(default={}, description="Refused.")


class Target(BaseModel):
    kind: str = Field(default="inbody", description="Any other is refused.")


class Sources(BaseModel):
    sources: list[Source] = Field(description="Exactly one.")
    target: Target = Target()
    callbacks: list[object] = Field(default=[], description="Refused.")


class ConvertRequest(Sources):
    options: ConvertOptions = ConvertOptions()


class ChunkRequest(Sources):
    convert_options: ConvertOptions = ConvertOptions()
    chunking_options: Chunking = Chunking()
    include_converted_doc: bool = False

    @property
    def options(self) -> ConvertOptions:
        return _for_chunks(self.convert_options, self.chunking_options, self.include_converted_doc)


def _for_chunks(options: ConvertOptions, chunking: Chunking, with_document: bool) -> ConvertOptions:
    changes = {"do_chunking": True, "chunking_options": chunking, "to_formats": ["json"] if with_document else []}
    return options.model_copy(update=changes)


async def _from_form(form: Annotated[FileForm, Form(media_type="multipart/form-data")]) -> Sent:
    return _sent_in(form, _fields_of(form, ConvertOptions))


async def _from_chunk_form(form: Annotated[ChunkForm, Form(media_type="multipart/form-data")]) -> Sent:
    options, chunking = _fields_of(form, ConvertOptions, "convert_"), _fields_of(form, Chunking, "chunking_")
    return _sent_in(form, _for_chunks(options, chunking, form.include_converted_doc))


def _fields_of(form: _Form, model: type[M], prefix: str = "") -> M:
    return model(**{name: getattr(form, f"{prefix}{name}") for name in model.model_fields})


def _sent_in(form: _Form, options: ConvertOptions) -> Sent:
    _check_delivery(form.target_type, bool(form.callbacks))
    file = _only(form.files, "files")
    return Sent(_last_part(file.filename or ""), file.file, options, file.content_type)


SentInForm = Annotated[Sent, Depends(_from_form)]
SentInChunkForm = Annotated[Sent, Depends(_from_chunk_form)]


async def from_json(request: ConvertRequest | ChunkRequest, pipeline: Pipeline) -> Sent:
    _check_delivery(request.target.kind, bool(request.callbacks))
    match _only(request.sources, "sources"):
        case Source(kind="file", base64_string=str(encoded), filename=name):
            return Sent(_last_part(name), await from_base64(encoded), request.options)
        case Source(kind="http", url=str(url), headers=headers):
            if headers:
                raise Refusal("unsupported_option", "This service sends no `headers` to a source. Send the file.")
            return Sent(_name_in(url), await from_url(url, pipeline), request.options)
    raise Refusal("invalid_request", "A source's `kind` is `file`, with `base64_string`, or `http`, with `url`.")


def _only(items: list[T], field: str) -> T:
    if len(items) != 1:
        raise Refusal("unsupported_option", f"`{field}` takes exactly one file. Send a request for each.")
    return items[0]


def _check_delivery(target: str, has_callbacks: bool) -> None:
    if target != "inbody":
        # Docling's client first asks for `presigned_url`, and falls back only on "artifact storage to be configured".
        raise Refusal(
            "unsupported_option", "The only `target` is `inbody`. There is no artifact storage to be configured."
        )
    if has_callbacks:
        raise Refusal("unsupported_option", "This service does not support `callbacks`. Poll the task instead.")


def _name_in(url: str) -> str:
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        return _UNNAMED
    return _last_part(parsed.path if parsed.host else "")


def _last_part(path: str) -> str:
    return PurePosixPath(path[-_MAX_NAME:]).name.encode(errors="replace").decode() or _UNNAMED
