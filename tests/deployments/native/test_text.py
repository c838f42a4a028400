"""HTML, EPUB, Markdown, plain text and CSV."""

import base64
import io
from zipfile import ZipFile

import pytest

from deployments.native import limits
from serve_app.client import Client
from tests.deployments.native.files import grey_picture
from tests.service import chat

FRUIT = "| Item | Price |\n| --- | --- |\n| Äpfel, grün | 1.250,75 € |\n| Pears | 86,40 € |\n"


@pytest.fixture
def markdown(surya, script):
    def read(data, text_format, **options):
        data = data.encode() if isinstance(data, str) else data
        return surya.post(data, text_format=text_format, format="markdown", **options).raise_for_status().text

    return read


def table(separator):
    rows = [["Item", "Price"], ["Äpfel, grün", "1.250,75 €"], ["Pears", "86,40 €"]]
    return "".join(separator.join(f'"{cell}"' if separator in cell else cell for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_table_is_the_same_however_it_is_saved(markdown, encoding, line_end):
    for separator in ",;\t|":
        assert markdown(table(separator).replace("\n", line_end).encode(encoding), "csv") == FRUIT


@pytest.mark.parametrize("top", ["", "sep=;\n", "\n;\n"])
@pytest.mark.parametrize("title", ["Prices, in May\n\n", "Prices, in May;\n;\n"])
def test_a_title_stands_above_its_table_and_empty_rows_count_for_nothing(markdown, top, title):
    text = top + title + table(";").replace("Pears", ";\nPears") + ";\n\n"
    assert markdown(text, "csv") == f"Prices, in May\n\n{FRUIT}"


def test_a_statement_s_header_is_the_row_below_the_bank_s_summary(surya):
    text = "Account:;DE12\nBalance:;1.234,56\n\nDate;Payee;Amount\n" + "02.01.2026;Shop;-12,50\n" * 150
    first, second = (page["markdown"] for page in surya.pages(text, text_format="csv"))
    assert ("| Account: | DE12 |\n" in first, second.startswith("| Date | Payee | Amount |")) == (True, True)


def test_a_first_row_with_a_price_is_no_header(markdown):
    assert markdown("Shop,$20.00\nCafe,$4.00\n", "csv").startswith("|  |  |")


def test_a_lone_column_keeps_its_decimal_commas(markdown):
    assert markdown("Price\n1.250,75\n86,40\n", "csv") == "| Price |\n| --- |\n| 1.250,75 |\n| 86,40 |\n"


def test_an_unclosed_quote_loses_no_row_and_gets_a_notice(surya):
    [page] = surya.pages(b'Item,Note\nPears,"urgent\nPlums,late\n', text_format="csv")
    assert ("| Plums | late |" in page["markdown"], page["notices"][0]["code"]) == (True, "unsure")


def test_a_long_table_is_paged_with_its_header_and_comes_out_as_one(surya, markdown):
    text = "Item,Price\n" + "".join(f"Item {number},{number}\n" for number in range(250))
    assert [page["markdown"].count("| Item | Price |") for page in surya.pages(text, text_format="csv")] == [1, 1, 1]
    assert len(markdown(text, "csv").splitlines()) == 252


def test_a_letter_far_into_a_file_still_decides_its_encoding(markdown):
    assert markdown("plain words\n" * 20_000 + "Größe", "text").endswith("Größe\n")


def test_plain_text_keeps_its_lines_and_stays_text(surya):
    [page] = surya.pages(b"Ada <b>Byron</b>\r\n# 12 High St\r\n \r\nDear all", text_format="text")
    assert [block["text"] for block in page["blocks"]] == ["Ada <b>Byron</b>\n# 12 High St", "Dear all"]


def test_a_log_s_colours_and_padding_are_not_its_words(markdown):
    assert (
        markdown("The first job has \x1b[32mpassed\x1b[0m, and so has the second.\n" * 3 + "\x1a", "text").count(
            "has passed,"
        )
        == 3
    )


def test_markdown_comes_back_with_its_structure(markdown):
    text = f"# Fruit\n\nSome **ripe** ones.\n\n3. Pears\n4. Plums\n   - red\n\n{FRUIT}\n```\na < b\n```\n\n> Quoted\n"
    assert markdown(text, "markdown") == text


def test_a_row_with_more_cells_than_its_header_loses_none(markdown):
    text = "| Item | Price |\n|-|-|\n| Pears | 12 | net |\n| Plums | 9 | |\n"
    assert markdown(text, "markdown").endswith("| Pears | 12 \\| net |\n| Plums | 9 |\n")


def test_what_only_looks_like_a_tag_or_a_heading_in_markdown_stays_text(surya):
    [page] = surya.pages(b"---\ntitle: Notes\n---\nA List<T> and <your key>.", text_format="markdown")
    found = [(block["label"], block["text"]) for block in page["blocks"]]
    assert found == [("Code", "title: Notes"), ("Text", "A List<T> and <your key>.")]


@pytest.mark.parametrize(
    "text",
    ["Set the <title> first.", "Add a <script> or a <select>.", "cp <source> <dest>", "[^1]: Smith", "$5 or $A/$B"],
)
def test_markdown_loses_no_words_that_look_like_markup(surya, text):
    [page] = surya.pages(f"{text}\n\n<style>p{{}}</style>\n\nEnd".encode(), text_format="markdown")
    assert [block["text"] for block in page["blocks"]] == [text, "End"]


def test_an_equation_in_markdown_keeps_its_stars_and_backslashes(markdown):
    text = "So $a*b*c < \\{x\\}$ holds.\n"
    assert markdown(text, "markdown") == text


HTML = {
    "scripts and styles": ("<title>T</title><script>go()</script><style>p{}</style><p>a\n  b</p>", "a b"),
    "text after the end": ("<html><body>a</body></html><p>b", "a\n\nb"),
    "raised by a class": ("<style>.up{vertical-align: super}</style>4<span class=up>8</span>", "4<sup>8</sup>"),
    "struck out": ("<span style='text-decoration: line-through'>9</span> 7", "<del>9</del> 7"),
    "a class that may show": ("<style>.t{display:none} .t.on{display:block}</style><p class='t on'>a", "a"),
    "hidden only in print": ("<style>@media print{.a{color:red} .t{display:none}}</style><p class=t>a", "a"),
    "a table for layout": ("<table><tr><td><table><tr><td>a</table><td>b</table>", "a\n\nb"),
    "a table of spacers": ("<table><tr><td>&nbsp;<td>a<tr><td>b<td></table>", "a\n\nb"),
    "text between cells": ("<table><tr><td>a<td>b</tr><p>c</p></table>", "a\n\nb\n\nc"),
    "a lettered list": ("<ol type=a start=2><li><p>x<li>y</ol>", "- b. x\n- c. y"),
    "a list lettered by its style": ("<ol style='list-style-type: lower-alpha'><li>x<li>y</ol>", "- a. x\n- b. y"),
    "a list's class": ("<style>ol.r{list-style: upper-roman}</style><ol class=r><li>x</ol>", "- I. x"),
    "Symbol": ("40 <span style='font-family: Symbol'><b>m</b></span>g <font face=Symbol>³</font> 5", "40 **μ**g ≥ 5"),
    "Symbol for a bullet": ("<ul><li style='font-family: Symbol'><span>milk</span></ul>", "- milk"),
    "raised by LibreOffice": (
        "610<span style='font-size: 0.58em; position: relative; top: -0.33em; vertical-align: baseline'>2</span>",
        "610<sup>2</sup>",
    ),
    "lines that are kept": ("<div style='white-space: pre-wrap'>12\n500</div>", "12  \n500"),
    "a reading aid": ("<ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby>", "東京"),
    "a script in a table": ("<table><script>go()</script><tr><th>a<th>b</table>", "| a | b |\n| --- | --- |"),
    "a long thread": ("<div><blockquote>" * 290 + "a", "> a"),
    "a form": ("<input type=checkbox checked>Paid <input value=12><input type=hidden value=x>", "☑ Paid 12"),
    "an equation": ("<math alttext='x^2'><msup><mi>x</mi><mn>2</mn></msup></math>", "$x^2$"),
}


@pytest.mark.parametrize("case", HTML)
def test_html_reads_as_it_is_shown(markdown, case):
    html, expected = HTML[case]
    assert markdown(html, "html") == f"{expected}\n"


def test_a_table_keeps_its_merged_cells_and_its_caption(surya):
    html = "<table><caption>Fruit</caption><tr><th colspan=2>May<tr><td rowspan=2>Pears<td>1<tr><td>2</table>"
    [page] = surya.pages(html, text_format="html")
    caption, found = page["blocks"]
    assert (caption["label"], 'colspan="2">May' in found["html"], 'rowspan="2">Pears' in found["html"]) == (
        "Caption",
        True,
        True,
    )


def test_a_stored_picture_is_read_and_what_is_hidden_or_elsewhere_gets_a_notice(surya, script):
    picture = base64.b64encode(grey_picture(10).read()).decode()
    html = f"<p hidden>a</p><img src='data:image/png;base64,{picture}'><img src='http://127.0.0.1:9/a.png'>"
    [page] = surya.pages(html, text_format="html")
    assert (page["markdown"], [notice["code"] for notice in page["notices"]]) == (
        "grey 10",
        ["left_out", "missing_text"],
    )


@pytest.mark.parametrize(
    ("text", "text_format", "cause"),
    [
        ("<div>" * 5000 + "deep", "html", "600 deep"),
        ("<table>" + "<tr><td colspan=1000>a<td colspan=1000>b" * 60, "html", "100,000 cells"),
        ("," * 999 + "a\n" + "b\n" * 200, "csv", "100,000 cells"),
        ("a" * 2**20 + "a", "text", "1 MB of text"),
        ("a" * 6 * 2**20, "markdown", "5 MB of Markdown"),
    ],
    ids=["deep", "wide cells", "one wide row", "long", "long Markdown"],
)
def test_a_file_past_a_limit_is_refused(surya, monkeypatch, text, text_format, cause):
    monkeypatch.setattr(limits, "MAX_CELLS", 100_000)
    monkeypatch.setattr(limits, "MAX_TEXT_MB", 1)
    response = surya.post(text, text_format=text_format)
    assert (response.status_code, cause in response.json()["error"]["message"]) == (413, True)


def epub(**more):
    items = '<item id="a" href="text/one%201.xhtml"/><item id="b" href="text/two.xhtml"/>'
    spine = '<spine><itemref idref="b"/><itemref idref="a"/></spine>'
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book/a.opf"/></rootfiles></container>',
        "book/a.opf": f"<package><manifest>{items}</manifest>{spine}</package>",
        "book/text/two.xhtml": '<link rel="stylesheet" href="../a.css"/><h1>First</h1>4<span class="up">8</span>',
        "book/text/one 1.xhtml": '<h1>Second</h1><img src="../a.png"/>',
        "book/a.css": ".up { vertical-align: super; }",
        "book/a.png": grey_picture(10).read(),
    }
    with ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in (files | more).items():
            archive.writestr(name, content)
    return stream.getvalue()


def test_a_book_s_chapters_come_in_reading_order_with_their_styles_and_pictures(surya, script):
    assert [page["markdown"] for page in surya.pages(epub())] == ["# First\n\n4<sup>8</sup>", "# Second\n\ngrey 10"]


def test_a_book_s_literal_text_is_kept(surya):
    book = epub(**{"book/text/two.xhtml": "<pre><![CDATA[if a < b > c]]></pre>"})
    assert surya.pages(book, pages="1")[0]["blocks"][0]["text"] == "if a < b > c"


def test_a_book_under_rights_management_is_refused(surya):
    lock = {"META-INF/encryption.xml": '<encryption><CipherReference URI="book/text/two.xhtml"/></encryption>'}
    assert surya.post(epub(**lock)).json()["error"]["code"] == "locked_file"


def test_a_text_file_is_known_by_every_way_in(surya, tmp_path):
    (path := tmp_path / "fruit.CSV").write_bytes(data := table(";").encode())
    encoded, http, as_csv = base64.b64encode(data).decode(), surya.http, {"Content-Type": "text/csv; charset=utf-8"}
    stored = http.post("/v1/files", files={"file": (path.name, data)}).json()["id"]
    with Client(surya.url) as client:
        by_client = client.read(path).pages[0].markdown
    answers = [
        by_client,
        http.post("/v1/read", content=data, headers=as_csv).text,
        http.post("/v1/read", files={"file": (path.name, data, "application/vnd.ms-excel")}).text,
        surya.result(surya.submit(data, name=path.name)).text,
        http.post("/v1/convert/file", files={"files": (path.name, data)}, data={"from_formats": "csv"}).text,
        http.post("/v1/ocr", json={"document": {"file_id": stored}}).text,
        http.post("/v1/ocr", json={"document": {"document_url": f"data:text/csv;base64,{encoded}"}}).text,
        chat(
            surya, "sunray", {"type": "file", "file": {"file_data": encoded, "filename": path.name}}
        ).model_dump_json(),
    ]
    http.delete(f"/v1/files/{stored}")
    assert [answer for answer in answers if "| Pears | 86,40 " not in answer] == []
