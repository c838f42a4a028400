"""A PDF's own text is used where it is what the page shows, and nowhere else."""

from collections import Counter

import pymupdf
import pytest

from deployments.embedded.ocr.pp_ocr import PpOcr
from tests import samples

SHOWN = "The ferry leaves the north quay at nine"
SIZE = (400, 200)
SCAN = samples.saved(samples.scan(samples.pdf(SHOWN, size=SIZE)))


def drawn(*steps):
    with pymupdf.open() as document:
        page = document.new_page(width=SIZE[0], height=SIZE[1])
        for step in steps:
            step(page)
        return document.tobytes()


def typed(text, y=60, **options):
    return lambda page: page.insert_text((20, y), text, fontsize=14, **options)


def scan(page):
    page.insert_image(page.rect, stream=SCAN)


def curves(page):
    with pymupdf.open(stream=samples.pdf(SHOWN, size=SIZE)) as source:
        svg = source[0].get_svg_image(text_as_path=True)
    with (
        pymupdf.open(stream=svg.encode(), filetype="svg") as picture,
        pymupdf.open(stream=picture.convert_to_pdf()) as pdf,
    ):
        page.show_pdf_page(page.rect, pdf)


def mapped_to(first_letter):
    """Makes the font claim that its letters are others."""

    def remap(page):
        document, font = page.parent, page.get_fonts()[0][0]
        stream = document.get_new_xref()
        document.update_object(stream, "<<>>")
        ranges = (
            f"1 begincodespacerange <00> <ff> endcodespacerange 1 beginbfrange <41> <7a> <{first_letter}> endbfrange"
        )
        document.update_stream(stream, f"begincmap {ranges} endcmap".encode())
        document.xref_set_key(font, "ToUnicode", f"{stream} 0 R")

    return remap


def text_of(page):
    return " ".join(block["text"] for block in page["blocks"])


TO_OCR = {
    "a hidden OCR layer": drawn(scan, typed("The ferrv leaves the north guay at mine", render_mode=3)),
    "text under a scan": drawn(typed("The ferrv leaves the north guay at mine"), scan),
    "letters mapped to others": drawn(typed(SHOWN), mapped_to("0044")),
    "letters mapped to another script": drawn(typed(SHOWN), mapped_to("0410")),
    "letters mapped to nothing": drawn(typed(SHOWN), mapped_to("E000")),
    "curves": drawn(curves),
}


@pytest.mark.parametrize("data", TO_OCR.values(), ids=TO_OCR)
def test_a_page_whose_text_is_not_what_it_shows_goes_to_ocr(embedded, data):
    [page] = embedded.pages(data)
    assert (page["source"], text_of(page)) == ("ocr", SHOWN)


@pytest.mark.parametrize("body", [scan, curves])
def test_a_typed_header_does_not_hide_the_rest(embedded, body):
    [page] = embedded.pages(drawn(body, typed("Received 3 March", y=25)))
    assert (page["source"], text_of(page).split()) == ("ocr", f"Received 3 March {SHOWN}".split())


def test_text_that_cannot_be_seen_is_left_out(embedded):
    def black_out(page):
        page.draw_rect(page.search_for("north")[0], color=None, fill=(0, 0, 0))

    twice = [typed(SHOWN), typed(SHOWN)]
    [page] = embedded.pages(drawn(*twice, typed("White on white", y=120, color=(1, 1, 1)), black_out))
    assert (page["source"], text_of(page)) == ("text_layer", SHOWN.replace("north ", ""))


@pytest.mark.parametrize("text_layer", ["auto", "never"])
def test_filled_forms_and_annotations_are_read(embedded, text_layer):
    def fill(page):
        field = pymupdf.Widget()
        field.field_type, field.field_name, field.field_value = pymupdf.PDF_WIDGET_TYPE_TEXT, "town", "Port Talbot"
        field.rect, field.text_fontsize = pymupdf.Rect(20, 90, 200, 115), 14
        page.add_widget(field)
        page.add_freetext_annot((20, 140, 300, 170), "Checked twice", fontsize=14)

    [page] = embedded.pages(drawn(typed(SHOWN), fill), text_layer=text_layer)
    assert text_of(page).split() == f"{SHOWN} Port Talbot Checked twice".split()


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_rotated_and_cropped_page_keeps_its_text_and_its_boxes(embedded, rotation):
    data = drawn(
        typed(SHOWN), lambda page: page.set_cropbox((10, 20, 380, 190)), lambda page: page.set_rotation(rotation)
    )
    [page], [seen] = embedded.pages(data), embedded.pages(data, text_layer="never")
    assert (page["source"], text_of(page)) == ("text_layer", SHOWN)
    assert page["blocks"][0]["bbox"] == pytest.approx(seen["blocks"][0]["bbox"], abs=12)


@pytest.mark.parametrize(
    "sentence", ["Гавань открылась весной, когда пришли корабли.", "הנמל נפתח באביב כשהגיעו הספינות"]
)
def test_a_script_that_ocr_lacks_comes_from_the_text_layer(embedded, sentence):
    [page] = embedded.pages(samples.laid_out(((40, 80, 380, 180), sentence), size=SIZE))
    assert (page["source"], text_of(page), page["warnings"]) == ("text_layer", sentence, [])


def test_an_accent_printed_over_its_letter_is_joined_to_it(embedded):
    def tex(page):
        writer = pymupdf.TextWriter(page.rect)
        _, end = writer.append((20, 60), "The old caf", fontsize=14)
        writer.append((end.x + 1.5, end.y), "´", fontsize=14)
        writer.append(end, "e opens at nine", fontsize=14)
        writer.write_text(page)

    assert text_of(embedded.pages(drawn(tex))[0]) == "The old café opens at nine"


def test_no_character_is_lost_in_a_crowded_table(embedded):
    cells = "".join(f"<tr><td>Language {n}</td><td>0.9{n}5</td><td>¼ µg²</td><td>−{n}†</td></tr>" for n in range(12))
    head = "<tr><th rowspan=2>Language</th><th colspan=3>Scores</th></tr><tr><th>a</th><th>b</th><th>c</th></tr>"
    html = f"<h2>Results</h2><table>{head}{cells}</table>"
    data = samples.laid_out(((72, 100, 540, 700), html))
    [page] = embedded.pages(data)
    with pymupdf.open(stream=data) as document:
        assert Counter("".join(text_of(page).split())) == Counter("".join(document[0].get_text().split()))
    assert [block["label"] for block in page["blocks"]] == ["SectionHeader", "Table"]


@pytest.fixture
def ocr_calls(monkeypatch):
    """How often PP-OCR has been asked to `detect` lines, and to `read` one."""
    calls = Counter()

    def counted(name, method):
        return lambda *arguments, **options: calls.update([name]) or method(*arguments, **options)

    for name in ("detect", "read"):
        monkeypatch.setattr(PpOcr, name, counted(name, getattr(PpOcr, name)))
    return calls


def test_plain_words_among_rules_and_shading_need_no_ocr(embedded, ocr_calls):
    def panel(page):
        page.draw_rect((12, 40, 380, 90), fill=(0.8, 0.9, 1), radius=0.05)
        page.draw_line((300, 40), (300, 90))
        page.draw_line((300, 65), (380, 65))
        for x in range(20, 380, 30):
            page.draw_line((x, 120), (x + 15, 120))

    [page] = embedded.pages(drawn(panel, typed(SHOWN)))
    assert (text_of(page), page["notices"], ocr_calls) == (SHOWN, [], {})


def test_a_letterhead_is_recognised_once_for_each_file(embedded, ocr_calls):
    with pymupdf.open() as document:
        for text in ("First letter", "Second letter here", "Third"):
            page = document.new_page(width=SIZE[0], height=SIZE[1])
            scan(page)
            typed(text, y=170)(page)
        data = document.tobytes()
    assert [SHOWN in text_of(page) for page in embedded.pages(data)] == [True] * 3
    assert ocr_calls["detect"] == 1


@pytest.mark.parametrize(("size", "ink", "paper"), [(6, 0, 1), (12, 0.85, 1), (12, 1, 0.2), (130, 0, 1)])
def test_small_faint_light_and_huge_words_in_a_picture_are_read(embedded, size, ink, paper):
    with pymupdf.open() as picture, pymupdf.open(stream=samples.pdf(SHOWN, size=(612, 792))) as letter:
        picture.new_page(width=500, height=200).draw_rect((0, 0, 500, 200), color=None, fill=[paper] * 3)
        picture[0].insert_text((30, 150), "HOTEL", fontsize=size, color=[ink] * 3)
        letter[0].insert_image((50, 300, 550, 500), pixmap=picture[0].get_pixmap(dpi=200))
        [page] = embedded.pages(letter.tobytes())
    assert text_of(page).split() == [*SHOWN.split(), "HOTEL"]
