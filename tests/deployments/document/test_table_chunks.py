"""A piece of a table is understood without the others."""

import re
from itertools import pairwise

import pytest

from deployments.core.page_result import table_geometry
from deployments.results import Heading
from serve_app.client import Client
from tests import samples
from tests.deployments.document.making import PROSE, block, chunks, document, heading, page, table
from tests.rendering import rendered

YEARS = range(2000, 2030)
FIRST_PROJECTED = 2015


def forecast(group="<td>{}</td><td></td>"):
    rows = [f"<tr><td>{year}</td><td>{year % 100}.5</td></tr>" for year in YEARS]
    rows.insert(YEARS.index(FIRST_PROJECTED), f"<tr>{group.format('Projected')}</tr>")
    return block(f"<table><tr><th>Year<th>Ships<tr>{group.format('Actual')}</tr>{''.join(rows)}</table>", "Table")


def first_cells(chunk):
    return [row.select_one("td, th").get_text() for row in rendered(chunk.text).select("tr")]


def pieces(*pages, size=330):
    found = [chunk for chunk in chunks(document(*pages, chunk_size=size)) if first_cells(chunk)]
    assert len(found) > 1
    return found


@pytest.mark.parametrize("group", ["<td>{}</td><td></td>", "<th colspan=2>{}</th>", "<td colspan=2><b>{}</b></td>"])
@pytest.mark.parametrize("size", range(300, 380, 16))
def test_each_piece_has_the_caption_the_units_and_its_own_group_s_row(group, size):
    above = [block("Table 3.", "Caption"), block("Ships at the quay", "Caption"), block("(In thousands)")]
    years = []
    for chunk in pieces([block(PROSE), *above, forecast(group)], size=size):
        assert "Table 3.\n\nShips at the quay\n\n(In thousands)\n\n" in chunk.text
        header, name, *rows = first_cells(chunk)
        assert (header, rows[-1].isdecimal()) == ("Year", True)
        for cell in rows:
            name = name if cell.isdecimal() else cell
            assert not cell.isdecimal() or name == ("Actual" if int(cell) < FIRST_PROJECTED else "Projected")
        years += map(int, filter(str.isdecimal, rows))
    assert years == list(YEARS)


@pytest.mark.parametrize("are_below", [False, True])
def test_a_caption_between_two_tables_goes_to_its_own(are_below):
    blocks = []
    for name in ("Table A-1: Ferries", "Table A-2: Barges"):
        pair = [block(name), table(("Port", "Ships"), *((f"{name[-6:]} berth {row}", row) for row in range(20)))]
        blocks += pair[::-1] if are_below else pair
    for chunk in pieces(blocks):
        assert ("A-1" in chunk.text, "A-2" in chunk.text) == (
            "erries berth" in chunk.text,
            "Barges berth" in chunk.text,
        )


def test_a_caption_within_the_table_and_a_row_of_units_are_repeated():
    rows = "".join(f"<tr><td>Berth {row}<td>{row}<td>{row}" for row in range(40))
    html = f"<table><caption>Depths</caption><tr><th>Berth<th>Low<th>High<tr><td><td>feet<td>metres{rows}</table>"
    for chunk in pieces([block(html, "Table")]):
        assert chunk.text.startswith("Depths\n\n| Berth | Low | High |\n| --- | --- | --- |\n|  | feet | metres |\n")


def test_a_long_caption_stands_whole_once_and_its_beginning_on_each_piece():
    made = [block(f"Table 3: Ships at the quay. {PROSE} {PROSE}", "Caption"), block("(In thousands)"), forecast()]
    assert all(
        re.search(r"Table 3: Ships at the quay.*\n\n\(In thousands\)\n\n\|", chunk.text) for chunk in pieces(made)
    )
    assert sum(chunk.text.count(PROSE) for chunk in chunks(document(made, chunk_size=330))) == 2


@pytest.mark.parametrize("above", ["Table 3 shows the ships at the quay.", "Figure 3: The quay"])
def test_a_sentence_about_a_table_and_a_figure_s_caption_are_not_its_caption(above):
    assert not any(above in chunk.text for chunk in pieces([block(above, "Caption"), forecast()])[1:])


def test_a_caption_is_no_heading_even_if_a_bookmark_names_it():
    names = "Harbours", "Table 14. Ships at the quay"
    marks = [Heading(level=level, text=text, page=1) for level, text in enumerate(names, 1)]
    made = document(page(1, [*map(heading, names), forecast(), block(PROSE)], bookmarks=marks), chunk_size=330)
    assert [each.text for each in made.outline] == ["Harbours"]
    assert {tuple(chunk.headings) for chunk in chunks(made)} == {("Harbours",)}


def test_a_piece_s_box_is_that_of_the_rows_that_a_model_located():
    whole = table(("Port", "Ships"), *((f"Berth {row}", row) for row in range(1, 40)), box=(100, 100, 700, 900))
    rows = [(100, top, 700, top + 20) for top in range(100, 900, 20)]
    for chunk in pieces([whole.replace(table=table_geometry(rows, [whole.bbox]))]):
        first, *_, last = (int(cell.split()[1]) for cell in first_cells(chunk)[1:])
        assert [box.bbox for box in chunk.boxes] == [(100, 100 if first == 1 else rows[first][1], 700, rows[last][3])]
    assert {chunk.boxes[0].bbox for chunk in pieces([whole])} == {whole.bbox}


def test_the_embedded_reader_locates_a_piece_s_rows_unasked(embedded):
    rows = "".join(f"<tr><td>Berth {row}<td>{row}.50<td>{3 * row}" for row in range(20))
    style = "<style>td, th {border: 1px solid; padding: 3px 20px} table {border-collapse: collapse}</style>"
    data = samples.laid_out(((50, 50, 500, 700), f"{style}<table><tr><th>Berth<th>Depth<th>Ships{rows}</table>"))
    found = Client(embedded.url).chunks(data, chunk_size=200)
    boxes = [box.bbox for chunk in found for box in chunk.boxes]
    assert len(boxes) == len(found) > 2
    assert all(abs(above[3] - below[1]) < 5 for above, below in pairwise(boxes))
