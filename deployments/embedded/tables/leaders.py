"""Rows of dots or dashes that lead the eye across a table, and are no part of its cells."""

import re
from statistics import median

from deployments.embedded.spans import Span

_LEADER = re.compile(r"[.·…]{4,}|[-_=]{8,}")  # Three dots, or a few dashes, may stand for a missing value.


def without_leaders(spans: list[Span]) -> tuple[list[Span], list[int]]:
    """The text around them, and the boundary between two columns where most rows' leaders end, if there is one."""
    parts, ends = [], []
    for span in spans:
        characters, first = span.text.replace(" ", ""), 0
        for leader in _LEADER.finditer(characters) if len(span.places) == len(characters) else ():
            if leader.start() > first:
                parts.append(span.part(first, leader.start()))
                ends.append(span.places[leader.end() - 1])
            first = leader.end()
        if first < len(characters):
            parts.append(span.part(first, len(characters)) if first else span)
    return parts or spans, [round(median(ends))] if len(ends) > 1 else []
