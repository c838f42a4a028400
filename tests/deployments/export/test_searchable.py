"""Our PDFs as PDFium, another reader, sees them."""

import numpy as np
import pymupdf
import pypdfium2
import pytest
from PIL import ExifTags, Image

from deployments.core.page_result import make_block
from deployments.core.source_file import SourceFile
from deployments.export.searchable.writer import searchable_pdf
from deployments.results import Document, Page, TextLine
from tests import samples

TYPED = samples.laid_out(
    ((30, 30, 400, 200), "<p>The ferry leaves the north quay at nine</p><p>渡轮九点从北码头出发</p>"), size=(400, 200)
)
SCAN = samples.scan(TYPED, dpi=200)
WORDS = ("ferry", "quay", "nine", "九点", "码头")


def text_of(data, index=0, password=None):
    return pypdfium2.PdfDocument(data, password)[index].get_textpage().get_text_range()


def pixels(data):
    return pypdfium2.PdfDocument(data)[0].render(scale=2).to_numpy()


def found(data, word):
    """The word's box on the page as it is shown, in points from the top left. It must be there once."""
    page = pypdfium2.PdfDocument(data)[0]
    text = page.get_textpage()
    [(start, count)] = iter(text.search(word).get_next, None)
    boxes = np.array([text.get_charbox(start + offset) for offset in range(count)]).reshape(-1, 2)
    convert = page.render(scale=4).get_posconv(page)
    corners = np.array([convert.to_bitmap(x, y) for x, y in boxes]) / 4
    return [*corners.min(axis=0), *corners.max(axis=0)]


def searchable(service, data, **query):
    response = service.post(data, format="pdf", **query).raise_for_status()
    assert response.headers["content-type"] == "application/pdf"
    return response.content


@pytest.mark.parametrize(("rotation", "cropped"), [(0, False), (90, True), (180, True), (270, False)])
def test_latin_and_chinese_words_are_where_they_are_seen(embedded, rotation, cropped):
    def handled(data):
        with pymupdf.open(stream=data) as pdf:
            if cropped:
                pdf.xref_set_key(pdf[0].xref, "CropBox", "[10 40 370 185]")
            pdf[0].set_rotation(rotation)
            return pdf.tobytes()

    scan = handled(samples.image_pdf(samples.saved(SCAN), (400, 200)))
    result = searchable(embedded, scan)
    assert np.array_equal(pixels(result), pixels(scan))
    for word in WORDS:
        assert found(result, word) == pytest.approx(found(handled(TYPED), word), abs=7), word


def turned_photo():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return samples.saved(SCAN.rotate(90, expand=True), "JPEG", quality=95, dpi=(200, 200), exif=exif)


@pytest.mark.parametrize(
    "data",
    [samples.saved(SCAN, dpi=(200, 200)), samples.saved(SCAN, "JPEG", quality=95, dpi=(200, 200)), turned_photo()],
    ids=["png", "jpeg", "turned"],
)
def test_an_image_becomes_a_page_of_its_size(embedded, data):
    result = searchable(embedded, data)
    assert pypdfium2.PdfDocument(result)[0].get_size() == pytest.approx((400, 200), abs=1)
    assert np.abs(pixels(result)[:400, :800].astype(int) - pixels(TYPED)).mean() < 3
    for word in WORDS:
        assert found(result, word) == pytest.approx(found(TYPED, word), abs=7), word


def test_each_chosen_page_of_a_fax_is_kept(embedded):
    first, *rest = (samples.scan(samples.pdf(f"Sheet number {n}")).convert("1", dither=0) for n in (1, 2, 3))
    result = searchable(embedded, samples.saved(first, "TIFF", append_images=rest, compression="group4"), pages="2-")
    assert [text_of(result, index) for index in (0, 1)] == ["Sheet number 2", "Sheet number 3"]
    assert 240 < pixels(result).mean() < 255


@pytest.mark.parametrize("text_layer", ["auto", "never"])
def test_a_good_text_layer_gets_no_second_one(embedded, text_layer):
    assert text_of(searchable(embedded, TYPED, text_layer=text_layer)) == text_of(TYPED)


def test_a_scan_gets_its_text_once_and_its_typed_stamp_no_twin(embedded):
    with pymupdf.open(stream=samples.image_pdf(samples.saved(SCAN), (400, 200))) as pdf:
        pdf[0].insert_text((30, 170), "Received in March", fontsize=12)
        once = searchable(embedded, pdf.tobytes())
    assert (text_of(once).count("Received"), text_of(once).count("ferry")) == (1, 1)
    assert text_of(searchable(embedded, once)) == text_of(once)


@pytest.mark.parametrize("is_job", [False, True], ids=["at once", "from a job"])
def test_a_scan_that_is_set_into_a_typed_page_gets_its_text(embedded, is_job):
    typed = samples.laid_out(
        ((30, 30, 470, 250), "The claim was checked and found to be in order. " * 12), size=(500, 420)
    )
    with pymupdf.open(stream=typed) as pdf:
        pdf[0].insert_image(
            (30, 260, 330, 410), stream=samples.saved(samples.scan(samples.pdf("Paid by voucher 90417")))
        )
        data = pdf.tobytes()
    assert embedded.pages(data)[0]["source"] == "text_layer"
    result = embedded.result(embedded.submit(data), format="pdf").content if is_job else searchable(embedded, data)
    assert text_of(result).split() == [*text_of(typed).split(), "Paid", "by", "voucher", "90417"]
    assert found(result, "voucher")[:2] == pytest.approx([99, 310], abs=7)


def test_pages_that_were_not_chosen_are_not_left_in_a_tagged_pdf(embedded):
    with pymupdf.open(stream=samples.pdf("Public", "Secret")) as pdf:
        pdf.update_stream(pdf[1].get_contents()[0], b"% Secret")
        pdf.xref_set_key(pdf.pdf_catalog(), "StructTreeRoot", f"<</K <</S/P /Pg {pdf[1].xref} 0 R>>>>")
        result = searchable(embedded, pdf.tobytes(), pages="1")
    with pymupdf.open(stream=result) as pdf:
        assert (len(pdf), b"Secret" in pdf.tobytes(expand=255)) == (1, False)


def test_a_locked_pdf_stays_locked(embedded):
    with pymupdf.open(stream=samples.image_pdf(samples.saved(SCAN), (400, 200))) as pdf:
        locked = pdf.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="hunter2", owner_pw="owner")
    result = embedded.http.post(
        "/v1/read?format=pdf", content=locked, headers={"X-Document-Password": "hunter2"}
    ).content
    assert "north quay" in text_of(result, password="hunter2")
    with pytest.raises(pypdfium2.PdfiumError):
        text_of(result)


def written(text, lines, **page):
    """The PDF of a blank sheet on which a model read `text`, and the embedded reader found `lines`."""
    lines = [
        TextLine(
            text=said,
            polygon=[(20, y), (280, y), (280, y + 20), (20, y + 20)],
            bbox=(20, y, 280, y + 20),
            confidence=1,
            places=places,
        )
        for y, said, places in lines
    ]
    blocks = [make_block("Text", (20, 20, 280, 80), text, 1)]
    pages = [Page(number=1, width=300, height=150, model="any", blocks=blocks, lines=lines, **page)]
    return searchable_pdf(SourceFile(memoryview(samples.pdf(""))), Document(model="any", page_count=1, pages=pages))


@pytest.mark.parametrize(
    "words",
    ["Паром уходит ровно восемь", "नौका सुबह जल्दी चलती", "여객선은 아침에 일찍이 떠난다", "𠮷野家 (a\\b) 𝑥𝑦𝑧 €)Tj"],
)
def test_a_model_s_words_go_on_the_lines_that_the_embedded_reader_could_not_read(words):
    result = written(words, [(60, "", []), (20, "", [])])
    assert text_of(result).split() == words.split()
    assert (
        pypdfium2.PdfDocument(result)[0].get_textpage().get_text_bounded(0, 105, 300, 135).split() == words.split()[:2]
    )


def test_arabic_starts_at_the_right():
    result = written("تغادر السفينة الميناء صباحا", [(20, "", [])])
    assert found(result, "تغادر")[0] > 200 > 100 > found(result, "صباحا")[2]


def test_the_model_s_spelling_takes_the_place_of_the_embedded_reader_s():
    places = [*np.linspace(0.02, 0.18, 5), *np.linspace(0.82, 0.98, 6)]
    result = written("Total 415.50", [(20, "Tota1 415.5O", places)])
    assert text_of(result).split() == ["Total", "415.50"]
    assert found(result, "415.50")[0] == pytest.approx(229, abs=5)


def test_a_block_in_which_no_line_was_found_is_still_there_and_a_warning_is_attached():
    result = written("Faint words", [], warnings=["Cut off."])
    assert text_of(result).split() == ["Faint", "words"]
    assert bytes(pypdfium2.PdfDocument(result).get_attachment(0).get_data()) == b"Warning on page 1: Cut off.\n"
