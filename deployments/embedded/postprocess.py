"""Corrections for the layout model's usual mistakes, from what the page shows of its own structure."""

import re
from bisect import bisect
from itertools import groupby
from statistics import median

from deployments.core.markup.lists import BULLETS, starts_item
from deployments.embedded import code
from deployments.embedded.deskew import DeskewedPage
from deployments.embedded.forms import pair_labels
from deployments.embedded.layout import Region
from deployments.embedded.rules import Rules
from deployments.embedded.spans import Span, X, group_rows, merge_rows, split_at_gaps
from deployments.embedded.tables.finding import with_tables
from deployments.results import HEADERS_AND_FOOTERS

_MAX_HEADER_ROWS, _MARGIN = 2, 0.15  # A header or footer is this short, and within this share of the page's edge.
_MIN_TITLE_SIZE = 1.15  # Times the page's usual type. A running header is no larger than its text.
_MIN_NATIVE = 0.8  # The share of such a page's lines, for the others to be in its pictures and logos.
_MAX_TYPED = 0.6  # The share of a page's text that is monospaced. With more, it was written on a typewriter.
_MAX_CODE_GAP = 3  # In heights of a line: a blank line or two.
_FORMULA = re.compile(r"(?!.*[^\W\d]{4})(?=.*\w).*[=≤≥≈].*")  # A relation, and no word of four letters.
_TEXT_LABELS = ("Text", "ListGroup", "SectionHeader", "Picture", "Equation", "Caption")


def postprocess(regions: list[Region], page: DeskewedPage, rules: Rules) -> list[Region]:
    has_body = any(region.label not in HEADERS_AND_FOOTERS for region in regions)
    for region in regions:
        if region.label in HEADERS_AND_FOOTERS:
            _check_header(region, page, has_body)
    regions = _with_code(regions, page)
    regions = pair_labels(with_tables(regions, page, rules))
    spans = sorted((span for region in regions for span in region.spans), key=lambda span: span.middle[1])
    is_born_digital = sum(bool(span.font) for span in spans) >= _MIN_NATIVE * len(spans)
    parts = [part for region in regions for part in _divide(region, spans)]
    for part in parts:
        _check_label(part, is_born_digital)
    return parts


def _check_header(region: Region, page: DeskewedPage, has_body: bool) -> None:
    top, bottom = (y / page.size[1] for y in region.box[1::2])
    in_margin = len(group_rows(region.spans)) <= _MAX_HEADER_ROWS and (bottom < _MARGIN or top > 1 - _MARGIN)
    is_large = median(span.height for span in region.spans) > _MIN_TITLE_SIZE * page.line_height
    if region.label == "PageHeader" and is_large and any(map(str.isalpha, region.spans[0].text)):
        region.label = "SectionHeader"
    elif not (has_body and in_margin):
        region.label = "Text"


def _check_label(region: Region, is_born_digital: bool) -> None:
    lines = merge_rows(region.spans)
    if region.label in ("SectionHeader", "Text") and len(lines) == 1 and _FORMULA.fullmatch(lines[0].text):
        region.label = "Equation" if region.label == "SectionHeader" or lines[0].styles else region.label
    elif region.label == "SectionHeader" and is_born_digital and not any(span.font for span in region.spans):
        region.label = "Picture"
    elif region.label in ("Text", "SectionHeader") and lines[0].text[0] in BULLETS:
        region.label = "ListGroup"
    elif region.label == "ListGroup" and not starts_item(lines[0].text) and not lines[0].text[0].isdigit():
        region.label = "Text"


def _with_code(regions: list[Region], page: DeskewedPage) -> list[Region]:
    """Runs of monospaced lines become listings, however the model has grouped them."""
    monospaced = {span: code.is_monospace(span) for region in regions for span in region.spans}
    length = sum(len(span.text) for span in monospaced)
    is_typed = sum(len(span.text) for span, is_so in monospaced.items() if is_so) > _MAX_TYPED * length
    others, candidates = [], list[Region]()
    for region in sorted(regions, key=lambda region: region.box[1]):
        for is_code, spans in _runs_of_code(region, monospaced):
            if not is_code:
                others.append(region if len(spans) == len(region.spans) else Region(region.label, spans))
            elif candidates and _continues(candidates[-1], spans, page):
                candidates[-1].spans += spans
            else:
                candidates.append(Region(region.label, spans))
    for candidate in candidates:
        lines = merge_rows(candidate.spans)
        has_font = all(span.font for span in candidate.spans)
        if (len(lines) > 1 and code.has_syntax(lines)) or (
            has_font and not is_typed and not _is_label(candidate, lines)
        ):
            candidate.label = "Code"
    is_kept = {span for candidate in candidates if candidate.label == "Code" for span in candidate.spans}
    untouched = [region for region in regions if is_kept.isdisjoint(region.spans)]
    touched = {span for region in regions if not is_kept.isdisjoint(region.spans) for span in region.spans}
    rest = [
        Region(part.label, spans)
        for part in others + candidates
        if (spans := [s for s in part.spans if s in touched - is_kept])
    ]
    return untouched + rest + [candidate for candidate in candidates if candidate.label == "Code"]


def _runs_of_code(region: Region, monospaced: dict[Span, bool | None]) -> list[tuple[bool, list[Span]]]:
    rows = group_rows(region.spans)
    verdicts = [[monospaced[span] for span in row] for row in rows]
    known = [verdict for row in verdicts for verdict in row if verdict is not None]
    if None in (verdict for row in verdicts for verdict in row) or not all(span.font for span in region.spans):
        return [(2 * sum(known) >= len(known) and region.label in _TEXT_LABELS, region.spans)]
    if region.label not in _TEXT_LABELS:
        return [(region.label == "Table" and all(known) and code.has_syntax(merge_rows(region.spans)), region.spans)]
    runs = groupby(zip(rows, verdicts, strict=True), lambda pair: all(pair[1]))
    return [(is_code, [span for row, _ in run for span in row]) for is_code, run in runs]


def _continues(listing: Region, spans: list[Span], page: DeskewedPage) -> bool:
    (x0, _, x1, bottom), (left, top, right, _) = listing.box, Region("Code", spans).box
    margin = _MAX_CODE_GAP * page.line_height
    return top - bottom < margin and left < x1 + margin and x0 < right + margin


def _is_label(candidate: Region, lines: list[Span]) -> bool:
    """One monospaced line may be a heading, a link, a field's value or a name within a sentence."""
    is_one_word = " " not in lines[0].text or lines[0].text[0] in BULLETS
    return any(span.is_field for span in candidate.spans) or (
        len(lines) == 1 and (is_one_word or candidate.label != "Text")
    )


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
            opens_list = index and merge_rows(row)[0].text[0] in BULLETS and region.label != "ListGroup"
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
