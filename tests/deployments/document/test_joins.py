import pytest

from tests.deployments.document.making import PROSE, block, chunks, document, footer, header, heading, markdown, table
from tests.rendering import rendered

START = "When the thaw came the council voted to deepen the channel, and to build beside the old quay a"
HEAD = ("Port", "Ships", "Tons")
COLUMNS = [(100, 160), (400, 450), (640, 700)]


@pytest.mark.parametrize(
    ("end", "rest", "whole"),
    [
        ("new", "warehouse for salt.", "new warehouse for salt."),
        ("ware-", "house for salt.", "warehouse for salt."),
        ("salt-", "store for the salt-store's keeper.", "salt-store for the salt-store's keeper."),
        ("well-", "known store.", "well-known store."),
        ("shed of", "#4711 yards.", "shed of #4711 yards."),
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


def test_a_sentence_runs_on_past_whatever_fills_the_rest_of_its_column():
    blocks = [
        block("The channel was deepened by the council and", box=(100, 500, 380, 520)),
        block("¹ The minutes of that year are lost.", size=8, box=(100, 540, 380, 900)),
        block("Figure 2: The channel, as it was.", box=(420, 100, 700, 200)),
        block("the Harbour Board.", box=(420, 220, 700, 900)),
    ]
    assert markdown(document(blocks)).split("\n\n") == [
        "The channel was deepened by the council and the Harbour Board.",
        blocks[1].text,
        blocks[2].text,
    ]


def test_a_name_carries_on_a_sentence_that_cannot_have_ended():
    assert markdown(document([block(START)], [block("Norwegian shed.")])) == f"{START} Norwegian shed."


def test_chinese_gains_no_space():
    assert markdown(document([block("港" * 90)], [block("口在春天开放。")])) == "港" * 90 + "口在春天开放。"


@pytest.mark.parametrize(
    "pages",
    [
        [[block(PROSE)], [block("eBooks were kept there too.")]],
        [[block("Yours faithfully")], [block(PROSE)]],
        [[block(f"{START} shed")], [heading("Ships"), block("and so on.")]],
        [[block(f"{START} shed")], [], [block("and so on.")]],
        [[block(START, box=(100, 150, 700, 250))], [block("shed for salt.")]],
        [
            [block(START, box=(100, 150, 700, 250)), block("A note.", "Footnote", box=(100, 880, 700, 900))],
            [block("shed.")],
        ],
        [[block(START, box=(100, 150, 700, 250)), block("shed for salt.", box=(100, 252, 700, 270))]],
        [[block(START, box=(100, 150, 380, 250)), block("shed for salt.", box=(420, 150, 700, 900))]],
        [[block(f"{START} warehouse")], [block(PROSE)]],
        [[block(START)], [block("association")]],
        [[header("Larch Cafe"), block(START)], [header("Mill Dental"), block("shed for salt.")]],
        [[block(START), footer("Account 7001")], [block("shed for salt."), footer("Account 7002")]],
    ],
    ids=[
        "a full stop",
        "a short line",
        "a heading",
        "a page between",
        "a page that ends early",
        "the same above a footnote",
        "the same column",
        "a column that ends early",
        "a capital after a noun",
        "a logo",
        "another header",
        "another footer",
    ],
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
        [block("Bolt Inc, 5 Oak Avenue, Suite 200"), table(HEAD, ("Leith", 2, 35))],
        [header("Account 2222"), table(HEAD, ("Leith", 2, 35))],
        [table(HEAD, ("Leith", 2, 35)), footer("Page 1 of 1")],
    ],
    ids=[
        "another header",
        "other columns",
        "years for a header",
        "a caption of its own",
        "text between",
        "an address",
        "a header",
        "a first page",
    ],
)
def test_unlike_tables_stay_two(second):
    assert len(tables([table(HEAD, ("Dover", 4, 90))], second)) == 2


def test_each_account_s_statement_keeps_its_number_and_its_table():
    pages = [[header(f"Account {number}"), table(HEAD, ("Dover", 4, 90))] for number in (7001, 7001, 7002, 7003)]
    assert tables(*pages) == [["Port", "Dover", "Dover"], ["Port", "Dover"], ["Port", "Dover"]]
    assert [chunk.text.partition("\n")[0] for chunk in chunks(document(*pages))] == [f"Account 700{n}" for n in "123"]


def test_a_table_that_ends_early_or_whose_columns_stand_elsewhere_is_not_carried_on():
    first, second = table(HEAD, ("Dover", 4, 90), columns=COLUMNS), table(HEAD, ("Leith", 2, 35), columns=COLUMNS)
    assert len(tables([first], [second])) == 1
    assert len(tables([first.replace(bbox=(100, 150, 700, 690))], [second])) == 2
    assert len(tables([first], [second.replace(columns=[(100, 160), (250, 300), (640, 700)])])) == 2


def test_a_table_goes_on_under_a_note_that_says_so():
    assert len(tables([table(HEAD, ("Dover", 4, 90))], [block("Dues (continued)"), table(HEAD, ("Leith", 2, 35))])) == 1


def test_a_row_of_data_that_comes_again_is_no_repeated_header():
    part = [table(("01.03.", "Parking", "5.00"), ("02.03.", "Toll", "2.00"))]
    assert tables(part, part) == [["01.03.", "02.03."] * 2]


def test_a_header_that_differs_by_a_sign_is_another_table_s():
    assert len(tables([table(("Port", "Dues $"), ("Dover", 4))], [table(("Port", "Dues €"), ("Leith", 2))])) == 2


def test_a_column_that_is_empty_on_one_page_keeps_its_place():
    first, second = table(HEAD, ("Dover", 4, 90), columns=COLUMNS), table(("Leith", 35), columns=COLUMNS[::2])
    assert markdown(document([first], [second])).endswith("| Dover | 4 | 90 |\n| Leith |  | 35 |")


def test_the_rest_of_a_row_that_the_page_cuts_is_no_header():
    first, second = (
        table(("Port", "Work", "Price"), ("Dover", "Do not", 90)),
        table(("", "move the buoy.", ""), ("Oban", "Dig", 3)),
    )
    assert markdown(document([first], [second])).endswith(
        "| Do not | 90 |\n|  | move the buoy. |  |\n| Oban | Dig | 3 |"
    )


@pytest.mark.parametrize("end", ["<tr></tr></table>", "<tr><td>a<td>1<td><hr></table>", "</table><p>In tons.</p>"])
@pytest.mark.parametrize("page_markers", [False, True])
def test_whatever_ends_a_table_is_kept(end, page_markers):
    first = block(table(HEAD, ("Dover", 4, 90)).html.replace("</tbody></table>", end), "Table")
    made = document([first, block("Estimated.", "Footnote")], [table(("Leith", 2, 35))], page_markers=page_markers)
    words = rendered(markdown(made)).get_text(" ").split()
    assert sorted(words) == sorted(word for page in made.pages for each in page.blocks for word in each.text.split())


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
