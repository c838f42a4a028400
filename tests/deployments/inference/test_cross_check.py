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
from tests.service import chat, image

SIZE = (500, 500)  # In points, so that a thousandth of the page is half of one.
PARAGRAPHS = (
    "The harbour board met on 14 March and agreed to deepen the northern channel, which had silted up over the winter. "
    "The work will cost 1,250.75 pounds a day, and the dredger is booked until the end of the summer season.",
    "Merchants who keep goods in the old warehouse must move them before the roof is taken off. The board will lend "
    "carts to those who ask, but takes no blame for whatever is broken, stolen or soaked along the way.",
    "Pilots have asked for a second lantern on the outer mole, since the first is hidden by the new crane whenever a "
    "ship comes in from the west. The engineer will measure the angle and report at the coming meeting.",
    "The ferry will leave from the timber quay while the steps are being repaired. Tickets are still sold on board, "
    "children travel free, and bicycles are carried whenever the skipper finds that there is room.",
    "The treasurer noted that the balance stood at -310 pounds at the close of the quarter, and warned that the dues "
    "on salt and granite would have to rise unless the autumn brought far more trade than the spring did.",
)
LINE = "since the first is hidden by the new crane whenever a ship comes in from the west."
INVENTION = "The mayor thanked everyone for their patience and closed the sitting early."


def box(index):
    return 40, 40 + 80 * index, 460, 110 + 80 * index


def printed(*more):
    return samples.laid_out(*((box(index), text) for index, text in enumerate(PARAGRAPHS)), *more, size=SIZE)


def changed(pdf, change):
    with pymupdf.open(stream=pdf) as document:
        change(document[0])
        return document.tobytes()


def reading(old="", new=""):
    """The paragraphs as Surya would write them. One that is left with no text is left out."""
    assert old in " ".join(PARAGRAPHS)
    texts = (text.replace(old, new) for text in PARAGRAPHS)
    return "".join(answers.surya(text, [2 * edge for edge in box(index)]) for index, text in enumerate(texts) if text)


def paragraph_at(warning, page):
    """The index of the one in whose middle the warning's box lies."""
    x0, y0, x1, y1 = map(int, re.match(r"At \[(\d+), (\d+), (\d+), (\d+)\], ", warning).groups())
    middle = pymupdf.Point(x0 + x1, y0 + y1) / 2 * SIZE[0] / page["width"]
    return next(index for index in range(len(PARAGRAPHS)) if middle in pymupdf.Rect(box(index)))


def texts_of(page):
    return [block["text"] for block in page["blocks"]]


@pytest.fixture
def read(surya, script):
    def read(data, answer, **options):
        script.reset(dict.fromkeys(range(256), answer))
        [page] = surya.pages(data, **options)
        assert page["blocks"]
        return page

    return read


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


@pytest.mark.parametrize(
    ("old", "new", "index", "what"),
    [
        ("14 March", "11 March", 0, "wrote “11”, which is corrected to the PDF's “14”"),
        ("1,250.75", "1,250.15", 0, "wrote “1,250.15”, which is corrected to the PDF's “1,250.75”"),
        ("1,250.75", "12,507.5", 0, "wrote “12,507.5”, which is corrected to the PDF's “1,250.75”"),
        ("1,250.75", "1,25.75", 0, "wrote “1,25.75”, which is corrected to the PDF's “1,250.75”"),
        ("-310", "310", 4, "wrote “310”, which is corrected to the PDF's “-310”"),
        (LINE, "", 2, "wrote nothing for “since the first is hidden"),
        ("takes no blame for whatever is broken, ", "", 1, "wrote nothing for “takes no blame"),
        ("Merchants who keep goods in the ", "", 1, "wrote nothing for “Merchants who keep"),
        (PARAGRAPHS[3], "", 3, "wrote nothing for “The ferry will leave from the timber quay"),
    ],
)
def test_what_the_pdf_s_own_text_proves_wrong_is_corrected(read, old, new, index, what):
    page = read(printed(), reading(old, new))
    [notice] = page["notices"]
    assert texts_of(page) == list(PARAGRAPHS)
    assert (notice["code"], notice["block_id"]) == ("corrected", f"p1-b{index + 1}")
    assert what in notice["message"] and paragraph_at(notice["message"], page) == index
    assert notice["text"] in PARAGRAPHS[index]


@pytest.mark.parametrize(
    ("truth", "slip"),
    [
        ("<p>Paid on <b>12/03/2024</b> by order</p>", ("03/", "08/")),
        ("<p>The rate of interest is .05 a year</p>", (".05", "05")),
        ("<p>Use a bolt of ⅜ inch for the rail</p>", ("⅜", "⅝")),
        ("<p>Use a bolt of 3⁄8 inch for the rail</p>", ("3⁄8", "¾")),
        ("<p>The loan is 250000 pounds in all</p>", ("0000", "000")),
        ("<ol><li>Order 40 sacks</li><li>Store 40 sacks</li></ol>", ("Store 40", "Store 48")),
        (
            "<table><tbody><tr><td>7.50</td><td>7.50</td><td>2.25</td></tr></tbody></table>",
            ("0</td><td>7", "0</td><td>1"),
        ),
    ],
)
def test_a_correction_changes_its_own_number_and_keeps_the_markup(read, truth, slip):
    pdf = printed(((40, 440, 460, 498), truth))
    page = read(pdf, reading() + answers.div(truth.replace(*slip), bbox="80 880 920 996"))
    assert (page["blocks"][-1]["html"], [notice["code"] for notice in page["notices"]]) == (truth, ["corrected"])


@pytest.mark.parametrize(
    ("truth", "written"),
    [
        ("It was built in 1995<sup>2</sup> by the board", "It was built in 1995 by the board"),
        ("It cost 1 250 pounds to build", "It cost 1,250 pounds to build"),
        ("The docks . . . . . . .12", "The docks 12"),
        ("It sells for $12<sup>99</sup> a sack", "It sells for $12.99 a sack"),
        ("The fee is <s>1500</s> pounds a year", "The fee is 1800 pounds a year"),
        ("The fee is <s>payable within thirty days and</s> due at once", "The fee is due at once"),
        ("-5 pilots were asked to come", "5 pilots were asked to come"),
        (
            f"{INVENTION} Nobody objected.",
            "Teh rnayov tbankcd cvcrvonc fov thcir patlcncc aud closcd thc slttlng. Nobody objected.",
        ),
    ],
    ids=[
        "a footnote's mark",
        "another way to write it",
        "leaders",
        "cents",
        "a struck number",
        "struck words",
        "a bullet",
        "misread",
    ],
)
def test_nothing_is_changed_on_weaker_evidence(read, truth, written):
    page = read(printed(((40, 440, 460, 498), truth)), reading() + answers.surya(written, (80, 880, 920, 996)))
    assert texts_of(page) == [*PARAGRAPHS, written]


ROWS = [("Solar panel", "4", "980.00"), ("Inverter for the roof", "1", "415.50"), ("Mounting rail", "8", "126.40")]
ITEMS = ["Order forty sacks of flour", "Keep them in the old warehouse", "Send the bill to the board"]


def table(rows):
    return f"<table><tbody>{''.join('<tr><td>' + '</td><td>'.join(row) + '</td></tr>' for row in rows)}</tbody></table>"


def listing(items):
    return f"<ol><li>{'</li><li>'.join(items)}</li></ol>"


@pytest.mark.parametrize(
    ("truth", "written", "code"),
    [
        (table(ROWS), table(ROWS[::2]), "corrected"),
        (f"<p><b>To all:</b> {ITEMS[1]} until May</p>", "<p><b>To all:</b> until May</p>", "corrected"),
        (listing(ITEMS), listing(ITEMS[::2]), "missing_text"),
    ],
    ids=["a row", "after bold", "an item"],
)
def test_what_was_skipped_goes_back_to_its_own_place_or_nowhere(read, truth, written, code):
    page = read(samples.laid_out(((40, 40, 460, 200), truth), size=SIZE), answers.div(written, bbox="70 70 930 400"))
    assert [block["html"] for block in page["blocks"]] == [truth if code == "corrected" else written]
    assert page["notices"][0]["code"] == code


def test_a_slanted_watermark_is_not_restored(read):
    def stamp(page):
        page.insert_text((100, 495), "CONFIDENTIAL DRAFT COPY", morph=(pymupdf.Point(100, 495), pymupdf.Matrix(10)))

    assert texts_of(read(changed(printed(), stamp), reading())) == list(PARAGRAPHS)


def test_transparent_text_over_a_pasted_scan_corrects_nothing(read):
    def paste(page):
        strip = samples.scan(samples.pdf("The total is 1800 pounds"), 300).crop((0, 180, 1250, 280))
        page.insert_image((40, 450, 340, 474), stream=samples.saved(strip))
        page.insert_text((60, 467), "The total is 1300 pounds", fontsize=14, fill_opacity=0)

    page = read(changed(printed(), paste), reading() + answers.surya("The total is 1800 pounds", (80, 890, 700, 960)))
    assert texts_of(page)[-1] == "The total is 1800 pounds"


def test_text_under_a_drawing_goes_into_no_block(read):
    def cover(page):
        page.insert_text((50, 472), SECRET)
        page.draw_rect((30, 440, 470, 500), color=None, fill=1)
        for x in range(40, 460, 4):
            page.draw_line((x, 450), (x + 9, 490))

    figure = answers.div("", "Figure", "0 880 1000 1000")
    for answer in reading(), reading() + figure:
        assert "informant" not in " ".join(texts_of(read(changed(printed(), cover), answer)))


def test_a_line_with_print_that_the_pdf_s_text_lacks_is_not_restored(read):
    def add_a_line(page):
        page.insert_text((50, 472), "The dose for each cat is 20      g a day")
        [gram] = page.search_for("g a day")
        page.draw_circle((gram.x0 - 5, 469), 2)

    page = read(changed(printed(), add_a_line), reading())
    assert (texts_of(page), [notice["code"] for notice in page["notices"]]) == (list(PARAGRAPHS), ["missing_text"])


def test_the_model_s_own_answer_is_never_corrected(surya, script):
    script.reset({255: (answer := reading("-310", "-810"))})
    [choice] = chat(surya, "datalab-to/surya-ocr-2", image(printed()), PAGE).choices
    assert choice.message.content == answer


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


SECRET = "The informant is Agent Nightingale, account 99887766"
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
