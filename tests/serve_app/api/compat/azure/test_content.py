"""Spans and places in texts that are hard to index, from pages made by hand."""

import html
import json

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from deployments.core.page_result import make_block
from deployments.results import Document, Page, TextLine
from serve_app.api.compat.azure.request import Analysis
from serve_app.api.compat.azure.result import succeeded
from tests.serve_app.api.compat.azure.calling import LAYOUT, box

UNITS = {
    "textElements": lambda text: regex.findall(r"\X", text),
    "unicodeCodePoint": list,
    "utf16CodeUnit": lambda text: [
        unit for character in text for unit in [character, ""][: 1 + (character > "\uffff")]
    ],
}


def analyzed(*pages, format="markdown", index_type="unicodeCodePoint", lines=None):
    """Each page is one block's HTML."""
    made = [
        Page(number=n, width=99, height=99, model="", blocks=[make_block("Text", (0, 0, 99, 99), page, 1)], lines=lines)
        for n, page in enumerate(pages, 1)
    ]
    analysis = Analysis(model=LAYOUT, content_format=format, index_type=index_type, dpi=None)
    return json.loads(succeeded(Document(model="", page_count=len(made), pages=made), analysis, {}))["analyzeResult"]


def indexed_words(result):
    units = UNITS[result["stringIndexType"]](result["content"])
    spans = [word["span"] for page in result["pages"] for word in page["words"]]
    return ["".join(units[span["offset"] : span["offset"] + span["length"]]) for span in spans]


@pytest.mark.parametrize("format", ["text", "markdown"])
@pytest.mark.parametrize(("index_type", "length"), [("textElements", 1), ("unicodeCodePoint", 5), ("utf16CodeUnit", 8)])
def test_spans_count_as_was_asked_through_every_page(format, index_type, length):
    words = ["👩\u200d👩\u200d👧", "cafe\u0301", "𠮷", "田", "नमस्ते", "🇫🇷", "end"]
    text = " ".join(words).replace("𠮷 ", "𠮷")
    result = analyzed(f"<h2>{text}</h2>", text, format=format, index_type=index_type)
    assert indexed_words(result) == words * 2
    assert result["pages"][1]["words"][0]["span"]["length"] == length


MARKED = {
    "<p>Pay <b>now</b>, or <i>a</i>b *c*</p>": ["Pay", "now**,", "or", "a*b", "*c\\*"],
    "<p>10<sup>-3</sup> sup x<sub>i</sub> i</p>": ["10<sup>-3", "sup", "x<sub>i", "i"],
    "<ul><li>-5</li><li>#1</li></ul><ol><li>1</li></ol>": ["-5", "#1", "1.", "1"],
    "<p>a<b>&lt; 1</b> z</p>": ["a<b><", "1", "z"],
    "<pre>&lt;b&gt; b</pre>": ["<b>", "b"],
    "<table><tr><td colspan=2>td 2</td><td>&lt;td&gt; A&amp; amp</td></tr></table>": [
        *("td", "2", "&lt;td&gt;", "A&amp;", "amp")
    ],
}


@pytest.mark.parametrize(("markup", "expected"), MARKED.items())
def test_a_word_s_span_is_found_among_markup_that_looks_like_it(markup, expected):
    assert indexed_words(analyzed(markup)) == expected


TAGS = ["b", "i", "sup", "sub", "del", "code", "math", "pre", "h2", "blockquote", "ul", "ol", "li", "table", "tr", "td"]
PIECES = [*(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")), "<br>", "<input type=checkbox>", " ", "\n"]
PIECES += map(
    html.escape, ["a", "b", "1", "-", "*", "_", "`", "$", "\\", "|", "#", "&", "<", "<b>", "&amp;", "²", "田"]
)


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_markup_makes_the_spans_after_it_go_astray(markup):
    assert indexed_words(analyzed(f"<div>{markup}</div> last"))[-1] == "last"


def test_merged_cells_push_their_neighbours_along():
    rows = "<tr><th rowspan=2>A</th><th colspan=2>B</th></tr><tr><td></td><td>D</td></tr><tr><th>E</th><td>F</td></tr>"
    result = analyzed(f"<table><caption>A B</caption>{rows}</table>", format="text")
    [table] = result["tables"]
    assert (table["rowCount"], table["columnCount"]) == (3, 3)
    fields = ("content", "rowIndex", "columnIndex", "rowSpan", "columnSpan", "kind")
    assert [tuple(map(cell.get, fields)) for cell in table["cells"]] == [
        ("A", 0, 0, 2, None, "columnHeader"),
        ("B", 0, 1, None, 2, "columnHeader"),
        ("", 1, 1, None, None, "content"),
        ("D", 1, 2, None, None, "content"),
        ("E", 2, 0, None, None, "rowHeader"),
        ("F", 2, 1, None, None, "content"),
    ]
    assert table["cells"][0]["spans"] == [{"offset": len("A B\n"), "length": 1}]


def test_a_broken_word_lies_where_it_begins_and_takes_no_other_s_place():
    def line(text, top):
        corners = [(0, top), (99, top), (99, top + 9), (0, top + 9)]
        return TextLine(text=text, polygon=corners, bbox=(0, top, 99, top + 9), confidence=1)

    lines = [line("• The ware-", 0), line("house is", 10), line("a house", 20)]
    [page] = analyzed("The warehouse is a house", lines=lines)["pages"]
    assert [box(word["polygon"])[1] for word in page["words"]] == [0, 0, 10, 20, 20]
    assert [line["content"] for line in page["lines"]] == ["The warehouse", "is", "a house"]
