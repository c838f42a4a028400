"""A model's reading, played back with one fault or none, against the page that it is of."""

import random
import re

import pymupdf
import pytest
from PIL import Image

from bench.documents import scanned
from deployments.inference.engines.engine import Answer
from deployments.inference.models.surya import BLOCK, PAGE
from tests import answers, samples
from tests.deployments.inference.minutes import (
    INVENTION,
    LINE,
    PARAGRAPHS,
    SECRET,
    SIZE,
    box,
    changed,
    paragraph_at,
    printed,
    reading,
    texts_of,
)


@pytest.mark.parametrize("make", [printed, lambda: scanned(printed()), lambda: samples.saved(samples.scan(printed()))])
def test_a_right_reading_has_no_warning(read, make):
    assert read(make(), reading())["warnings"] == []


@pytest.mark.parametrize(
    ("old", "new", "index", "what"),
    [
        ("14 March", "1 March", 0, "wrote “1” where the PDF has “14”"),
        ("14 March", "-14 March", 0, "wrote “-14” where the PDF has “14”"),
        ("14 March", "March", 0, "left out the PDF's number “14”"),
        ("lend carts", "lend 25 carts", 1, "wrote the number “25”, which the PDF does not have"),
        ("the way.", f"the way. {INVENTION}", 1, "wrote text that the PDF does not have: “The mayor thanked"),
    ],
)
def test_a_difference_that_proves_nothing_is_named_and_left_as_it_was_read(read, old, new, index, what):
    page = read(printed(), reading(old, new))
    assert texts_of(page) == [text.replace(old, new) for text in PARAGRAPHS]
    [warning] = page["warnings"]
    assert what in warning
    assert paragraph_at(warning, page) == index


def unsure_of(answer, digits):
    at = answer.index(digits)
    return Answer(answer, token_probabilities=[0.99] * at + [0.3])


@pytest.mark.parametrize(
    ("make", "digits", "doubted"),
    [
        (lambda: scanned(printed()), "50.75", [("unsure", "p1-b1", "1,250.75")]),
        (lambda: scanned(printed()), "80 80", []),
        (printed, "50.75", []),
    ],
    ids=["on a scan", "in a box", "borne out by the pdf"],
)
def test_a_number_with_an_unlikely_token_gets_a_notice(read, make, digits, doubted):
    notices = read(make(), unsure_of(reading(), digits))["notices"]
    assert [(notice["code"], notice["block_id"], notice["text"]) for notice in notices] == doubted


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [0, 90])
def test_a_second_reading_names_a_changed_number_on_a_scan_and_changes_nothing(read, degrees):
    scan = samples.saved(samples.scan(printed(), 200).rotate(degrees, expand=True))
    assert read(scan, reading(), second_reading=True)["notices"] == []
    page = read(scan, reading("1,250.75", "1,250.15"), second_reading=True)
    [notice] = page["notices"]
    assert (notice["code"], notice["block_id"], notice["text"]) == ("changed_number", "p1-b1", "1,250.15")
    assert "1,250.75" in notice["message"] and "1,250.15" in page["markdown"] and "lines" not in page


@pytest.mark.parametrize(
    ("old", "new", "index", "what"),
    [
        (LINE, "", 2, "wrote less than is printed"),
        (PARAGRAPHS[3], "", 3, "print that the model did not read"),
        ("the way.", f"the way. {INVENTION}", 1, "wrote more than is printed"),
    ],
)
def test_a_scan_s_ink_shows_what_is_wrong_and_where(read, old, new, index, what):
    page = read(scanned(printed()), reading(old, new))
    [warning] = page["warnings"]
    assert what in warning
    assert paragraph_at(warning, page) == index


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-310", "\N{MINUS SIGN}310"),
        ("-310", "<math>-310</math>"),
        ("harbour board", "<b>Harbour</b> <i>Board</i>"),
        ("warehouse", "ware- house"),
        ("skipper", "skiper"),
    ],
)
def test_style_and_spelling_are_let_be(read, old, new):
    assert read(printed(), reading(old, new))["warnings"] == []


def test_blocks_may_come_in_any_order(read):
    assert read(printed(), "".join(reversed(re.findall("<div.*?</div>", reading()))))["warnings"] == []


def test_the_dashes_around_a_page_number_are_no_minus(read):
    pdf = printed(((230, 460, 290, 490), "- 7 -"))
    assert read(pdf, reading() + answers.surya("7", (460, 920, 580, 980)))["warnings"] == []


def test_a_figure_s_labels_come_from_the_pdf_s_own_text_or_else_the_block_prompt(surya, script):
    figure = answers.div("", "Figure", " ".join(str(2 * edge) for edge in box(3)))
    for pdf, prompts in (printed(), [PAGE]), (scanned(printed()), [PAGE, BLOCK]):
        by_prompt = {PAGE: reading(PARAGRAPHS[3], "") + figure, BLOCK: f"<p>{PARAGRAPHS[3]}</p>"}
        script.reset({(grey, prompt): answer for grey in range(256) for prompt, answer in by_prompt.items()})
        [page] = surya.pages(pdf)
        last = page["blocks"][-1]
        assert (last["label"], last["text"].split(), page["notices"]) == ("Figure", PARAGRAPHS[3].split(), [])
        assert [asked.text for asked in script.seen("asked")] == prompts


def test_a_figure_does_not_repeat_the_blocks_within_it(read):
    page = read(printed(), answers.div("", "Image", "0 0 1000 1000") + reading())
    assert texts_of(page) == ["", *PARAGRAPHS]


def test_a_page_of_text_cannot_pass_as_a_picture(read):
    picture = answers.div("", "Image", "0 0 1000 1000")
    [warning] = read(scanned(printed()), picture)["warnings"]
    assert "saw only a picture" in warning
    disc = changed(samples.pdf(""), lambda page: page.draw_circle((150, 75), 50, fill=0))
    assert read(disc, picture)["warnings"] == []


def test_a_short_page_in_arabic_is_not_held_to_the_strokes_of_latin(read):
    text = "تغادر العبارة الرصيف الشمالي في التاسعة وتصل إلى الجزيرة قبل الظهر وتباع التذاكر على متنها " * 2
    pdf = samples.laid_out((box(0), text), size=SIZE)
    assert read(pdf, answers.surya(text, [2 * edge for edge in box(0)]))["warnings"] == []


def test_print_in_a_pasted_image_is_no_invention(read):
    stamp = samples.saved(samples.scan(samples.laid_out(((0, 0, 440, 30), INVENTION), size=(440, 30)), dpi=300))
    pdf = changed(printed(), lambda page: page.insert_image((40, 450, 480, 480), stream=stamp))
    assert read(pdf, reading() + answers.surya(INVENTION, (80, 900, 960, 960)))["warnings"] == []


PLACE = (40, 455, 460, 480)


def picture(page):
    grain = Image.frombytes("L", (420, 25), random.Random(0).randbytes(420 * 25))
    page.insert_image(PLACE, stream=samples.saved(grain))


def picture_and_watermark(page):
    picture(page)
    page.insert_text((30, 490), "DRAFT", fontsize=130, fill_opacity=0.05)


@pytest.mark.parametrize(
    ("written", "cover"),
    [
        ({}, lambda page: page.draw_rect(PLACE, fill=0)),
        ({}, lambda page: page.draw_rect(PLACE, color=1, fill=1)),
        ({}, lambda page: page.add_rect_annot(PLACE).update(fill_color=(0, 0, 0))),
        ({}, picture),
        ({}, picture_and_watermark),
        ({"color": 1}, lambda _: None),
        ({"color": 1}, lambda page: page.draw_line((40, 468), (460, 468), width=0.5)),
        ({"render_mode": 3}, lambda _: None),
    ],
    ids=[
        "blacked out",
        "whited out",
        "under an annotation",
        "under a picture",
        "and a watermark",
        "white",
        "ruled",
        "invisible",
    ],
)
def test_text_that_does_not_show_is_never_quoted_or_restored(read, written, cover):
    pdf = changed(changed(printed(), lambda page: page.insert_text((50, 472), SECRET, **written)), cover)
    whole_page = answers.surya(" ".join(PARAGRAPHS), (0, 0, 1000, 1000))
    figure = reading() + answers.div("", "Figure", "0 880 1000 1000")
    pages = [read(pdf, answer, lines=True) for answer in (reading(), whole_page, figure)]
    assert not re.search("informant|Agent|Nightingale|99887", str(pages))


@pytest.mark.parametrize("fill", [0, 1])
def test_a_number_with_one_digit_covered_is_not_quoted(read, fill):
    def cover(page):
        [number] = page.search_for("1,250.75")
        page.draw_rect(number + pymupdf.Rect(0.85 * number.width, 0, 0, 0), color=None, fill=fill)

    assert read(changed(printed(), cover), reading("1,250.75", "1,250.7"))["warnings"] == []


def test_what_is_printed_counts_and_not_what_stands_in_for_it(read):
    def replace(page):
        last = page.get_contents()[-1]
        marked = b"/Span <</ActualText (%s)>> BDC %s EMC" % (SECRET.encode(), page.parent.xref_stream(last))
        page.parent.update_stream(last, marked)

    pdf = changed(changed(printed(), lambda page: page.insert_text((50, 472), INVENTION)), replace)
    assert read(pdf, reading() + answers.surya(INVENTION, (80, 910, 920, 960)))["warnings"] == []


@pytest.mark.parametrize("hidden", [{"render_mode": 3}, {"fill_opacity": 0}])
def test_a_scanner_s_wrong_text_is_no_evidence(read, hidden):
    def add_text(page):
        for index, text in enumerate(PARAGRAPHS):
            page.insert_textbox(box(index), text.replace("1", "7").replace("e", "c"), **hidden)

    assert read(changed(scanned(printed()), add_text), reading())["warnings"] == []


def test_text_in_a_wrong_encoding_leaves_the_ink_as_evidence(read):
    def garble(page):
        for xref, *_ in page.get_fonts():
            to_unicode = int(page.parent.xref_get_key(xref, "ToUnicode")[1].split()[0])
            table = (
                "1 begincodespacerange <0000> <ffff> endcodespacerange 1 beginbfrange <0000> <00ff> <0000> endbfrange"
            )
            page.parent.update_stream(to_unicode, f"begincmap {table} endcmap".encode())
        assert "harbour" not in page.parent.reload_page(page).get_text()

    pdf = changed(printed(), garble)
    assert read(pdf, reading())["warnings"] == []
    [warning] = read(pdf, reading(LINE, ""))["warnings"]
    assert "wrote less than is printed" in warning


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_s_warning_is_placed_on_the_page_as_it_was_sent(read, degrees):
    pdf = changed(printed(), lambda page: page.set_rotation(degrees))
    page = read(pdf, reading("-310", "-810"))
    [warning] = page["warnings"]
    with pymupdf.open(stream=pdf) as document:
        [number] = document[0].search_for("-310")
        expected = number * document[0].rotation_matrix * (page["width"] / SIZE[0])
    assert [int(edge) for edge in re.findall(r"\d+", warning)[:4]] == pytest.approx(list(expected), abs=6)


def test_a_page_with_many_faults_names_a_few(read):
    pdf = samples.laid_out(
        ((40, 40, 460, 460), " ".join(f"lot {number} sold" for number in range(100, 140))), size=SIZE
    )
    answer = answers.surya(" ".join(f"lot {number} sold" for number in range(500, 540)), (80, 80, 920, 920))
    *named, last = (page := read(pdf, answer))["warnings"]
    assert "lot 500 sold" in page["markdown"]  # With so many, it may be the PDF that is wrong.
    assert len(named) == 3
    assert "more places" in last


def test_a_document_s_words_stay_text_in_a_warning(surya, script):
    pdf = printed(((40, 455, 460, 490), "&lt;script&gt;alert(document.title)&lt;/script&gt; [here](there)"))
    script.reset({255: reading()})
    html = surya.post(pdf, format="html").text
    assert "&lt;script&gt;alert" in html
    assert "<script>" not in html


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (900, 3), (40, 40)])
def test_an_image_of_any_shape_can_be_checked(surya, script, size):
    image = samples.scan(printed()).crop((90, 95, 90 + size[0], 95 + size[1]))
    script.reset(dict.fromkeys(range(256), answers.surya("The", (0, 0, 1000, 1000))))
    assert surya.pages(samples.saved(image))[0]["error"] is None


@pytest.mark.parametrize(
    ("old", "new", "code", "block", "words"),
    [
        ("1,250.75", "1,250", "changed_number", "p1-b1", "1,250"),
        ("the way.", f"the way. {INVENTION}", "added_text", "p1-b2", INVENTION),
        (LINE, "", "corrected", "p1-b3", LINE),
    ],
)
def test_a_notice_has_the_fault_s_kind_its_block_and_the_words_in_doubt(read, old, new, code, block, words):
    [notice] = read(printed(), reading(old, new))["notices"]
    assert (notice["code"], notice["block_id"], notice["text"]) == (code, block, words)
