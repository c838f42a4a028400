from deployments.core.source_file import SourceFile
from deployments.export.format import Format
from deployments.results import Document


def _write(document: Document, source: SourceFile | None) -> bytes:
    from deployments.export.searchable.writer import searchable_pdf  # PyMuPDF takes a second to import.

    assert source
    return searchable_pdf(source, document)


PDF = Format(
    name="pdf",
    title="Searchable PDF",
    media_type="application/pdf",
    suffix=".pdf",
    download_suffix=".searchable.pdf",
    write=_write,
    needs_source=True,
    needs_lines=True,
)
