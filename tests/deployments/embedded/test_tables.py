import pytest
from PIL import ImageOps

from tests import samples
from tests.rendering import rendered

RULED = "<style>table {border-collapse: collapse} td, th {border: 1px solid; padding: 2px 5px}</style>"
TIDES = [["Port", "High", "Low"], ["Dover", "6.70", "0.80"], ["Leith", "5.60", "0.90"], ["Oban", "4.00", "0.70"]]
STORY = "The council voted to deepen the channel, a work that took nine years and nearly emptied the treasury. "


def table(rows, attributes="", head="th"):
    tags = [head] + ["td"] * (len(rows) - 1)
    cells = ("".join(f"<{tag}>{cell}</{tag}>" for cell in row) for tag, row in zip(tags, rows, strict=True))
    return f"<table {attributes}><tr>{'<tr>'.join(cells)}</table>"


def rows_of(markdown):
    rows = [[cell.get_text() for cell in row.select("td, th")] for row in rendered(markdown).select("tr")]
    return list(filter(any, rows))


def test_rules_part_columns_that_all_but_touch(markdown, printed):
    assert rows_of(markdown(printed(RULED + table(TIDES)))) == TIDES


def test_a_wrapped_cell_is_one_row(markdown, printed):
    rows = [["Work", "Cost"], [STORY.strip(), "900"], ["A new crane for the north quay", "75"]]
    assert rows_of(markdown(printed(RULED + table(rows)))) == rows


def test_a_sideways_table_is_read_along_its_rows(markdown, printed):
    read = markdown(printed(f"{RULED}<p>{STORY * 3}</p>{table(TIDES, 'style=margin-top:40pt;rotate:-90deg')}", (5, 5)))
    assert rows_of(read) == TIDES
    assert read.startswith(STORY * 2)


def test_a_right_to_left_table_begins_at_the_right(embedded, printed):
    rows = [["נמל", "סירות", "עובדים"], ["חיפה", "14", "230"], ["אילת", "6", "85"]]
    [page] = embedded.pages(printed(RULED + table(rows, "dir=rtl"), language="he"))
    assert rows_of(page["markdown"]) == rows


def test_a_first_row_of_data_is_no_header(markdown, printed):
    read = markdown(printed(RULED + table(TIDES[1:], head="td")))
    assert rows_of(read) == TIDES[1:]
    assert not any(cell.get_text() for cell in rendered(read).select("th"))


@pytest.mark.parametrize(
    "style",
    [
        RULED,
        "<style>table {border-collapse: collapse} td, th {padding: 2px 18px} .rule {border-bottom: 1px solid}</style>",
    ],
    ids=["boxed", "underlined"],
)
def test_a_heading_spans_its_columns(markdown, printed, style):
    top = "<tr><th></th><th colspan=2 class=rule>Metres</th><tr class=rule>"
    data = printed(f"{style}<p>{STORY}</p>" + table(TIDES).replace("<tr>", top, 1), size=(5, 4))
    read = markdown(data)
    assert rows_of(read) == [["", "Metres"], *TIDES]
    assert [cell.get("colspan") for cell in rendered(read).tr.select("th")] == [None, "2"]


def test_dotted_leaders_are_no_part_of_a_cell(embedded, printed):
    lines = [f"{port} {'.' * (14 - len(port))} {high}    {low}    {high}" for port, high, low in TIDES[1:] * 2]
    rows = "".join(
        f"<div style='white-space: pre'>{line}</div>" for line in ["Port            High     Low    Next", *lines]
    )
    [page] = embedded.pages(printed(rows, font="10pt Liberation Mono"))
    assert rows_of(page["markdown"])[1] == ["Dover", "6.70", "0.80", "6.70"]


def test_a_leaflets_panels_are_read_one_after_the_other(markdown, printed):
    panels = [f"{opening} {STORY * 3}".strip() for opening in ("First panel.", "Second panel.", "Third panel.")]
    style = "<style>td {padding: 8pt !important; vertical-align: top}</style>"
    read = markdown(printed(RULED + style + table([panels], head="td"), size=(9, 4)))
    assert rendered(read).get_text(" ").split() == " ".join(panels).split()


def test_short_unruled_tables_stay_apart_when_stacked(embedded, printed):
    tables = {
        "Term": [["From", "To", "Days", "Gross"], ["03/06/25", "17/06/25", "14", "4,200.00"]],
        "Sums": [["Month", "Days", "Gross", "Net", "Use"], ["June", "14", "4,200.00", "3,780.00", "92%"]],
        "Crew": [["Name", "Area", "Dates", "Share"], ["Nell", "Coast", "03/06 - 17/06", "100%"]],
    }
    html = "".join(
        f"<h3>{name}</h3>{table(rows, f'width={70 + 15 * n}% style=text-align:left')}"
        for n, (name, rows) in enumerate(tables.items())
    )
    [page] = embedded.pages(printed(html, size=(8.5, 11), font="9pt Liberation Sans"))
    assert [rows_of(block["html"]) for block in page["blocks"] if block["label"] == "Table"] == [*tables.values()]


def test_a_typewriter_s_space_parts_no_cell(embedded, printed):
    rows = [["Age", "People", "Age", "People"]] + [
        [f"{n} years", f"3,{n}41,748", f"4{n} years", f"2,{n}62,796"] for n in range(1, 10)
    ]
    html = table(rows, "width=90% rules=cols frame=box")
    [page] = embedded.pages(printed(html, size=(8.5, 11), font="10pt Liberation Mono"))
    assert rows_of(page["markdown"]) == rows


@pytest.mark.parametrize("style", [RULED, "<style>td, th {padding: 1px 14px}</style>"], ids=["ruled", "unruled"])
def test_a_tight_clipping_of_a_table_is_a_table(embedded, printed, style):
    scan = samples.scan(printed(style + table(TIDES)))
    clipping = ImageOps.expand(scan.crop(ImageOps.invert(scan).getbbox()), 4, "white")
    assert rows_of(embedded.pages(samples.saved(clipping))[0]["markdown"]) == TIDES


def test_a_charts_grid_is_no_table(embedded, printed):
    grid = "".join(f"<path d='M40 {20 + 30 * n}H340M{40 + 75 * n} 20V140'/>" for n in range(5))
    labels = "".join(
        f"<text x={45 + 75 * n} y={40 + 30 * (n % 3)} stroke=none fill=black>{n}5%</text>" for n in range(4)
    )
    curve = "<path d='M40 130C100 0 160 200 220 60S300 140 340 30' stroke-width=2 />"
    chart = f"<svg width=360 height=160 stroke=black fill=none>{grid}{labels}{curve}</svg>"
    [page] = embedded.pages(printed(f"<p>{STORY}</p>{chart}", size=(5, 4)))
    assert "Table" not in [block["label"] for block in page["blocks"]]
