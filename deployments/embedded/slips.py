"""Receipts and other narrow slips, which are read row by row. The layout model parts their prices from their items."""

from itertools import chain
from statistics import median

from deployments.embedded.layout import Region
from deployments.embedded.rules import Rules
from deployments.embedded.spans import Span, group_rows
from deployments.embedded.tables.aligned import aligned_runs, as_table, is_after_blank
from deployments.embedded.tables.grid import AMOUNT

_MIN_AMOUNTS = 2
_MAX_WIDTH = 70  # Characters. A till prints 32 to 56.


def is_slip(spans: list[Span], rules: Rules) -> bool:
    pitch = median(span.width / len(span.text) for span in spans for _ in span.text)
    width = max(span.box[2] for span in spans) - min(span.box[0] for span in spans)
    amounts = sum(bool(AMOUNT.search(row[-1].text)) for row in group_rows(spans))
    return amounts >= _MIN_AMOUNTS and width < _MAX_WIDTH * pitch and not any(span.font for span in spans)


def slip_regions(spans: list[Span]) -> list[Region]:
    """Rows that line up are a table, and the others stay the lines that they are."""
    regions: list[Region] = []
    last: list[Span] = []
    for run in aligned_runs(group_rows(spans), least=2):
        if (len(run[0]) > 2 or all(AMOUNT.search(row[-1].text) for row in run[1:])) and (table := as_table(run)):
            regions.append(table)
        elif regions and regions[-1].keeps_lines and not is_after_blank(last, run[0]):
            regions[-1].spans += chain(*run)
        else:
            regions.append(Region("Text", [*chain(*run)], keeps_lines=True))
        last = run[-1]
    return regions
