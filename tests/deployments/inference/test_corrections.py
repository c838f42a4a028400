"""What a PDF's own text corrects in a model's reading, and what it leaves."""

import pymupdf
import pytest

from deployments.inference.models.surya import PAGE
from tests import answers, samples
from tests.deployments.inference.minutes import (
    INVENTION,
    LINE,
    PARAGRAPHS,
    SECRET,
    SIZE,
    changed,
    paragraph_at,
    printed,
    reading,
    texts_of,
)
from tests.service import chat, image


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
