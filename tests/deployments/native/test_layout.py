"""What only its place tells: columns of tabs, the order of shapes, and where a sheet's tables end."""

import pytest
from openpyxl.styles import Font
from pptx.util import Inches

from tests.deployments.native.files import deck, fill_shape, paragraph, word, workbook, written

ACCOUNT = ["Entry\tIn\tOut", "Raffle\t120", "Rent\t\t85"]
TABLE = "| Entry | In | Out |\n| --- | --- | --- |\n| Raffle | 120 |  |\n| Rent |  | 85 |"
# Each shape's text, column and row.
PLANS = [("Basic", 0, 0), ("Patron", 1, 0), ("90 a year, with dinner", 1, 1), ("15 a year, weekdays", 0, 1)]
PLANS_READ = ["Basic", "15 a year, weekdays", "Patron", "90 a year, with dinner"]


def tabbed(lines, stops=()):
    document = word()
    for line in lines:
        tab_stops = document.add_paragraph(line).paragraph_format.tab_stops
        for inches in stops:
            tab_stops.add_tab_stop(Inches(inches))
    return document


def texts(page):
    return [block["text"] for block in page["blocks"]]


def test_columns_at_tab_stops_are_a_table(read):
    presentation = deck("")
    stops = '<a:pPr><a:tabLst><a:tab pos="2000000"/><a:tab pos="4000000"/></a:tabLst></a:pPr>'
    box = presentation.slides[0].shapes.add_textbox(0, 0, 1, 1)
    fill_shape(box, "".join(f"<a:p>{stops}<a:r><a:t>{line}</a:t></a:r></a:p>" for line in ACCOUNT))
    files = tabbed(ACCOUNT, (2, 4)), tabbed(["\n".join(ACCOUNT)], (2, 4)), presentation
    assert [read(file)[0]["markdown"] for file in files] == [TABLE] * 3


def test_without_tab_stops_full_rows_are_a_table_and_others_are_warned_of(read):
    assert texts(read(tabbed(["Entry\t\tIn\tOut", "Raffle tickets\t120\t4"]))[0]) == [
        "Entry\tIn\tOut\nRaffle tickets\t120\t4"
    ]
    [page] = read(tabbed(ACCOUNT))
    assert texts(page) == ["Entry In Out", "Raffle 120", "Rent 85"]
    assert "run together" in page["warnings"][0]


@pytest.mark.parametrize("start", ["\t", "(a)\t", "1.2\t", "•\t"])
def test_a_tab_that_indents_or_follows_a_clauses_number_makes_no_table(read, start):
    [page] = read(tabbed([f"{start}Rent is due."] * 2, (1,)))
    assert ([block["label"] for block in page["blocks"]], page["warnings"]) == (["Text", "Text"], [])


def slide_of(*shapes):
    presentation = deck("")
    for text, column, row, *width in shapes:
        place = Inches(3 * column), Inches(row + 1), Inches(2.5 * (width or [1])[0]), Inches(0.9)
        presentation.slides[0].shapes.add_textbox(*place).text = text
    return presentation


def test_shapes_are_read_down_columns_that_have_headings(read):
    presentation = slide_of(("Small print", 0, 3, 2), *PLANS, ("Choose one", 0, -1, 2))
    assert texts(read(presentation)[0]) == ["Choose one", *PLANS_READ, "Small print"]


def test_labels_are_read_with_what_stands_beside_them(read):
    presentation = slide_of(("When", 0, 0), ("Where", 0, 1), ("On the first of May", 1, 0), ("In the old barn", 1, 1))
    assert texts(read(presentation)[0]) == ["When", "On the first of May", "Where", "In the old barn"]


def test_text_boxes_on_a_page_or_a_sheet_are_read_as_they_stand(surya, read):
    def fill(_book, sheet):
        for text, column, row in PLANS:
            sheet.insert_textbox(8 * row, 4 * column, text)

    anchors = "".join(
        f"<w:r><w:drawing><wp:anchor><wp:positionH><wp:posOffset>{Inches(2 * column)}</wp:posOffset></wp:positionH>"
        f"<wp:positionV><wp:posOffset>{Inches(row)}</wp:posOffset></wp:positionV><wp:extent cx='900000' cy='900000'/>"
        f"<w:txbxContent>{paragraph(text)}</w:txbxContent></wp:anchor></w:drawing></w:r>"
        for text, column, row in PLANS
    )
    assert texts(read(word(f"<w:p>{anchors}</w:p>"))[0]) == PLANS_READ
    assert texts(surya.pages(written(fill))[0]) == ["Sales", *PLANS_READ]


def test_rows_of_words_go_on_after_an_empty_row_unless_they_have_a_header(read):
    book = workbook(["Name", "Day"], ["Ilka", "Monday"], [], ["Wren", "Friday"], [], ["Tool", "Shed"], ["Hoe", "East"])
    for cell in book.active[6]:
        cell.font = Font(bold=True)
    assert texts(read(book)[0])[1:] == ["Name\tDay\nIlka\tMonday\nWren\tFriday", "Tool\tShed\nHoe\tEast"]


def test_tables_that_stand_side_by_side_come_one_after_the_other(read):
    rows = [["North", None, None, "South"], ["Town", "Sold", None, "Port", "Tons"], ["Ely", 1, None, "Dover", 2]]
    assert texts(read(workbook(*rows))[0])[1:] == ["North", "Town\tSold\nEly\t1", "South", "Port\tTons\nDover\t2"]


def test_long_tables_side_by_side_keep_their_order_over_pages(read):
    rows = ([f"Town {count}", count, None, f"Port {count}", count] for count in range(150))
    pages = read(workbook(["Town", "Sold", None, "Port", "Tons"], *rows))
    assert [[text.split()[2:4] for text in texts(page) if "\t" in text] for page in pages] == [
        [["Town", "0"]],
        [["Town", "100"], ["Port", "0"]],
        [["Port", "50"]],
    ]


@pytest.mark.parametrize("right", [[["May", "June"], [3, 4]], [["Town", "Street"], ["Ely", "High"]]])
def test_an_empty_column_within_one_table_does_not_part_it(read, right):
    [page] = read(workbook(["Name", "Age", None, *right[0]], ["Ada", 36, None, *right[1]]))
    assert [block["label"] for block in page["blocks"]] == ["SectionHeader", "Table"]
