"""PDF/A, the standard for archives: what we make from images meets it, and what comes in meeting it still does."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pymupdf
from PIL import ImageCms
from pymupdf import mupdf

from deployments.export.searchable.font import add_object

_NAMESPACE = "http://www.aiim.org/pdfa/ns/id/"
_METADATA = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:pdfaid="{_NAMESPACE}" pdfaid:part="2" pdfaid:conformance="B"/>
</rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""
_LEVEL_A = re.compile(rb"""(pdfaid:conformance\b[^<>"']*["'>]\s*)A""")
_NEEDED = ("Metadata", "OutputIntents", "AF", "Names/EmbeddedFiles", "Version")  # In the document's catalog.


def new_pdfa() -> pymupdf.Document:
    """With no pages yet. It is PDF/A-2b, as long as what is added uses only grey and RGB, and embeds its fonts."""
    pdf = pymupdf.open()
    pdf.set_xml_metadata(_METADATA)
    profile = add_object(pdf, "<</N 3>>", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    intent = f"/Type/OutputIntent /S/GTS_PDFA1 /OutputConditionIdentifier(sRGB) /DestOutputProfile {profile} 0 R"
    pdf.xref_set_key(pdf.pdf_catalog(), "OutputIntents", f"[<<{intent}>>]")
    return pdf


def is_pdfa(pdf: pymupdf.Document) -> bool:
    """By its own word. Metadata in UTF-16 has zeros between its letters."""
    return _NAMESPACE.encode() in _metadata(pdf).replace(b"\0", b"")


@contextmanager
def staying_pdfa(pdf: pymupdf.Document) -> Iterator[None]:
    """While pages are chosen, which drops most of the catalog. With no tags, level A becomes level B."""
    kept = {path: mupdf.pdf_dict_getp(catalog_of(pdf), path) for path in _NEEDED} if is_pdfa(pdf) else {}
    yield
    for path, value in kept.items():
        if not mupdf.pdf_is_null(value):
            mupdf.pdf_dict_putp(catalog_of(pdf), path, value)
    if kept:
        pdf.update_stream(mupdf.pdf_to_num(kept["Metadata"]), _LEVEL_A.sub(rb"\1B", _metadata(pdf)), compress=False)


def catalog_of(pdf: pymupdf.Document) -> mupdf.PdfObj:
    return mupdf.pdf_dict_gets(mupdf.pdf_trailer(mupdf.pdf_specifics(pdf.this)), "Root")


def _metadata(pdf: pymupdf.Document) -> bytes:
    xref = mupdf.pdf_to_num(mupdf.pdf_dict_gets(catalog_of(pdf), "Metadata"))
    return (xref and pdf.xref_is_stream(xref) and pdf.xref_stream(xref)) or b""
