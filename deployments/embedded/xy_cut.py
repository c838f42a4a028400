"""Reading order by XY-cut: top to bottom, and column by column where text stands side by side."""

from deployments.core.geometry import area
from deployments.embedded.layout import Region
from deployments.embedded.spans import X, Y, is_rtl, split_at_gaps
from deployments.results import HEADERS_AND_FOOTERS

_MULTILINE = 1.8  # In heights of a line. A taller region has wrapped, as running text does.
_MAX_INSET = 0.25  # Of the smaller column's area. Anything larger across the gutter ends the columns.


def reading_order(regions: list[Region]) -> list[Region]:
    headers = [region for region in regions if region.label == "PageHeader"]
    footers = [region for region in regions if region.label == "PageFooter"]
    body = [region for region in regions if region.label not in HEADERS_AND_FOOTERS]
    return _xy_cut(headers) + _xy_cut(body) + _xy_cut(footers)


def _xy_cut(regions: list[Region]) -> list[Region]:
    if len(regions) <= 1:
        return regions
    for cut in (_sections, _columns):
        if len(parts := cut(regions)) > 1:
            if cut is _columns and is_rtl([span for region in regions for span in region.spans]):
                parts.reverse()
            return [region for part in parts for region in _xy_cut(part)]
    return sorted(regions, key=lambda region: (region.box[1], region.box[0]))


def _columns(regions: list[Region]) -> list[list[Region]]:
    columns = split_at_gaps(regions, X)
    return columns if len(columns) > 1 else _columns_around_inset(regions)


def _sections(regions: list[Region]) -> list[list[Region]]:
    """Horizontal bands, rejoined where paragraphs in neighbouring columns merely happened to end together."""
    runs: list[list[list[Region]]] = []
    for band in split_at_gaps(regions, Y):
        if runs and len(_columns(_join([*runs[-1], band]))) > 1:
            runs[-1].append(band)
        else:
            runs.append([band])
    sections = []
    for bands in runs:
        # A heading below the columns opens whatever comes next, though it may be short enough to fit in one.
        end = len(bands)
        while end > 1 and [region.label for region in bands[end - 1]] == ["SectionHeader"]:
            end -= 1
        sections += [_join(bands[:end]), *bands[end:]] if _runs_in_columns(bands[:end]) else bands
    return sections


def _runs_in_columns(bands: list[list[Region]]) -> bool:
    """Whether these are columns of running text, and not labels with their values beside them."""
    flowing = [any(map(_is_running_text, column)) for column in _columns(_join(bands))]
    return sum(flowing) > 1 and any(len(_columns(band)) > 1 for band in bands)


def _is_running_text(region: Region) -> bool:
    return region.label == "ListGroup" or region.box[3] - region.box[1] > _MULTILINE * region.spans[0].height


def _columns_around_inset(regions: list[Region]) -> list[list[Region]]:
    """Two columns whose gutter is blocked only by what they flow around, such as a pull quote."""

    def beside(inset: Region, column: list[Region]) -> bool:
        return any(region.box[1] < inset.box[3] and inset.box[1] < region.box[3] for region in column)

    for gutter in sorted(region.box[2] for region in regions):
        left = [region for region in regions if region.box[2] <= gutter]
        right = [region for region in regions if region.box[0] >= gutter]
        insets = [region for region in regions if region.box[0] < gutter < region.box[2]]
        small = _area(insets) < _MAX_INSET * min(_area(left), _area(right))
        if small and all(beside(inset, left) and beside(inset, right) for inset in insets):
            return [left, right + insets]
    return [regions]


def _area(regions: list[Region]) -> int:
    return sum(area(region.box) for region in regions)


def _join(bands: list[list[Region]]) -> list[Region]:
    return [region for band in bands for region in band]
