from deployments.core.source_file import SourceFile
from deployments.document.chunks import chunks
from deployments.export.format import Format
from deployments.results import Document


def _write(document: Document, _: SourceFile | None) -> bytes:
    return "".join(f"{chunk.model_dump_json()}\n" for chunk in chunks(document)).encode()


CHUNKS = Format(name="chunks", title="Chunks", media_type="application/x-ndjson", suffix=".jsonl", write=_write)
