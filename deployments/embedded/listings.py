"""Runs of monospaced lines become listings, however the layout model has grouped them."""

from itertools import groupby

from deployments.core.markup.lists import BULLETS
from deployments.embedded import code
from deployments.embedded.layout import Region
from deployments.embedded.spans import Span, group_rows, merge_rows

_MAX_TYPED = 0.6  # The share of a page's text that is monospaced. With more, it was written on a typewriter.
_MAX_GAP = 3  # In heights of a line: a blank line or two.
_TEXT_LABELS = ("Text", "ListGroup", "SectionHeader", "Picture", "Equation", "Caption")


def with_listings(regions: list[Region], line_height: float) -> list[Region]:
    runs: list[Region] = []
    for region in sorted(regions, key=lambda region: region.box[1]):
        for run in _monospaced_runs(region):
            if runs and _continues(runs[-1], run, _MAX_GAP * line_height):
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
    known = [verdict for verdict in map(code.is_monospace, region.spans) if verdict is not None]
    whole = [Region(region.label, list(region.spans))]
    if region.label not in _TEXT_LABELS:
        return whole if region.label == "Table" and all(known) and code.has_syntax(merge_rows(region.spans)) else []
    if not all(span.font for span in region.spans):  # OCR's lines are judged together, since each says little.
        return whole if 2 * sum(known) >= len(known) else []
    runs = groupby(group_rows(region.spans), lambda row: all(map(code.is_monospace, row)))
    return [Region(region.label, [span for row in rows for span in row]) for is_monospace, rows in runs if is_monospace]


def _continues(above: Region, below: Region, margin: float) -> bool:
    (x0, _, x1, bottom), (left, top, right, _) = above.box, below.box
    return top - bottom < margin and left < x1 + margin and x0 < right + margin


def _is_listing(run: Region, is_typed: bool) -> bool:
    lines = merge_rows(run.spans)
    if len(lines) > 1 and code.has_syntax(lines):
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
