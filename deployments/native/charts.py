"""A chart, as its title and a table of the figures that it stores."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from deployments.native.content import Item, Omission
from deployments.native.elements import TRUE, A, Element
from deployments.native.grid import HtmlCell, grid_html
from deployments.native.number_formats import ISO_DATE, formatted
from deployments.native.runs import Run, runs_html
from deployments.native.shape_text import line_runs

UNREAD = Omission("A chart was not read, because the file does not store its figures with it.")

_MAX_EMPTY = 50  # Places in a table for each figure. A few scattered figures could make a vast one.

Points = dict[int, str]  # By their index, since empty ones are not stored.


class _Series(NamedTuple):
    labels: list[Points]  # Its categories, the outermost level first, or its x values.
    columns: list[tuple[str, Points]]  # Its figures, and a bubble's sizes, each with a name.


def chart(root: Element) -> Iterator[Item | Omission]:
    is_1904 = any(each.get("val", "1") in TRUE for each in root.iterfind("{*}date1904"))
    axes = root.findall("{*}chart/{*}plotArea/{*}catAx") + root.findall("{*}chart/{*}plotArea/{*}dateAx")
    axes += root.findall("{*}chart/{*}plotArea/{*}valAx") + root.findall("{*}chart/{*}plotArea/{*}axis")
    across, *upward = [_title(axis) for axis in axes] or [""]
    title, units = _title(root.find("{*}chart")), ", ".join(filter(None, upward))
    if caption := f"{title} ({units})" if title and units else title or units:
        yield Item("Caption", f"<p>{caption}</p>")
    series = [*_series(root, is_1904), *_newer_series(root, is_1904)]
    if not series or not all(each.columns[0][1] for each in series):
        yield UNREAD
    for labels, alike in groupby(series, lambda each: each.labels):
        if columns := [column for each in alike for column in each.columns if column[1]]:
            names = [*[""] * (len(labels) - 1), across]
            yield _table([*zip(names, labels, strict=False), *columns])


def _table(columns: list[tuple[str, Points]]) -> Item | Omission:
    indices = sorted({index for _, points in columns for index in points})
    if len(indices) * len(columns) > _MAX_EMPTY * sum(len(points) for _, points in columns):
        return Omission("A chart was not read, because its figures are too scattered to make a table.")
    header = [[HtmlCell(name) for name, _ in columns]] if any(name for name, _ in columns) else []
    body = [[HtmlCell(points.get(index, "")) for _, points in columns] for index in indices]
    return Item("Table", grid_html(header, body))


def _title(owner: Element) -> str:
    text = None if owner is None else owner.find("{*}title/{*}tx")
    return "" if text is None else _name(text)


def _name(text: Element) -> str:
    """It is typed, or taken from cells."""
    if text is None:
        return ""
    typed = text.find(f"*/{A}p")
    if typed is not None:
        return runs_html(line_runs(typed.getparent()))
    return runs_html([Run(" ".join(value.text or "" for value in text.iter("{*}v")))])


def _series(root: Element, is_1904: bool) -> Iterator[_Series]:
    for series in root.iterfind("{*}chart/{*}plotArea/*/{*}ser"):
        labels, figures, sizes = (
            [
                level
                for name in names
                for source in series.iterfind(f"{{*}}{name}")
                for level in _levels(source, is_1904)
            ]
            for names in (("cat", "xVal"), ("val", "yVal"), ("bubbleSize",))
        )
        name = _name(series.find("{*}tx"))
        yield _Series(labels, [(name, figures[0] if figures else {}), *(("Size", each) for each in sizes)])


def _newer_series(root: Element, is_1904: bool) -> Iterator[_Series]:
    """Waterfalls, funnels, tree maps and the like keep their figures apart from their names."""
    names = {
        reference.get("val"): _name(reference.getparent().find("{*}tx"))
        for reference in root.iterfind("{*}chart/{*}plotArea/*/{*}series/{*}dataId")
    }
    for data in root.iterfind("{*}chartData/{*}data"):
        labels, figures = (
            [level for source in data.iterfind(f"{{*}}{kind}Dim") for level in _levels(source, is_1904)]
            for kind in ("str", "num")
        )
        yield _Series(labels, [(names.get(data.get("id"), ""), each) for each in figures or [{}]])


def _levels(source: Element, is_1904: bool) -> list[Points]:
    """The file has the innermost first."""
    levels = []
    for holder in dict.fromkeys(point.getparent() for point in source.iter("{*}pt")):
        is_numeric = any(str(each.tag).endswith(("numCache", "numLit", "numDim")) for each in (holder, source))
        code = holder.findtext("{*}formatCode") or holder.get("formatCode") or "General"
        points = {}
        for point in holder.iterfind("{*}pt"):
            text = point.findtext("{*}v") or point.text or ""
            shown = _figure(text, point.get("formatCode", code), is_1904) if is_numeric else text
            points[int(point.get("idx", 0))] = runs_html([Run(shown)])
        levels.append(points)
    return levels[::-1]


def _figure(text: str, code: str, is_1904: bool) -> str:
    try:
        number = float(text)
    except ValueError:
        return text  # Such as #N/A.
    code = ISO_DATE if code == "m/d/yyyy" else code  # So a chart names the short date, which differs by country.
    return formatted(int(number) if number.is_integer() else number, code, is_1904)
