"""Runs of monospaced lines become listings, however the layout model has grouped them."""

import math
from functools import partial

from deployments.embedded import code
from deployments.embedded.layout import Region
from deployments.embedded.margins import after_number, split_code_numbers
from deployments.embedded.spans import Span, group_rows, merge_rows
from deployments.markup.lists import BULLETS

_MAX_TYPED = 0.6  # The share of a page's text that is monospaced. With more, it was written on a typewriter.
_MAX_GAP = 3  # In heights of a line: a blank line or two.
_TEXT_LABELS = ("Text", "ListGroup", "SectionHeader", "Picture", "Equation", "Caption")


def with_listings(regions: list[Region], line_height: float) -> list[Region]:
    """A listing's line numbers become a footer."""
    runs, page = _runs(regions, _MAX_GAP * line_height), [span for region in regions for span in region.spans]
    is_typed = sum(len(span.text) for run in runs for span in run.spans) > _MAX_TYPED * sum(len(s.text) for s in page)
    found, taken = [], set[Span]()
    for run in runs:
        numbers, spans = split_code_numbers(run.spans, page)
        if _is_listing(Region(run.label, spans), is_typed, is_numbered=bool(numbers)):
            found += [Region("Code", spans), Region("PageFooter", numbers)]
            taken.update(run.spans)
    return [part for region in regions for part in region.without(taken)] + [new for new in found if new.spans]


def _runs(regions: list[Region], margin: float) -> list[Region]:
    """Going down the page, each row that may be code carries on the run above it, and any other row ends that run."""
    rows = [(Region(region.label, row), region) for region in regions for row in group_rows(region.spans)]
    texts = {region for region in regions if region.label in _TEXT_LABELS or _may_be_listing(region)}
    runs: list[Region] = []
    unended: list[Region] = []
    for row, region in sorted(rows, key=lambda pair: pair[0].box[1]):
        may_be_code = region in texts and all(map(_may_be_code, row.spans))
        near = [run for run in unended if may_be_code and _continues(run, row, margin)]
        above = min(near, key=partial(_gap, row), default=None)
        unended = [run for run in unended if run is above or _gap(row, run) > 0]
        if above:
            above.spans += row.spans
        elif may_be_code:
            runs.append(row)
            unended.append(row)
    return runs


def _may_be_listing(table: Region) -> bool:
    return table.label == "Table" and all(map(_may_be_code, table.spans)) and any(map(code.has_syntax, table.spans))


def _may_be_code(span: Span) -> bool:
    """A line's comment may be in another font, and OCR may misjudge one line's spacing."""
    if not (text := after_number(span)) or code.is_monospace(text) is not False:
        return span.text[0] not in BULLETS
    return code.has_syntax(text) and (not text.font or text.font.is_monospace)


def _gap(a: Region, b: Region) -> int:
    """Across the page. Below 0 if one stands over the other."""
    return max(a.box[0] - b.box[2], b.box[0] - a.box[2])


def _continues(run: Region, row: Region, margin: float) -> bool:
    if max(row.box[1] - run.box[3], _gap(run, row)) > margin:
        return False
    if row.spans[0].middle[1] < run.box[3] and _gap(run, row) > 0:  # Line numbers, or another listing beside it.
        return run.spans[-1].text.isdecimal() or row.spans[-1].text.isdecimal()
    return bool(row.spans[0].font) or not (_is_other_type(run, row) or _is_outside(run, row) or _is_outside(row, run))


def _is_other_type(a: Region, b: Region) -> bool:
    """OCR finds some lines of prose evenly spaced, but not at the pitch of the code."""
    longest = (max(region.spans, key=lambda span: span.width) for region in (a, b))
    one, other = (code.pitch_of(after_number(span) or span) for span in longest)
    return bool(one and other and not math.isclose(one, other, rel_tol=code.SAME_PITCH))


def _is_outside(text: Region, numbered: Region) -> bool:
    """Whether one begins to the left of the other's line numbers."""
    first, number = text.spans[0], numbered.spans[0]
    return after_number(first) is first and after_number(number) is not number and first.box[0] < number.box[0]


def _is_listing(run: Region, is_typed: bool, is_numbered: bool) -> bool:
    lines = merge_rows(run.spans)
    verdicts = [code.is_monospace(span) for span in run.spans if not span.text.isdecimal()]
    if verdicts.count(True) < max(verdicts.count(False), 1):
        return False
    if sum(map(code.has_syntax, lines)) >= max(len(lines) / 2, 1 if is_numbered else 2):  # Prose seldom has any.
        return True
    if any(span.is_field or not span.font for span in run.spans):
        return False
    if is_numbered or is_typed or run.label == "Table":
        return is_numbered
    # One monospaced line may be a heading, a link or a name within a sentence.
    return sum(not line.text.isdecimal() for line in lines) > 1 or (run.label == "Text" and " " in lines[0].text)
