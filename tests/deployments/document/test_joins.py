import pytest

from tests.deployments.document.making import PROSE, block, document, heading, markdown, table
from tests.rendering import rendered

START = "When the thaw came the council voted to deepen the channel, and to build beside the old quay a"
HEAD = ("Port", "Ships", "Tons")


@pytest.mark.parametrize(
    ("end", "rest", "whole"),
    [
        ("new", "warehouse for salt.", "new warehouse for salt."),
        ("ware-", "house for salt.", "warehouse for salt."),
        ("salt-", "store for the salt-store's keeper.", "salt-store for the salt-store's keeper."),
        ("shed 12-", "14 yards long.", "shed 12-14 yards long."),
        ("<b>new</b>", "<i>long</i> shed.", "**new** *long* shed."),
    ],
)
def test_a_sentence_runs_on_over_a_page_and_its_footnote_follows(end, rest, whole):
    made = document([block(f"{START} {end}"), block("A note.", "Footnote")], [block(rest), block(PROSE)])
    assert markdown(made).split("\n\n") == [f"{START} {whole}", "A note.", PROSE]
    assert (made.pages[1].blocks[0].id, made.pages[1].blocks[0].continues) == ("p2-b1", "p1-b1")
    assert made.pages[1].markdown.endswith(f"\n\n{PROSE}")


def test_a_sentence_runs_on_over_a_column():
    left, right = block(f"{START} new", box=(100, 500, 380, 900)), block("shed.", box=(420, 100, 700, 120))
    assert markdown(document([left, right])) == f"{START} new shed."


def test_a_short_end_of_a_column_runs_on_past_its_footnote_and_a_parted_first_line():
    blocks = [
        block("The channel was deepened by the council and", box=(100, 500, 380, 520)),
        block("¹ The minutes of that year are lost.", size=8, box=(100, 540, 380, 560)),
        block("the Harbour Board of the Northern", box=(420, 100, 700, 112)),
        block("Islands.", box=(420, 112, 500, 124)),
    ]
    assert markdown(document(blocks)).split("\n\n") == [
        "The channel was deepened by the council and the Harbour Board of the Northern Islands.",
        "¹ The minutes of that year are lost.",
    ]


def test_chinese_gains_no_space():
    assert markdown(document([block("港" * 90)], [block("口在春天开放。")])) == "港" * 90 + "口在春天开放。"


@pytest.mark.parametrize(
    "pages",
    [
        [[block(PROSE)], [block("eBooks were kept there too.")]],
        [[block("Yours faithfully")], [block(PROSE)]],
        [[block(f"{START} shed")], [heading("Ships"), block("and so on.")]],
        [[block(f"{START} shed")], [], [block("and so on.")]],
    ],
    ids=["a full stop", "a short line", "a heading", "a page between"],
)
def test_other_blocks_stay_apart(pages):
    assert not any(each.continues for page in document(*pages).pages for each in page.blocks)


def test_a_list_runs_on_and_so_does_its_item():
    first = block(f"<ol><li>Rope</li><li>{START} new</li></ol>", "ListGroup")
    made = document([first], [block("shed.")])
    assert markdown(made) == f"1. Rope\n2. {START} new shed."
    pages = [[block(f"<ol start={start}><li>Rope</li><li>Tar</li></ol>", "ListGroup")] for start in (1, 3, 1)]
    assert markdown(document(*pages)) == "1. Rope\n2. Tar\n3. Rope\n4. Tar\n\n1. Rope\n2. Tar"


def tables(*pages):
    shown = rendered(markdown(document(*pages))).select("table")
    return [[row.select_one("td, th").get_text() for row in each.select("tr")] for each in shown]


@pytest.mark.parametrize("again", [[HEAD], []], ids=["with its header again", "with none"])
def test_a_table_runs_on_with_its_header_once(again):
    pages = [table(HEAD, ("Dover", 4, 90))], [table(*again, ("Leith", 2, 35))], [table(*again, ("Oban", 1, 12))]
    assert tables(*pages) == [["Port", "Dover", "Leith", "Oban"]]


@pytest.mark.parametrize(
    "second",
    [
        [table(("Year", "Dues", "Fines"), ("Leith", 2, 35))],
        [table(("Leith", 2), ("Oban", 1))],
        [table(("Dues", 2020, 2021), ("Leith", 2, 35))],
        [block("Table 2 The next year", "Caption"), table(HEAD, ("Leith", 2, 35))],
        [block(PROSE), table(HEAD, ("Leith", 2, 35))],
    ],
    ids=["another header", "other columns", "years for a header", "a caption of its own", "text between"],
)
def test_unlike_tables_stay_two(second):
    assert len(tables([table(HEAD, ("Dover", 4, 90))], second)) == 2


def test_page_markers_stand_where_pages_begin_and_change_nothing_that_is_shown():
    def pages():
        return (
            [block(f"{START} ware-")],
            [block("house &lt;b&gt; here."), table(HEAD, ("Dover", 4, 90))],
            [table(("Leith", 2, 35))],
            [],
        )

    marked = markdown(document(*pages(), page_markers=True))
    assert marked.startswith(f"<!-- page 1 -->\n\n{START} warehouse <!-- page 2 --> ")
    assert "| Dover | 4 | 90 <!-- page 3 --> |\n| Leith" in marked
    assert marked.endswith("\n\n<!-- page 4 -->")
    assert rendered(marked).get_text().split() == rendered(markdown(document(*pages()))).get_text().split()
