"""What the embedded engine does with lines and regions once they are found."""

import pytest

from deployments.embedded.layout import Region
from deployments.embedded.prose import Prose
from deployments.embedded.spans import Span
from deployments.embedded.tables.cells import Table
from deployments.embedded.xy_cut import reading_order
from deployments.markup.markdown import to_markdown
from tests.rendering import sanitize


def span(text, x, y):
    """Characters are 20 wide and 40 high."""
    places = [x + 20 * index + 10 for index, character in enumerate(text) if character != " "]
    return Span(" ".join(text.split()), (x, y, x + 20 * len(text), y + 40), 1, places)


def region(x0, y0, x1, lines=3, label="Text"):
    return Region(label, [span("x" * ((x1 - x0) // 20), x0, y0 + 50 * line) for line in range(lines)])


PAGES = {
    "paragraphs that end level": [
        region(0, 0, 900),
        region(0, 200, 900),
        region(1000, 0, 1900),
        region(1000, 200, 1900),
    ],
    "a picture atop the left column": [region(0, 200, 900), region(1000, 0, 1900), region(1000, 200, 1900)],
    "a short heading below columns": [
        *(region(0, 0, 900), region(1000, 0, 1900)),
        *(region(0, 200, 400, 1, "SectionHeader"), region(0, 300, 1900)),
    ],
    "labels beside values": [
        region(0, 0, 200, 1),
        region(900, 0, 1200, 1),
        region(0, 99, 200, 1),
        region(900, 99, 1200, 1),
    ],
    "a pull quote in the gutter": [
        *(region(0, 0, 900), region(0, 200, 900, 9)),
        *(region(1000, 0, 1900), region(1000, 200, 1900, 9), region(800, 400, 1100)),
    ],
    "a footer": [region(0, 0, 900), region(1000, 0, 1900), region(0, 900, 100, 1, "PageFooter")],
}


@pytest.mark.parametrize("regions", PAGES.values(), ids=PAGES)
def test_reading_order(regions):
    assert reading_order(regions[::-1]) == regions


@pytest.mark.parametrize(
    ("lines", "markdown"),
    [
        (["the boats were unloa-", "ded on the quayside."], "the boats were unloaded on the quayside."),
        (["a self-locking or a self-", "locking nut will hold."], "a self-locking or a self-locking nut will hold."),
        (["港は春に開かれ町は", "すぐに大きくなった"], "港は春に開かれ町はすぐに大きくなった"),
        (
            ["Harbour Office", "12 North Quay, Second Floor", "Port"],
            "Harbour Office  \n12 North Quay, Second Floor  \nPort",
        ),
    ],
)
def test_lines_are_joined_as_a_reader_would(lines, markdown):
    spans = [span(text, 0, 50 * index) for index, text in enumerate(lines)]
    assert to_markdown(Prose(spans).paragraph(spans)) == markdown


def test_indented_items_are_nested():
    lines = [span("• hull", 0, 0), span("• keel and", 80, 50), span("rudder", 120, 100), span("• mast", 0, 150)]
    assert to_markdown(sanitize(Prose(lines).listing([lines]))) == "- hull\n  - keel and rudder\n- mast"


def test_a_table_splits_lines_at_columns_and_spans_cells_that_cross_them():
    spans = [span("Tonnage by year", 230, 0), span("Salt", 0, 80), span("11.5     12.5", 250, 50), span("7", 250, 110)]
    table = Table(Region("Table", spans, row_lines=[45, 100, 900], column_lines=[200, 400]))
    assert sanitize(table.html(Prose(spans))) == (
        '<table><tbody><tr><th></th><th colspan="2">Tonnage by year</th></tr>'
        '<tr><td rowspan="2">Salt</td><td>11.5</td><td>12.5</td></tr><tr><td>7</td><td></td></tr></tbody></table>'
    )


def test_lines_of_figures_are_rows_even_where_the_model_drew_none():
    spans = [span(f"{row}.{column}", 200 * column, 50 * row) for row in range(2) for column in range(3)]
    assert len(Table(Region("Table", spans, row_lines=[], column_lines=[150, 350])).rows) == 2
