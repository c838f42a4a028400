"""What a page says by other means than its letters."""

from itertools import chain, product

import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from tests import samples
from tests.rendering import rendered

STORY = (
    "When the thaw came the council voted to deepen the channel, a work that took nine years and nearly emptied the "
    "treasury before it was finished, so that no other building was begun in the town until the debts were paid."
)
FONTS = ["11pt Liberation Serif", "13pt Liberation Sans"]
RAISED = str.maketrans("²³₂", "232")


def shifted(markdown):
    """The raised and lowered digits, however they are written."""
    tagged = [tag.get_text() for tag in rendered(markdown).select("sup, sub")]
    return sorted(tagged + [digit.translate(RAISED) for digit in markdown if ord(digit) in RAISED])


@pytest.mark.parametrize("font", FONTS)
def test_raised_and_lowered_digits_do_not_join_their_numbers(embedded, printed, font):
    says = "The deposit of $780<sup>3</sup> covers a plot of 25 m<sup>2</sup> and all the H<sub>2</sub>O it needs."
    data = printed(f"<p>{says}</p>", font=font)
    read = embedded.pages(data)[0]["markdown"]
    assert shifted(read) == ["2", "2", "3"]
    assert "780" in read
    assert "7803" not in read
    [scan] = embedded.pages(data, text_layer="never")
    assert "780³" in scan["markdown"] or "$7803" in [notice["text"] for notice in scan["notices"]]


@pytest.mark.parametrize("font", FONTS)
def test_struck_out_words_are_marked_and_underlined_ones_are_not(embedded, printed, font):
    says = "The tenant pays <s>monthly</s> weekly rent—in <u>advance</u>—of <s>900</s> 250 pounds to the owner."
    [page] = embedded.pages(printed(says, font=font))
    assert [tag.get_text() for tag in rendered(page["markdown"]).select("del")] == ["monthly", "900"]


@pytest.mark.parametrize("kind", ["checkbox", "radio"])
def test_ticked_choices_differ_from_empty_ones(markdown, printed, kind):
    choices = {"Morning": "", "Afternoon": "checked", "Evening": ""}
    inputs = "".join(f"<p><input type={kind} {state}> {name}</p>" for name, state in choices.items())
    assert markdown(printed(inputs)) == "- ☐ Morning\n- ☑ Afternoon\n- ☐ Evening"


def test_boxes_may_follow_their_labels(embedded, printed):
    choices = "Yes <input type=checkbox> <span style='margin-left: 4em'>No</span> <input type=checkbox checked>"
    assert embedded.pages(printed(f"<p>{choices}</p>"))[0]["markdown"].split() == ["Yes", "☐", "No", "☑"]


def test_a_forms_values_stand_beside_their_labels(embedded):
    with pymupdf.open() as document:
        page = document.new_page(width=400, height=250)
        for row, (label, value) in enumerate({"Vessel": "Marigold", "Berth": "K-9", "Insured": True}.items()):
            page.insert_text((40, 72 + 35 * row), label)
            field = pymupdf.Widget()
            field.field_name, field.field_value, field.border_color, field.text_fontsize = label, value, (0,), 11
            field.field_type = pymupdf.PDF_WIDGET_TYPE_CHECKBOX if value is True else pymupdf.PDF_WIDGET_TYPE_TEXT
            field.rect = pymupdf.Rect(150, 60 + 35 * row, 166 if value is True else 330, 76 + 35 * row)
            page.add_widget(field)
        [read] = embedded.pages(document.tobytes())
    assert " ".join(block["text"] for block in read["blocks"]) == "Vessel Marigold Berth K-9 Insured ☑"


def test_only_the_typesetters_hyphens_are_removed(markdown, printed):
    lines = [
        "The harbour master and the council agreed on a long-",
        "term plan for the quay, and on the cost of the ware-",
        "house that is to stand at the end of the old road.",
    ]
    read = markdown(printed(f"<p style='text-align: justify; text-align-last: justify'>{'<br>'.join(lines)}</p>"))
    assert "a long-term plan" in read
    assert "the warehouse that" in read


def test_a_drop_cap_begins_its_word(markdown, printed):
    style = "<style>p::first-letter {initial-letter: 3; margin-right: 4pt}</style>"
    assert markdown(printed(f"{style}<p>{STORY} {STORY}</p>")) == f"{STORY} {STORY}"


def test_letter_spaced_and_overprinted_words_are_read_once_and_whole(embedded, printed):
    html = "<p style='letter-spacing: 0.4em'>HARBOUR DUES</p>"
    html += "<p>Pay <b style='text-shadow: 0.3pt 0'>today</b> at the gate.</p>"
    [page] = embedded.pages(printed(html))
    assert [block["text"] for block in page["blocks"]] == ["HARBOUR DUES", "Pay today at the gate."]


def test_margin_line_numbers_stay_out_of_the_sentences(markdown, printed):
    words = STORY.split()
    lines = [" ".join(words[start : start + 8]) for start in range(0, len(words), 8)]
    rows = (
        f"<div><span style='display: inline-block; width: 3em'>{n}</span>{line}</div>"
        for n, line in enumerate(lines, 21)
    )
    assert markdown(printed("".join(rows))).split() == words + [str(21 + n) for n in range(len(lines))]


@pytest.mark.parametrize("step", [1, 5])
def test_numbers_that_begin_their_lines_stay_there(markdown, printed, step):
    ends = "a first reminder is sent", "interest starts to accrue", "deliveries are suspended", "the contract is ended"
    lines = [f"{step * n} days after the due date {end}" for n, end in enumerate(ends, 2)]
    assert markdown(printed(f"<p>{'<br>'.join(lines)}</p>")).split() == " ".join(lines).split()


def test_a_watermark_stands_after_the_text(embedded, printed):
    mark = "<div style='position: absolute; top: 20pt; left: 50pt; font-size: 50pt; color: #ccc;"
    mark += "rotate: -30deg'>VOID</div>"
    [page] = embedded.pages(printed(f"{mark}<p style='position: relative'>{STORY} {STORY}</p>"))
    assert page["markdown"] == f"{STORY} {STORY}\n\nVOID"


def test_code_keeps_its_indentation_in_a_fence(markdown, printed):
    code = "def total(prices):\n    result = 0\n    for price in prices:\n        result += price\n    return result\n"
    data = printed(f"<p>{STORY}</p><pre style='font: 10pt Liberation Mono'>{code}</pre>", size=(5, 4))
    page = rendered(markdown(data))
    assert (page.p.get_text(), page.code.get_text()) == (STORY, code)


@pytest.mark.parametrize("bullet", ["disc", "square"])
def test_drawn_bullets_make_a_list(markdown, printed, bullet):
    items = ["Timber from the hills", "Salt from the coast", "Wool and cheese"]
    data = printed(f"<p>{STORY}</p><ul style='list-style: {bullet}'><li>{'<li>'.join(items)}</ul>")
    assert [item.get_text() for item in rendered(markdown(data)).select("li")] == items


@pytest.mark.parametrize("font", FONTS)
def test_plain_prose_gains_no_marks_and_loses_no_words(markdown, printed, font):
    paragraphs = ["OOLONG AND COCOA: 1,080 BOXES", STORY, "“Look,” he said, “it’s only 30 o’clock at pier 8.”", STORY]
    read = markdown(printed("".join(f"<p>{text}</p>" for text in paragraphs), size=(6, 5), font=font))
    assert not rendered(read).select("sup, sub, del, li, code, table")
    assert list(filter(str.isalnum, read)) == list(filter(str.isalnum, "".join(paragraphs)))
    assert not set(read) & set("☐☑•")


def test_white_text_on_a_transparent_ground_is_read(embedded):
    image = Image.new("RGBA", (500, 120))
    ImageDraw.Draw(image).text((30, 30), "Last boat at ten", "white", font_size=44)
    assert embedded.pages(samples.saved(image))[0]["blocks"][0]["text"] == "Last boat at ten"


@pytest.mark.parametrize("front", ["", "The ferry leaves the north quay at nine."])
def test_print_that_shows_through_from_the_back_is_not_read(embedded, printed, front):
    back = ImageOps.mirror(samples.scan(printed(f"<br><br><p>{STORY}</p>"))).filter(ImageFilter.GaussianBlur(0.7))
    sheet = back.point(lambda grey: 205 + grey // 6)
    ImageDraw.Draw(sheet).text((70, 60), front, "black", font_size=26)
    [page] = embedded.pages(samples.saved(sheet))
    assert [block["text"] for block in page["blocks"]] == ([front] if front else [])
    assert [(notice["code"], notice["block_id"]) for notice in page["notices"]] == [("left_out", None)]
    assert page["source"] == ("ocr" if front else "blank")


def test_a_list_of_tasks_is_a_list(embedded, printed):
    tasks = [
        "⊠ Deepen the channel by the north quay.",
        "⊠ Pay the debts of the town.",
        "□ Build the new warehouse.",
    ] * 2
    rows = "".join(f"<div style='margin: 3pt 0 0 2em'>{task}</div>" for task in tasks)
    [page] = embedded.pages(printed(f"<p>{STORY}</p>{rows}<p>{STORY}</p>", size=(6, 5)))
    assert [item.get_text() for item in rendered(page["markdown"]).select("li")] == tasks


def test_a_speck_before_a_line_is_no_bullet(embedded):
    with pymupdf.open() as document:
        page = document.new_page()
        page.insert_text((90, 100), "Paid in full on the day", fontsize=16)
        page.draw_circle((80, 95), 1.5, fill=(0,), width=0)
        assert embedded.pages(document.tobytes())[0]["blocks"][0]["label"] != "ListGroup"


def test_a_typed_line_in_the_middle_of_a_sentence_is_no_heading(markdown, printed):
    lines = ["- When the thaw came the council voted to deepen the", "channel, and so it did.", "- " + STORY[:48]] * 3
    rows = "".join(f"<p style='margin: 14pt 0'>{line}</p>" for line in lines)
    assert not rendered(markdown(printed(rows, size=(7, 6), font="11pt Liberation Mono"))).select("h1, h2, h3")


@pytest.mark.parametrize("lines", [["Table 4. Cargoes by quay."], [f"Table 4. {STORY[:86]}", STORY[87:170]]])
def test_a_caption_that_its_tables_frame_reaches_is_whole_and_outside_it(embedded, lines):
    rows = [["Quay", "Timber", "Salt", "Wool"], *([name, "12.5", "30.1", "8.4"] for name in ("North", "South", "Old"))]
    with pymupdf.open() as document:
        page = document.new_page()
        for index, line in enumerate(reversed(lines)):
            page.insert_text((297 - pymupdf.get_text_length(line) / 2, 97 - 13 * index), line)
        for index in range(5):
            page.draw_line((177, 100 + 16 * index), (417, 100 + 16 * index))
            page.draw_line((177 + 60 * index, 100 if index % 4 else 88), (177 + 60 * index, 164))
        for row, column in product(range(4), repeat=2):
            page.insert_text((185 + 60 * column, 112 + 16 * row), rows[row][column])
        page.insert_textbox((72, 200, 520, 400), f"{STORY} {STORY}")
        [read] = embedded.pages(document.tobytes())
    assert [block["text"].split() for block in read["blocks"][:2]] == [" ".join(lines).split(), [*chain(*rows)]]


def test_a_non_breaking_hyphen_is_a_plain_one(embedded, printed):
    [page] = embedded.pages(printed("<p>Write to harbour‑dues before noon.</p>", font="11pt DejaVu Sans"))
    assert page["markdown"] == "Write to harbour-dues before noon."
