"""Text leaves the Markdown as a header or footer only on evidence."""

import pytest

from deployments.document.assembly import by_itself
from deployments.options import Options
from tests.deployments.document.making import PROSE, block, document, footer, header, markdown, page

CENTRED = 380, 940, 420, 960


def kept(*margins, body=PROSE):
    """Those that stay in the Markdown, of a document with one on each page."""
    made = document(*([header(each) if isinstance(each, str) else each, block(body)] for each in margins))
    assert all(len(each.blocks) == 2 for each in made.pages)
    shown = [each.blocks[0].text for each in made.pages if each.blocks[0].layer == "body"]
    assert markdown(made).replace(body, "").replace("\\", "").split() == " ".join(shown).split()
    return shown


@pytest.mark.parametrize(
    "form", ["{}", "- {} -", "[{}]", "p. {}", "A-{}", "{} / 3", "Page {} of 40", "Seite {}", "第 {} 页"]
)
def test_numbers_that_count_the_pages_are_left_out(form):
    assert kept(*(form.format(number) for number in (1, 2, 3))) == []


def test_so_are_those_of_a_preface_and_those_that_begin_after_it():
    assert kept("i", "ii", "1", "2") == []


@pytest.mark.parametrize(
    "texts",
    [
        ["10041", "10042", "10043"],
        ["417", "418", "419"],
        ["Invoice no. 4417", "Invoice no. 4418"],
        ["Invoice 1", "Invoice 2", "Invoice 3"],
        ["#1", "#2"],
        ["$1", "$2"],
        ["-1", "-2"],
        ["1%", "2%"],
        ["1/2024", "2/2024"],
        ["01/24", "02/24"],
        ["5", "2", "9"],
        ["1/24", "2/24", "3/24"],
        ["Continued on page 14", "Continued on page 27"],
        ["Book 1123 Page 45", "Book 1123 Page 310"],
        ["Total due: $49.00", "Total due: $49.00"],
        ["Account 1111", "Account 2222", "Account 1111", "Account 3333", "Account 1111"],
        ["Invoice 311", "Invoice 590"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("margin", [header, footer])
def test_other_numbers_are_content(texts, margin):
    assert kept(*map(margin, texts)) == texts


@pytest.mark.parametrize("text", ["$250", "€ 99", "03/2024", "-45%", "7", "2019", "Account 12 3456", "Harbour Trust"])
def test_text_that_stands_once_is_kept(text):
    assert kept(footer(text)) == kept(footer(text), footer("Page 2")) == [text]


def test_an_extract_s_numbers_are_known_by_how_they_are_set_or_by_a_sentence_that_runs_on():
    assert kept(*(footer(number, CENTRED) for number in ("63", "64"))) == []
    assert kept(footer("63"), footer("64", (100, 940, 130, 960))) == []
    assert kept(*(footer(number, CENTRED) for number in ("4417", "4418"))) == ["4417", "4418"]
    assert kept("163", "164", body=PROSE.lower().rstrip(".")) == []
    assert kept("Tides 163", "Tides 164", "Tides 165", body=PROSE.lower().rstrip(".")) == ["Tides 163"]


@pytest.mark.parametrize("margin", [header, footer])
def test_the_first_copy_of_a_running_header_stays(margin):
    iban = "IBAN GB33 BUKB 2020 1555 5555 55"
    assert kept(*[margin(iban)] * 3) == [iban]
    assert kept(*(margin(f"Harbour Trust, page {number} of 3") for number in (1, 2, 3))) == [
        "Harbour Trust, page 1 of 3"
    ]


def test_a_header_that_comes_back_after_another_stays_unless_the_two_take_turns():
    assert kept("Larch Cafe", "Larch Cafe", "Mill Dental", "Mill Dental", "Larch Cafe") == [
        "Larch Cafe",
        "Mill Dental",
        "Larch Cafe",
    ]
    assert kept(*["Tides", "Harbours"] * 3) == ["Tides", "Harbours"]


@pytest.mark.parametrize("captions", [["Table 1 Dues", "Table 2 Dues", "Table 3 Dues"], ["Table 1 Dues"] * 3])
def test_a_caption_at_the_top_of_a_page_is_no_header(captions):
    assert kept(*(block(text, box=(100, 40, 400, 60)) for text in captions)) == captions


def test_nor_is_one_that_its_reader_took_for_a_header():
    row = {"Table 14.": (100, 40, 170, 60), "Dues by port": (180, 40, 500, 60), "Page 1": (650, 40, 700, 60)}
    [read] = document([header(text, box) for text, box in row.items()]).pages
    assert [each.label for each in read.blocks] == ["Caption", "Caption", "PageHeader"]


def test_a_number_that_moves_about_the_page_counts_nothing():
    assert kept(footer("1"), header("2")) == ["1", "2"]


def test_a_streamed_page_loses_only_a_number_that_is_plainly_its_own():
    def streamed(text):
        return by_itself(page(3, [footer(text)]), Options()).markdown

    assert [streamed(text) for text in ("3", "Page 9 of 40", "4", "Harbour Trust")] == ["", "", "4", "Harbour Trust"]
