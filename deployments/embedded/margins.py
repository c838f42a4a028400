"""What stands at the left of running text without being a word of it: a drop cap, or the numbers of its lines."""

import dataclasses
import re
from collections import defaultdict
from itertools import pairwise
from statistics import median

from deployments.core.lexicon import Lexicon
from deployments.embedded.code import has_syntax
from deployments.embedded.spans import Span, group_rows, joined

_MIN_DROP_CAP = 1.7  # In heights of the lines beside it.
_MAX_DROP_CAP_GAP = 1.5  # In the same.
_ONE_LETTER_WORDS = "AIOEYUВИКОСУЯ"

_LEADING_NUMBER = re.compile(r"(\d{1,5})(?: |$)")
_MIN_NUMBERED = 4  # Lines.
_STEPS = (1, 5, 10)  # Every line is numbered, or every fifth or tenth.
_MIN_REGULAR = 0.75  # The share of the steps that are such. OCR may miss a number.
_MAX_RAGGED = 1.5  # In heights of a line. Numbers of more digits begin further left.
_MIN_GUTTER = 0.6  # In the same, between a number and its line. A number in a sentence has only a space after it.
_MIN_FLOWING = 0.4  # The share of the lines that carry on a sentence. A list's items or a table's rows begin anew.


def with_drop_caps(spans: list[Span]) -> list[Span]:
    """Each becomes the first letter of the top line beside it."""
    for cap in [span for span in spans if re.fullmatch(r"[\"“‘«]?\w", span.text) and span.text.isupper()]:
        beside = [span for span in spans if _stands_beside(span, cap)]
        if beside and (first := min(beside, key=lambda span: span.box[1])).is_prose and not first.text.isupper():
            word, lexicon = re.findall(r"\w*", first.text)[0], Lexicon(" ".join(span.text for span in spans))
            is_own_word = cap.text[-1] in _ONE_LETTER_WORDS and word in lexicon and cap.text[-1] + word not in lexicon
            whole = joined([cap, first], " " if is_own_word else "")
            whole = dataclasses.replace(whole, box=(cap.box[0], *first.box[1:]))
            spans = [whole if span is first else span for span in spans if span is not cap]
    return spans


def _stands_beside(span: Span, cap: Span) -> bool:
    gap = span.box[0] - cap.box[2]
    is_near = -cap.width / 2 < gap < _MAX_DROP_CAP_GAP * span.height
    return is_near and cap.height > _MIN_DROP_CAP * span.height and cap.box[1] < span.middle[1] < cap.box[3]


def without_line_numbers(spans: list[Span]) -> tuple[list[Span], list[list[Span]]]:
    """The other spans, and each column of line numbers."""
    columns: dict[int, list[tuple[Span, Span | None]]] = defaultdict(list)
    for row in group_rows(spans):
        for span, following in zip(row, [*row[1:], None], strict=True):
            if _is_numbered(span):
                near = next((x for x in columns if abs(x - span.box[0]) < _MAX_RAGGED * span.height), span.box[0])
                columns[near].append((span, following))
    replaced: dict[Span, Span | None] = {}
    found = []
    for column in columns.values():
        pairs = [_split(span, following) for span, following in column]
        if _are_line_numbers(pairs, spans):
            found.append([number for number, _ in pairs])
            replaced |= {
                span: None if span is number else text for (span, _), (number, text) in zip(column, pairs, strict=True)
            }
    return [kept for span in spans if (kept := replaced.get(span, span))], found


def split_code_numbers(listing: list[Span], page: list[Span]) -> tuple[list[Span], list[Span]]:
    """Its line numbers, and its code. Numbers that may be its own, as a program's output or a quantity, stay in it."""
    rows = group_rows(listing)
    numbers = {row[0]: _split(row[0], None)[0] for row in rows if _is_numbered(row[0])}
    code = [kept for span in listing if (kept := after_number(span) if span in numbers else span)]
    if not code or 2 * len(numbers) < len(rows) or not _has_nothing_else(column := [*numbers.values()], page):
        return [], listing
    has_own_font = {number.font for number in column}.isdisjoint(span.font for span in code)
    regular = [int(b.text) == int(a.text) + 1 or (has_own_font and b.text == "1") for a, b in pairwise(column)]
    are_apart = all(span.places[0] > column[0].box[2] for span in code) and (has_own_font or any(map(has_syntax, code)))
    return (column, code) if are_apart and sum(regular) >= _MIN_REGULAR * len(regular) else ([], listing)


def after_number(span: Span) -> Span | None:
    """Without any number that it begins with."""
    return _split(span, None)[1] if _is_numbered(span) else span


def _is_numbered(span: Span) -> bool:
    return bool(_LEADING_NUMBER.match(span.text)) and len(span.places) == len(span.offsets)


def _split(span: Span, following: Span | None) -> tuple[Span, Span | None]:
    """The number, and the text on its line."""
    digits = len(span.text.partition(" ")[0])
    if digits == len(span.text):
        return span, following
    return span.part(0, digits), span.part(digits, len(span.places))


def _are_line_numbers(pairs: list[tuple[Span, Span | None]], spans: list[Span]) -> bool:
    if len(pairs) < _MIN_NUMBERED:
        return False
    steps = [int(b.text) - int(a.text) for (a, _), (b, _) in pairwise(pairs)]
    step = max(_STEPS, key=steps.count)
    texts = [text for _, text in pairs if text]
    if steps.count(step) < _MIN_REGULAR * len(steps) or 2 * len(texts) < len(pairs):
        return False
    rise = (pairs[-1][0].box[1] - pairs[0][0].box[1]) / median(text.height for text in texts)
    gutter = median((text.box[0] - number.box[2]) / text.height for number, text in pairs if text)
    if gutter < _MIN_GUTTER or rise < step * len(steps) / 2:  # Every fifth number needs lines between.
        return False
    flowing = sum(text.is_prose and not text.text[0].isupper() and text.text[0].isalpha() for text in texts)
    return flowing >= _MIN_FLOWING * len(texts) and _has_nothing_else([number for number, _ in pairs], spans)


def _has_nothing_else(numbers: list[Span], spans: list[Span]) -> bool:
    """Whether the numbered rows have no short cells further on, as a table's have."""
    first, last = numbers[0], numbers[-1]
    rows = [span for span in spans if first.box[1] < span.middle[1] < last.box[3] and span.box[0] > first.box[2]]
    cells = [span for span in rows if re.fullmatch(r"\W*\d[\d\W]*", span.text)]
    return len(cells) < len(numbers) / 2 or _all_count_up(rows)


def _all_count_up(spans: list[Span]) -> bool:
    """As the line numbers of a second column do."""
    numbers = [int(span.text) for span in sorted(spans, key=lambda span: span.box[1]) if span.text.isdecimal()]
    return len(numbers) >= _MIN_NUMBERED and all(b - a in _STEPS for a, b in pairwise(numbers))
