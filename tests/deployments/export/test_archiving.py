"""What an archive asks of a searchable PDF, as veraPDF and Poppler's `pdfsig` judge it."""

import shutil
import subprocess

import numpy as np
import pymupdf
import pypdfium2
import pytest
from PIL import Image

from deployments.core.page_result import make_block
from deployments.core.source_file import SourceFile
from deployments.export import FORMATS
from deployments.export.searchable.pdfa import new_pdfa
from deployments.results import Document, Notice, Page
from tests import samples
from tests.deployments.export.signing import signed
from tests.deployments.export.test_searchable import SCAN, pixels, text_of

WARNING = "Warning on page 1: A süm is in doubt."
INVOICE = b"<Invoice>415.50</Invoice>"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def searchable(data, numbers=(1,), password=None, text="Paid in März", notices=("A süm is in doubt.",)):
    blocks = [make_block("Text", (20, 20, 280, 40), text, 1)]
    doubts = [Notice(code="unsure", message=message) for message in notices]
    pages = [Page(number=n, width=300, height=150, model="any", blocks=blocks, notices=doubts) for n in numbers]
    document = Document(model="any", page_count=len(pages), pages=pages)
    return FORMATS["pdf"].write(document, SourceFile(memoryview(data), password))


def archived(part, level):
    """Two scanned pages as PDF/A. Part 3 is an electronic invoice, and level A has tags."""
    pdf = new_pdfa()
    catalog, metadata = pdf.pdf_catalog(), pdf.get_xml_metadata()
    pdf.set_xml_metadata(metadata.replace('part="2"', f'part="{part}"').replace('ance="B"', f'ance="{level}"'))
    pdf.xref_set_key(catalog, "Info", "null")
    if part == 1:  # It allows no colour profile of version 4, and grey ink needs only the rest of the header.
        intent = pdf.xref_get_key(catalog, "OutputIntents")[1]
        profile = int(intent.split("DestOutputProfile")[1].split()[0])
        pdf.update_stream(profile, pdf.xref_stream(profile)[:8] + b"\2\0" + pdf.xref_stream(profile)[10:])
    for _ in range(2):
        pdf.new_page(width=300, height=150).draw_rect((20, 20, 280, 40), color=(0,))
    if level == "A":
        pdf.xref_set_key(catalog, "MarkInfo", "<</Marked true>>")
        pdf.xref_set_key(catalog, "StructTreeRoot", "<</Type/StructTreeRoot>>")
    if part == 3:
        pdf.update_object(file := pdf.get_new_xref(), "<</Type/EmbeddedFile /Subtype/text#2Fxml>>")
        pdf.update_stream(file, INVOICE)
        names = f"/F(factur-x.xml) /UF(factur-x.xml) /EF<</F {file} 0 R>> /AFRelationship/Data"
        pdf.update_object(spec := pdf.get_new_xref(), f"<</Type/Filespec {names}>>")
        pdf.xref_set_key(catalog, "Names", f"<</EmbeddedFiles<</Names[(factur-x.xml) {spec} 0 R]>>>>")
        pdf.xref_set_key(catalog, "AF", f"[{spec} 0 R]")
    return pdf.tobytes()


def attachments(data):
    pdf = pypdfium2.PdfDocument(data)
    return [bytes(pdf.get_attachment(index).get_data()) for index in range(pdf.count_attachments())]


def comments(data):
    with pymupdf.open(stream=data) as pdf:
        return [comment.info["content"] for comment in pdf[0].annots()]


@pytest.mark.slow
@needs("verapdf")
def test_what_is_made_from_images_is_pdfa_and_what_came_as_pdfa_still_is(tmp_path):
    """In one run, since Java is slow to start."""
    images = {
        "grey": samples.saved(SCAN.convert("L")),
        "transparent": samples.saved(SCAN.convert("RGBA")),
        "photo": samples.saved(SCAN.convert("RGB"), "JPEG"),
        "cmyk": samples.saved(SCAN.convert("CMYK"), "JPEG"),
        "fax": samples.saved(SCAN.convert("1", dither=0), "TIFF", compression="group3", dpi=(204, 98)),
    }
    files = {name: (searchable(data), "2b") for name, data in images.items()}
    files["signed"] = searchable(signed(archived(2, "B")), (1, 2)), "2b"
    for part, level in ((1, "B"), (1, "A"), (2, "U"), (2, "A"), (3, "B")):
        data, kind = archived(part, level), f"{part}{level.lower()}"
        files |= {f"{kind}-sent": (data, kind), f"{kind}-whole": (searchable(data, (1, 2)), kind)}
        files[f"{kind}-one-page"] = searchable(data, (2,)), kind.replace("a", "b")
    for name, (data, _) in files.items():
        (tmp_path / f"{name}.pdf").write_bytes(data)
    run = subprocess.run(["verapdf", "--format", "text", "-v", tmp_path], capture_output=True, text=True, check=False)
    assert set(run.stdout.splitlines()) == {f"PASS {tmp_path / name}.pdf {kind}" for name, (_, kind) in files.items()}


@pytest.mark.parametrize("numbers", [(1, 2), (1,)], ids=["whole", "one page"])
def test_an_electronic_invoice_keeps_its_one_attachment_and_its_warning_is_a_comment_that_does_not_show(numbers):
    result = searchable(data := archived(3, "B"), numbers)
    assert (text_of(result), attachments(result), comments(result)) == ("Paid in März", [INVOICE], [WARNING])
    assert np.array_equal(pixels(result), pixels(data))


def test_a_warning_does_not_hide_attachments_that_are_listed_in_a_tree():
    with pymupdf.open(stream=samples.pdf("")) as pdf:
        pdf.embfile_add("invoice.xml", INVOICE)
        leaf = pdf.xref_get_key(pdf.pdf_catalog(), "Names/EmbeddedFiles")[1]
        pdf.xref_set_key(pdf.pdf_catalog(), "Names/EmbeddedFiles", f"<</Kids[{leaf}]>>")
        result = searchable(pdf.tobytes())
    assert (attachments(result), comments(result)) == ([INVOICE], [WARNING])


@pytest.mark.parametrize("coding", [{"compression": "group4", "strip_size": 2**30}, {"compression": "group3"}])
def test_a_fax_keeps_its_pixels_and_does_not_grow(coding):
    rng = np.random.default_rng(0)
    words = " ".join("".join(rng.choice(list("etaoinshrdlu"), 6)) for _ in range(700))
    fax = samples.scan(samples.laid_out(((30, 30, 570, 770), words), size=(600, 800)), dpi=200).convert("1", dither=0)
    data = samples.saved(Image.frombytes("1", fax.size, fax.tobytes()), "TIFF", dpi=(200, 200), **coding)
    [image] = (
        each
        for each in pypdfium2.PdfDocument(searchable(data))[0].get_objects()
        if isinstance(each, pypdfium2.PdfImage)
    )
    assert np.array_equal(image.get_bitmap().to_pil().convert("1", dither=0), fax)
    assert len(image.get_data()) < len(data)


@needs("pdfsig")
@pytest.mark.parametrize("password", [None, "hunter2"], ids=["open", "locked"])
def test_a_signature_stays_valid_for_the_revision_that_was_signed(tmp_path, password):
    lock = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password, "owner_pw": "owner"} if password else {}
    result = searchable(data := signed(samples.pdf(""), **lock), password=password)
    assert (result.startswith(data), text_of(result, password=password)) == (True, "Paid in März")

    def verdict(file):
        (path := tmp_path / "signed.pdf").write_bytes(file)
        command = ["pdfsig", "-nocert", *(["-upw", password] if password else []), path]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout

    assert "Signature is Valid" in verdict(result)
    assert "Digest Mismatch" in verdict(result.replace(b"/SigFlags 3", b"/SigFlags 1", 1))


def test_a_signed_pdf_that_gains_nothing_is_unchanged_and_an_extract_of_one_says_what_it_has_lost():
    data = signed(samples.pdf("Public", "Secret"))
    assert searchable(data, (1, 2), text="", notices=()) == data
    [warning] = attachments(searchable(data, (1,), notices=()))
    assert b"signature does not hold for this copy, since it has only some of the pages" in warning


@pytest.mark.parametrize("numbers", [(1, 2), (2,)], ids=["whole", "one page"])
@pytest.mark.parametrize(
    ("encryption", "lock", "password"),
    [
        (pymupdf.PDF_ENCRYPT_AES_256, "hunter2", "owner"),
        (pymupdf.PDF_ENCRYPT_RC4_128, "hunter2", "hunter2"),
        (pymupdf.PDF_ENCRYPT_AES_128, "", None),
    ],
    ids=["opened by its owner", "RC4", "open but restricted"],
)
def test_it_is_locked_as_its_source_was(numbers, encryption, lock, password):
    with pymupdf.open(stream=samples.pdf("", "")) as pdf:
        data = pdf.tobytes(encryption=encryption, user_pw=lock, owner_pw="owner", permissions=pymupdf.PDF_PERM_PRINT)

    def locks(file):
        with pymupdf.open(stream=file) as pdf:
            return pdf.needs_pass, pdf.authenticate(lock), pdf.permissions, pdf.metadata["encryption"]

    result = searchable(data, numbers, password)
    assert (locks(result), text_of(result, password="owner")) == (locks(data), "Paid in März")
