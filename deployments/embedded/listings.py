"""Runs of monospaced lines become listings, however the layout model has grouped them."""

from itertools import groupby

from deployments.embedded import code
from deployments.embedded.layout import Region
from deployments.embedded.spans import Span, group_rows, merge_rows
from deployments.markup.lists import BULLETS

_MAX_TYPED = 0.6  # The share of a page's text that is monospaced. With more, it was written on a typewriter.
_MAX_GAP = 3  # In heights of a line: a blank line or two.
_TEXT_LABELS = ("Text", "ListGroup", "SectionHeader", "Picture", "Equation", "Caption")


def with_listings(regions: list[Region], line_height: float) -> list[Region]:
    runs: list[Region] = []
    for region in sorted(regions, key=lambda region: region.box[1]):
        for index, run in enumerate(_monospaced_runs(region)):
            if runs and not index and _continues(runs[-1], run, _MAX_GAP * line_height):
                runs[-1].spans += run.spans
            else:
                runs.append(run)
    is_typed = _length(runs) > _MAX_TYPED * _length(regions)
    listings = [Region("Code", run.spans) for run in runs if _is_listing(run, is_typed)]
    taken = {span for listing in listings for span in listing.spans}
    return [part for region in regions for part in _without(region, taken)] + listings


def _length(regions: list[Region]) -> int:
    return sum(len(span.text) for region in regions for span in region.spans)


def _monospaced_runs(region: Region) -> list[Region]:
    if region.label not in _TEXT_LABELS:
        is_code = region.label == "Table" and all(map(_may_be_code, region.spans))
        return [Region("Text", list(region.spans))] if is_code and code.has_syntax(merge_rows(region.spans)) else []
    runs = groupby(group_rows(region.spans), lambda row: all(map(_may_be_code, row)))
    trimmed = (_without_prose(list(rows)) for is_monospace, rows in runs if is_monospace)
    return [Region(region.label, [span for row in rows for span in row]) for rows in trimmed if rows]


def _without_prose(rows: list[list[Span]]) -> list[list[Span]]:
    """OCR finds some lines of prose evenly spaced, so a scanned listing has to begin and end as code does."""
    certain = [index for index, row in enumerate(rows) if row[0].font or code.has_syntax(merge_rows(row))]
    return rows[certain[0] : certain[-1] + 1] if certain else []


def _may_be_code(span: Span) -> bool:
    """OCR may misjudge one line's spacing."""
    return code.is_monospace(span) is not False or (not span.font and code.has_syntax([span]))


def _continues(above: Region, below: Region, margin: float) -> bool:
    (x0, _, x1, bottom), (left, top, right, _) = above.box, below.box
    return top - bottom < margin and left < x1 + margin and x0 < right + margin


def _is_listing(run: Region, is_typed: bool) -> bool:
    lines = merge_rows(run.spans)
    known = [verdict for verdict in map(code.is_monospace, run.spans) if verdict is not None]
    if len(lines) > 1 and code.has_syntax(lines) and 2 * sum(known) >= len(known):
        return True
    if is_typed or any(span.is_field or not span.font for span in run.spans):
        return False
    # One monospaced line may be a heading, a link or a name within a sentence.
    return len(lines) > 1 or (run.label == "Text" and " " in lines[0].text and lines[0].text[0] not in BULLETS)


def _without(region: Region, taken: set[Span]) -> list[Region]:
    if taken.isdisjoint(region.spans):
        return [region]
    runs = groupby((span for row in group_rows(region.spans) for span in row), taken.__contains__)
    return [Region(region.label, list(spans)) for is_taken, spans in runs if not is_taken]
