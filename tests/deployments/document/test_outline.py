import pymupdf
import pytest

from tests import samples
from tests.deployments.document.making import PROSE, block, document, heading, markdown
from tests.playback import div


def levels(*headings):
    """With each heading on a page of its own."""
    return [entry.level for entry in document(*([each, block(PROSE)] for each in headings)).outline]


NUMBERED = {
    "decimal": {"1 Ports": 1, "1.1 North": 2, "1.1.1 Quay": 3, "1.2 South": 2, "2 Ships": 1, "References": 1},
    "roman": {"I. Ports": 1, "A. North": 2, "1. Quay": 3, "a) Crane": 4, "B. South": 2, "II. Ships": 1},
    "the letter I": {"II. Ports": 1, "H. North": 2, "I. South": 2, "III. Ships": 1},
    "named": {"Part I Land": 1, "Chapter 1 Ports": 2, "1.1 North": 3, "Chapter 2 Roads": 2, "Part II Sea": 1},
    "appendix": {"7 Ships": 1, "7.1 Sails": 2, "Appendix A Tides": 1, "A.1 Spring": 2},
    "before a year": {"4 Fires": 1, "4.1 Quays": 2, "4.1.1 1904: The sheds": 3, "4.2 Ships": 2},
    "chinese": {"第一章 港口": 1, "一、北港": 2, "（一）码头": 3, "二、南港": 2, "第二章 船舶": 1},
}


@pytest.mark.parametrize("expected", NUMBERED.values(), ids=NUMBERED)
def test_numbering_gives_the_levels_though_the_type_is_all_one(expected):
    assert levels(*map(heading, expected)) == list(expected.values())


def test_a_formula_is_no_heading_but_an_element_s_name_is():
    made = document([heading('&lt;quay side="north"&gt;'), block(PROSE), heading("a = b + c"), block(PROSE)])
    assert [entry.text for entry in made.outline] == ['<quay side="north">']


def test_plain_words_above_a_figure_s_caption_are_its_label_but_large_ones_are_a_heading():
    caption = block("Figure 8. The quay", "Caption")
    made = document([block(PROSE), heading("North gate", size=10), caption, heading("Results"), caption, block(PROSE)])
    assert [entry.text for entry in made.outline] == ["Results"]


def test_type_gives_the_levels_across_pages_under_a_title():
    sizes = {"The harbour": 24, "Ports": 16, "North": 12, "South": 12, "Ships": 16}
    made = document(*([heading(text, size), block(PROSE)] for text, size in sizes.items()))
    assert made.title == "The harbour"
    assert [(entry.level, entry.page) for entry in made.outline] == [(1, 1), (2, 2), (3, 3), (3, 4), (2, 5)]
    assert [page.markdown.partition("\n")[0] for page in made.pages[1:3]] == ["## Ports", "### North"]
    assert made.pages[2].blocks[0].level == 3


def test_with_no_fonts_the_room_that_a_heading_takes_gives_its_level():
    def sized(text, size):
        return heading(text, None, box=(100, 150, 100 + size * len(text) // 2, 150 + size))

    headings = (
        sized("Northern seas", 30),
        sized("Southern bays", 18),
        sized("Northern bays", 19),
        sized("Southern seas", 29),
    )
    assert levels(*headings) == [1, 2, 2, 1]


@pytest.mark.parametrize("text", ["Figure 3 The quay", "a + 8 = 12", "all the ships.", "2 Ships . . . . . 14"])
def test_what_only_looks_like_a_heading_is_none(text):
    made = document([heading("1 Ports"), block(PROSE), heading(text, size=10), block(PROSE)])
    assert [entry.text for entry in made.outline] == ["1 Ports"]
    assert markdown(made).count("#") == 1


def test_a_running_head_is_none_and_a_title_that_stands_once_stays():
    def head():
        return heading("Harbour Trust", size=10, box=(100, 40, 300, 52))

    made = document(
        [head(), heading("Account 4471", box=(100, 70, 300, 90)), block(PROSE)], *([head(), block(PROSE)] for _ in "23")
    )
    assert markdown(made).split("\n\n") == ["Harbour Trust", "# Account 4471", *[PROSE] * 3]


def test_the_entries_of_a_table_of_contents_are_none():
    made = document(
        [heading("Contents"), heading("1 Ports"), heading("2 Ships")],
        [heading("1 Ports"), block(PROSE), heading("2 Ships")],
    )
    assert [(entry.text, entry.page) for entry in made.outline] == [("Contents", 1), ("1 Ports", 2), ("2 Ships", 2)]


def test_a_line_with_the_next_number_is_a_heading_and_a_lists_item_is_not():
    made = document([heading("2.1 North"), block("2.2 South"), block(PROSE), block("3. Bring a rope")])
    assert [entry.text for entry in made.outline] == ["2.1 North", "2.2 South"]


def test_a_heading_that_its_reader_has_parted_is_one():
    lines = heading("3 Who keeps", box=(100, 150, 300, 164)), heading("the lighthouse?", box=(100, 167, 300, 181))
    assert markdown(document([*lines, block(PROSE)])).startswith("# 3 Who keeps the lighthouse?\n")


def test_bookmarks_give_a_models_headings_their_levels(surya, script):
    names = ["Ports", "North", "Ships"]
    with pymupdf.open(stream=samples.pdf("Ports")) as pdf:
        pdf.set_toc([[1, "Ports", 1], [2, "North", 1], [1, "Ships", 1]])
        data = pdf.tobytes()
    script.reset({255: "".join(div(f"<h1>{name}</h1>", "Section-Header", "0 0 999 999") for name in names)})
    assert [(entry["level"], entry["text"]) for entry in surya.post(data).json()["outline"]] == [
        (1, "Ports"),
        (2, "North"),
        (1, "Ships"),
    ]
