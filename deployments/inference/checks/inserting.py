"""Putting a skipped passage back within the block that it belongs to."""

import re
from itertools import chain

from deployments.core.hyphens import broken_word
from deployments.inference.checks.comparison import Comparison
from deployments.inference.checks.edits import Edits, Spot
from deployments.inference.checks.evidence import lie_in
from deployments.markup.direction import is_unspaced
from deployments.markup.tree import Tag
from deployments.results import Box

_TAKES_PROSE = "Text", "ListGroup", "Caption", "Footnote", "Bibliography"
_STOPS = ".!?:。"
_TRAILING = re.compile(r"[^\w\s]*")


def joined(lines: list[list[int]], comparison: Comparison) -> str:
    text, *others = (" ".join(comparison.printed.words[word] for word in line) for line in lines)
    for line in others:
        parts = broken_word(text, line)
        text = comparison.hyphens.mended(text, *parts) + line if parts else text + _spaced(text, line)
    return text


def _spaced(before: str, text: str) -> str:
    return text if is_unspaced(before[-1]) and is_unspaced(text[0]) else f" {text}"


def _neighbours(passage: list[int], comparison: Comparison, edits: Edits) -> list[tuple[int, Spot] | None]:
    """For the letters that are printed just before and just after it: the block and the spot where each is written."""
    printed, found = comparison.printed, []
    for at in printed.starts[passage[0]] - 1, printed.starts[passage[-1] + 1]:
        place = int(printed.partners[at]) if 0 <= at < len(printed.flat) else -1
        spot = edits.spot(place) if place >= 0 else None
        found.append((comparison.block_at(place), spot) if spot else None)
    return found


def put_in_its_text(passage: list[int], text: str, comparison: Comparison, edits: Edits) -> bool:
    """After the word that is printed before it, or else before the one that follows."""
    evidence, (before, after) = comparison.evidence, _neighbours(passage, comparison, edits)
    is_enclosed = before and after and before[1].element is after[1].element
    for neighbour in filter(None, (before, after)):
        home, spot = neighbour
        is_inside = lie_in(evidence.words.boxes[passage], evidence.boxes[[home]], evidence.raster)
        if evidence.blocks[home].label not in _TAKES_PROSE or spot.parent.name in ("math", "sup", "sub"):
            continue
        if not (is_inside.any() if is_enclosed else is_inside.all() and spot.element.name not in ("li", "td", "th")):
            continue
        if neighbour is before:
            offset = spot.offset + 1 + len(_TRAILING.findall(spot.text, spot.offset + 1)[0])
            rest, starts_line = (
                spot.text[offset:],
                evidence.words.lines[passage[0] - 1] != evidence.words.lines[passage[0]],
            )
            cuts_word = rest[:1].isalnum() and not is_unspaced(rest[0])
            may_be_paragraph = not is_enclosed and starts_line and spot.text[offset - 1] in _STOPS
            fits = not (cuts_word or may_be_paragraph or (not rest and spot.parent is not spot.element))
            spaced = _spaced(spot.text[:offset], text)
        else:
            offset = spot.text.rfind(" ", 0, spot.offset) + 1
            cuts_word = any(map(str.isalnum, spot.text[offset : spot.offset]))
            may_be_paragraph = not is_enclosed and text[-1] in _STOPS
            fits = not (
                cuts_word or may_be_paragraph or (not offset and (spot.child or spot.parent is not spot.element))
            )
            spaced = text + _spaced(text, spot.text[offset])[:-1]
        if fits:
            edits.replace(home, spot._replace(offset=offset), offset, spaced)
            return True
    return False


def put_in_its_table(lines: list[list[int]], comparison: Comparison, edits: Edits) -> bool:
    """As rows between two others, if each has a line of the PDF for every cell of the one above."""
    before, after = _neighbours([*chain(*lines)], comparison, edits)
    if not (before and after and before[0] == after[0]) or "rowspan" in comparison.evidence.blocks[before[0]].html:
        return False
    paths = [spot.path[: spot.path.index(spot.element)] for _, spot in (before, after)]
    if any(len(path) <= 1 or path[-1].name != "tr" for path in paths) or paths[0][-1] is paths[1][-1]:
        return False
    *_, body, above = paths[0]
    rows: list[list[list[int]]] = []
    for line in lines:
        if not (rows and is_level(comparison.box_of(rows[-1][-1]), comparison.box_of(line))):
            rows.append([])
        rows[-1].append(line)
    if any(len(row) != len(above.tags()) for row in rows):
        return False
    cells = ([Tag("td", children=[joined([line], comparison)]) for line in row] for row in rows)
    edits.add_rows(before[0], body, above, [Tag("tr", children=[*row]) for row in cells])
    return True


def is_level(one: Box, other: Box) -> bool:
    return one[1] < (other[1] + other[3]) / 2 < one[3]
