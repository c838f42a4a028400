import datetime

from openpyxl.chart import BarChart
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.deployments.native.files import edited, grey_picture, saved, workbook, written

SHOWN = [
    (0.256, "0.0%", "25.6%"),
    (-1234.5, '"$"#,##0.00;("$"#,##0.00)', "($1,234.50)"),
    (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
    (datetime.date(2024, 3, 5), "d mmm yyyy", "5 Mar 2024"),
    (datetime.date(2024, 3, 5), "mm-dd-yy", "2024-03-05"),  # Excel's short date, which differs by country.
    (1.5, "[h]:mm", "36:00"),
    (62.5 / 86400, "mmss.0", "01:02.5"),  # So openpyxl names the built-in format 47.
    (datetime.date(2019, 4, 30), '[$-411]ggge"年"m"月"', "平成31年4月"),
    (datetime.date(2019, 5, 1), '[$-ja-JP-x-gannen]ggge"年"', "令和元年"),
    (datetime.date(2025, 3, 5), "[$-411]gee.mm.dd", "R07.03.05"),
    (datetime.date(2025, 3, 5), "[$-404]e/m/d", "114/3/5"),
    (datetime.date(2025, 3, 5), "[$-107041E]d/m/yyyy", "5/3/2568"),
    (datetime.date(2025, 3, 5), "d/m/bb", "5/3/68"),
    (datetime.date(2025, 3, 5), "[$-1060401]dd/mm/yyyy", "2025-03-05"),  # In the Hijri calendar.
    (12, "[$-409]0.0", "12.0"),
    (datetime.date(2025, 3, 5), "dd.mm.yyyy", "05.03.2025"),
    (12345, "0.0E+00", "1.2E+04"),
    (42, "00000", "00042"),
    (0.1 + 0.2, "General", "0.3"),
    (123456789012345, "General", "123456789012345"),
    ("_xD83D__xDE0A_", "General", "😊"),
    (True, "General", "TRUE"),
    ("<b>*5*</b>", "General", "<b>*5*</b>"),
]


def test_values_are_as_the_sheet_shows_them(read):
    book = workbook(["Value"], *([value] for value, _, _ in SHOWN))
    for row, (_, format, _) in enumerate(SHOWN, 2):
        book.active.cell(row, 1).number_format = format
    expected = ["Value", *(shown for _, _, shown in SHOWN)]
    assert read(book)[0]["blocks"][1]["text"].splitlines() == expected
    book.epoch = CALENDAR_MAC_1904
    assert read(book)[0]["blocks"][1]["text"].splitlines() == expected


def test_a_formula_gives_its_stored_value_or_else_a_warning(surya):
    data = saved(workbook(["Sum", "Twice"], ["=1+2", "=A2*2"]))
    data = edited(data, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"2</f><v></v>", b"2</f><v>3</v>", 1))
    [page] = surya.pages(data)
    assert page["blocks"][1]["text"] == "Sum\tTwice\n3\t=A2*2"
    assert page["warnings"] == ["The file stores no value for a formula, so the formula itself is shown: B2."]


def test_a_long_sheet_is_cut_into_pages_that_repeat_its_header(read):
    book = workbook(["Orders in May"], [], ["Order", "Price"], *([f"No. {count}", count] for count in range(1, 251)))
    book.active.merge_cells("A102:A103")
    first, second, third = read(book)
    assert first["markdown"].startswith("# Sales\n\nOrders in May\n\n| Order | Price |\n| --- | --- |\n| No. 1 | 1 |")
    assert second["blocks"][0]["text"].startswith("Order\tPrice\nNo. 99\t100\nNo. 101\t101")
    assert (second["blocks"][0]["bbox"], second["width"], second["height"]) == ([0, 102, 2, 202], 2, 253)
    assert third["markdown"].endswith("| No. 250 | 250 |")


def test_a_merged_header_has_two_rows_and_an_empty_row_parts_only_unlike_tables(read):
    book = workbook(["Town", "Sold"], [None, "May", "June"], ["Ely", 1, 2], [], ["Total", 1, 2], [], ["Key", "Means"])
    book.active.append(["n", "none"])
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:C1")
    _, sales, key = read(book)[0]["blocks"]
    assert '<th rowspan="2">Town</th><th colspan="2">Sold</th></tr><tr><th>May</th><th>June</th>' in sales["html"]
    assert sales["text"].endswith("Ely\t1\t2\nTotal\t1\t2")
    assert (key["text"], key["bbox"]) == ("Key\tMeans\nn\tnone", [0, 6, 2, 8])


def test_what_is_hidden_is_left_out_with_a_warning(read):
    book = workbook(["Item", "Cost", "Price"], ["Secret", 1, 2], ["Nail", 3, 4])
    book.active.row_dimensions[2].hidden = book.active.column_dimensions["B"].hidden = True
    book.create_sheet("Wages").sheet_state = "hidden"
    [page] = read(book)
    assert page["markdown"] == "# Sales\n\n| Item | Price |\n| --- | --- |\n| Nail | 4 |"
    assert set(page["warnings"]) == {
        "The sheet “Wages” is hidden, and was left out.",
        "Hidden columns were left out.",
        "Hidden or filtered rows were left out.",
    }


def test_links_comments_pictures_charts_and_printed_headers(surya, script):
    book = workbook(["Shop"])
    sheet = book.active
    sheet["A1"].hyperlink, sheet["A1"].comment = "https://example.com/", Comment("Closed", "Ada")
    sheet.add_image(Image(grey_picture(10)), "C5")
    sheet.add_chart(BarChart(), "C20")
    sheet.oddHeader.center.text = "R&&D, &A"
    data = saved(book)
    assert surya.pages(data)[0]["markdown"] == "R&D, Sales\n\n# Sales\n\nShop\n\ngrey 10"
    [page] = surya.pages(data, links=True, comments=True)
    assert "[Shop](https://example.com/)\n\n> Comment on A1 by Ada: Closed" in page["markdown"]
    assert "A chart was not read, because the file does not store its figures with it." in page["warnings"]


def test_a_vast_merge_costs_nothing(surya):
    merge = b'</sheetData><mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>'
    data = edited(saved(workbook(["All"])), "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"</sheetData>", merge))
    assert surya.pages(data)[0]["markdown"] == "# Sales\n\nAll"


def test_a_far_cell_costs_nothing(surya):
    def fill(book, sheet):
        sheet.write_row("A1", ["Hens", 6])
        sheet.write("XFC1048575", "Far")
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))

    assert [block["text"] for block in surya.pages(written(fill))[0]["blocks"]] == ["Sales", "Hens\t6", "Far"]
