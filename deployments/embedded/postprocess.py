"""Corrections for the layout model's usual mistakes, from what the page shows of its own structure."""

import re
from bisect import bisect
from statistics import median

from deployments.core.geometry import intersection, widen
from deployments.core.labels import CAPTION
from deployments.embedded.deskew import DeskewedPage
from deployments.embedded.forms import pair_labels
from deployments.embedded.layout import Region
from deployments.embedded.listings import with_listings
from deployments.embedded.marks import BOXES
from deployments.embedded.rules import Rules
from deployments.embedded.spans import Span, X, group_rows, merge_rows, split_at_gaps
from deployments.embedded.tables.finding import with_tables
from deployments.markup.lists import BULLETS, starts_item
from deployments.results import HEADERS_AND_FOOTERS

_MAX_HEADER_ROWS, _MARGIN = 2, 0.15  # A header or footer is this short, and within this share of the page's edge.
_MIN_TITLE_SIZE = 1.15  # Times the page's usual type. A running header is no larger than its text.
_FORMULA = re.compile(r"(?!.*[^\W\d]{4})(?=.*\w).*[=≤≥≈].*")  # A relation, and no word of four letters.


def postprocess(regions: list[Region], page: DeskewedPage, rules: Rules) -> list[Region]:
    has_body = any(region.label not in HEADERS_AND_FOOTERS for region in regions)
    for region in regions:
        if region.label in HEADERS_AND_FOOTERS:
            _check_header(region, page, has_body)
    regions = with_listings(regions, page.line_height)
    regions = pair_labels(with_tables(regions, page, rules))
    spans = sorted((span for region in regions for span in region.spans), key=lambda span: span.middle[1])
    parts = [part for region in regions for part in _divide(region, spans)]
    parts = _with_whole_captions(parts)
    in_pictures = set(page.spans_in_pictures)
    for part in parts:
        _check_label(part, page, in_pictures)
    return parts


def _with_whole_captions(regions: list[Region]) -> list[Region]:
    """A caption's last line may have been taken back from the table under it."""
    starts = [
        region for region in regions if region.label in ("Text", "Caption") and CAPTION.match(region.spans[0].text)
    ]
    for rest in [region for region in regions if region.label == "Caption" and region not in starts]:
        reach = widen(rest.box, rest.spans[0].height // 2)
        if start := next((start for start in starts if intersection(start.box, reach)), None):
            start.label, start.spans = "Caption", start.spans + rest.spans
            regions = [region for region in regions if region is not rest]
    return regions


def _check_header(region: Region, page: DeskewedPage, has_body: bool) -> None:
    top, bottom = (y / page.size[1] for y in region.box[1::2])
    in_margin = len(group_rows(region.spans)) <= _MAX_HEADER_ROWS and (bottom < _MARGIN or top > 1 - _MARGIN)
    is_large = median(span.height for span in region.spans) > _MIN_TITLE_SIZE * page.line_height
    if region.label == "PageHeader" and is_large and any(map(str.isalpha, region.spans[0].text)):
        region.label = "SectionHeader"
    elif not (has_body and in_margin):
        region.label = "Text"


def _check_label(region: Region, page: DeskewedPage, in_pictures: set[Span]) -> None:
    lines = merge_rows(region.spans)
    if region.label in ("SectionHeader", "Text") and len(lines) == 1 and _FORMULA.fullmatch(lines[0].text):
        region.label = "Equation" if region.label == "SectionHeader" or lines[0].styles else region.label
    elif region.label == "SectionHeader" and not in_pictures.isdisjoint(region.spans):
        region.label = "Picture"
    elif region.label in ("Text", "SectionHeader", "ListGroup") and _has_bullet(lines[0]):
        region.label = "ListGroup"
    elif region.label == "SectionHeader":
        region.label = "Text" if _is_in_sentence(lines, page) else region.label
    elif region.label == "ListGroup" and not starts_item(lines[0].text) and not lines[0].text[0].isdigit():
        region.label = "Text"


def _has_bullet(line: Span) -> bool:
    return line.text[0] in BULLETS or (line.text[0] in BOXES and len(line.text) > 1)


def _is_in_sentence(lines: list[Span], page: DeskewedPage) -> bool:
    """A scan has no fonts to show its headings, so the model takes any line with room around it for one."""
    first, last = lines[0], lines[-1]
    if first.font or first.text.isupper() or first.height > _MIN_TITLE_SIZE * page.line_height:
        return False
    return first.text[0].islower() or (last.is_prose and last.text[-1] in ".,;:" and last.text.split()[-1].islower())


def _divide(region: Region, all_spans: list[Span]) -> list[Region]:
    """Splits text that runs across a gutter, around another's line, or from a paragraph into a list.

    `all_spans` are sorted by their height on the page.
    """
    if region.label in HEADERS_AND_FOOTERS:  # So that a page's number is a block of its own.
        return [Region(region.label, spans) for spans in split_at_gaps(region.spans, X)]
    if region.label in ("Table", "Picture", "Equation", "Code"):
        return [region]
    columns = split_at_gaps(region.spans, X)
    if len(group_rows(region.spans)) == 1 or not all(any(span.is_prose for span in column) for column in columns):
        columns = [region.spans]
    own = set(region.spans)
    parts: list[list[Span]] = []
    for column in columns:
        for index, row in enumerate(group_rows(column)):
            opens_list = index and _has_bullet(merge_rows(row)[0]) and region.label != "ListGroup"
            if not index or opens_list or _is_interrupted(parts[-1][-1], row[0], all_spans, own):
                parts.append([])
            parts[-1] += row
    return [Region(region.label, spans) for spans in parts]


def _is_interrupted(above: Span, below: Span, all_spans: list[Span], own: set[Span]) -> bool:
    left, right = max(above.box[0], below.box[0]), min(above.box[2], below.box[2])
    first, end = (
        bisect(all_spans, y, key=lambda span: span.middle[1]) for y in map(float, (above.box[3], below.box[1]))
    )
    return any(left < span.middle[0] < right and span not in own for span in all_spans[first:end])
