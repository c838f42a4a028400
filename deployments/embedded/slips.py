"""Receipts and other narrow slips, which are read row by row. The layout model parts their prices from their items."""

from collections.abc import Iterator
from itertools import chain
from statistics import median

from deployments.core.geometry import union
from deployments.embedded.layout import Region
from deployments.embedded.rules import Rules
from deployments.embedded.spans import AMOUNT, Span, group_rows
from deployments.embedded.tables.aligned import MIN_COLUMNS, aligned_runs, as_table, is_after_blank

_MAX_ASPECT = 1.5  # Width over height.
_FULL_LINE = 0.9  # Of the text's width. Most lines of a book's page are this long.
_MAX_WIDTH = 70  # Characters. A till prints 32 to 56.


def is_slip(spans: list[Span], rules: Rules) -> bool:
    """A scan that is narrow, with amounts down its right side. A clipping of a table is wider than high, or ruled."""
    if any(span.font for span in spans):
        return False
    x0, y0, x1, y1 = union(span.box for span in spans)
    pitch = median(span.width / len(span.text) for span in spans for _ in span.text)
    if x1 - x0 > min(_MAX_WIDTH * pitch, _MAX_ASPECT * (y1 - y0)):
        return False
    is_ruled = any(2 * (rule[3] - rule[1]) > y1 - y0 and x0 < rule[0] < x1 for rule in rules.upright)
    rows = group_rows(spans)
    is_prose = 2 * sum(row[0].width > _FULL_LINE * (x1 - x0) for row in rows) > len(rows)
    return not (is_ruled or is_prose) and sum(bool(AMOUNT.search(row[-1].text)) for row in rows) > 1


def slip_regions(spans: list[Span]) -> list[Region]:
    """Rows that line up are a table, and the others stay the lines that they are."""
    regions: list[Region] = []
    last: list[Span] = []
    for run in aligned_runs(group_rows(spans), least=2):
        is_priced = all(AMOUNT.search(row[-1].text) for row in run[1:])
        if (is_priced or len(run[0]) >= MIN_COLUMNS) and (table := as_table(run)):
            regions.append(table)
        elif regions and regions[-1].keeps_lines and not is_after_blank(last, run[0]):
            regions[-1].spans += chain(*run)
        else:
            regions.append(Region("Text", [*chain(*run)], keeps_lines=True))
        last = run[-1]
    return regions


def between_rows(spans: list[Span]) -> Iterator[Span]:
    """The amounts that stand about as near to two lines at their left. A crease can shift them so."""
    for amount in (span for span in spans if AMOUNT.search(span.text)):
        offsets = [span.middle[1] - amount.middle[1] for span in spans if span.box[2] < amount.box[0]]
        nearest = min(offsets, key=abs, default=0)
        has_rival = any(other * nearest < 0 and abs(other) < 2 * abs(nearest) for other in offsets)
        if has_rival and abs(nearest) > amount.height / 3:
            yield amount
