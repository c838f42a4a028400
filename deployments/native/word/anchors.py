"""Text boxes and pictures that float, which a paragraph or a group holds in the order in which they were made."""

from collections.abc import Callable

from deployments.native.elements import EMU_PER_PIXEL, A, Element
from deployments.native.reading_order import Shape, in_reading_order
from deployments.native.word.styles import W, is_on

Place = list[str | None]  # As stated: its left, top, width and height.


def put_in_reading_order(body: Element) -> None:
    for paragraph in dict.fromkeys(next(each.iterancestors(f"{W}p"), body) for each in body.iter("{*}anchor")):
        anchors = paragraph.findall(f"{W}r/{W}drawing/{{*}}anchor")
        origins = {
            tuple(each.get("relativeFrom") for each in anchor.iterchildren("{*}positionH", "{*}positionV"))
            for anchor in anchors
        }
        if len(origins) == 1:  # Otherwise only laying out the page would tell.
            _reorder(anchors, _of_anchor)
    for group in list(body.iter("{*}wgp", "{*}grpSp", "{*}wpc")):
        _reorder(list(group.iterchildren("{*}wsp", "{*}pic", "{*}grpSp")), _in_group)


def _of_anchor(anchor: Element) -> Place:
    return [
        *(anchor.findtext(f"{{*}}position{axis}/{{*}}posOffset") for axis in "HV"),
        *_pair(anchor, "{*}extent", "c"),
    ]


def _in_group(shape: Element) -> Place:
    return [*_pair(shape, f"*/{A}xfrm/{A}off", ""), *_pair(shape, f"*/{A}xfrm/{A}ext", "c")]


def _pair(parent: Element, path: str, prefix: str) -> Place:
    found = parent.find(path)
    return [None if found is None else found.get(prefix + axis) for axis in "xy"]


def _reorder(elements: list[Element], place: Callable[[Element], Place]) -> None:
    """They change places with each other."""
    if len(elements) <= 1:
        return
    ordered = in_reading_order([_shape(element, place(element)) for element in elements])
    gaps = [element.makeelement("gap") for element in elements]
    for old, new in [*zip(elements, gaps, strict=True), *zip(gaps, ordered, strict=True)]:
        old.getparent().replace(old, new)


def _shape(element: Element, place: Place) -> Shape[Element]:
    box = None
    if all(each and each.removeprefix("-").isdecimal() for each in place):
        left, top, width, height = (int(each or 0) // EMU_PER_PIXEL for each in place)
        box = left, top, left + width, top + height
    texts = list(element.iter(f"{W}t"))
    is_bold = bool(texts) and all(is_on(text.getparent().find(f"{W}rPr/{W}b")) for text in texts)
    return Shape(element, box, "".join(text.text or "" for text in texts), is_bold)
