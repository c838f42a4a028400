"""A file that has been accepted, and all that its answer needs besides the pages."""

from typing import Literal

from pydantic import BaseModel

from serve_app.api.compat.docling.options import ConvertOptions, check_kind, read_options
from serve_app.api.compat.docling.sources import Sent
from serve_app.files.spool import sha256_of
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

TaskType = Literal["convert", "chunk"]

POINTS_AN_INCH = 72

_HASH_BYTES = 8  # Docling keeps the last 64 bits of a file's SHA-256.


class Origin(BaseModel):
    filename: str
    mimetype: str
    binary_hash: int


class Conversion(BaseModel):
    options: ConvertOptions
    origin: Origin
    scale: float  # From our pixels to Docling's units, which are points for a PDF and pixels otherwise.
    task_type: TaskType = "convert"


async def accept(sent: Sent, caller: Caller, password: str | None, pipeline: Pipeline) -> tuple[Conversion, Upload]:
    options = read_options(sent.options, pipeline).for_file(sent.name, sent.media_type)
    upload = await pipeline.accept(sent.data, options, caller, password)
    check_kind(upload, sent.options.from_formats)
    origin = Origin(
        filename=sent.name,
        mimetype="application/pdf" if upload.file.is_pdf else "application/octet-stream",
        binary_hash=int.from_bytes((await sha256_of(sent.data))[-_HASH_BYTES:]),
    )
    scale = POINTS_AN_INCH / (upload.options.dpi or pipeline.reader.sizing.dpi) if upload.file.is_pdf else 1
    return Conversion(options=sent.options, origin=origin, scale=scale), upload
