"""Putting each value of a form beside its label. The layout model takes the labels and the values for two columns."""

import re
from itertools import pairwise

from deployments.embedded.layout import Region
from deployments.embedded.spans import Span, group_rows, is_rtl

# An amount, a date or a span of years.
_FIGURE = re.compile(
    r"\D{0,5}(?:[\d ,.']*\d[.,]\d\d|(?:\d\d?[./-]){0,2}(?:19|20)\d\d(?: ?[-–—] ?\S+(?: \d{4})?)?)\D{0,4}"
)
_MAX_LABEL_WORDS = 6
_MAX_LEADING = 1.5  # In heights of a line, within one field.
_MIN_WRAPPED = 2  # Long lines in a region, for it to be a paragraph and no column of labels or values.


def pair_labels(regions: list[Region]) -> list[Region]:
    """Each label and its value become one region."""
    loose = [region for region in regions if _may_hold_labels(region)]
    lone = {span for region in loose if region.label != "Picture" for span in region.spans}
    pairs: list[list[Span]] = []
    for row in group_rows([span for region in loose for span in region.spans]):
        for label, value in pairwise(row[::-1] if is_rtl(row) else row):
            is_taken = pairs and pairs[-1][-1] is label
            is_figure = value in lone and _is_figure_of(label, value)
            is_value = value.is_field or is_figure or (_is_label(label) and not _is_label(value))
            if is_value and not is_taken and not label.is_field:
                pairs.append([label, value])
    paired = {span for pair in pairs for span in pair}
    # A value with its label above it stands alone too, so that it is read after that label.
    alone = [
        [span]
        for region in loose
        for span in region.spans
        if span.is_field and span not in paired and _is_single(span, region)
    ]
    moved = paired.union(*alone)
    for region in loose:
        region.spans = [span for span in region.spans if span not in moved]
    return [region for region in regions if region.spans] + [Region("Text", spans) for spans in pairs + alone]


def _may_hold_labels(region: Region) -> bool:
    if region.label not in ("Text", "ListGroup", "SectionHeader", "Picture", "Caption"):
        return False
    wrapped = sum(span.is_prose and not span.is_field and not _is_label(span) for span in region.spans)
    return wrapped < _MIN_WRAPPED or any(span.is_field for span in region.spans)


def _is_label(span: Span) -> bool:
    return span.text[-1] in ":：" and len(span.text.split()) <= _MAX_LABEL_WORDS


def _is_figure_of(label: Span, value: Span) -> bool:
    return bool(_FIGURE.fullmatch(value.text)) and (label.text[-1].isalpha() or label.text[-1] == ")")


def _is_single(value: Span, region: Region) -> bool:
    """False for a line of a field that has several."""
    others = (span for span in region.spans if span.is_field and span is not value)
    return not any(0 < abs(span.middle[1] - value.middle[1]) < _MAX_LEADING * value.height for span in others)
