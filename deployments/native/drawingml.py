"""DrawingML's graphics, as which all three formats hold their pictures, charts and diagrams."""

from lxml import etree

from deployments.native import charts, smartart
from deployments.native.content import Item, Omission
from deployments.native.elements import TRUE, A, Element, R, Relationships, parse, share
from deployments.native.pictures import UNCROPPED, Pictures

EMBEDDED_OBJECT = Omission("An embedded object was not read.")
HIDDEN_SHAPE = Omission("A hidden shape was left out.", "left_out")
INK = Omission("Handwritten ink was not read.")

# Each by the end of a graphic's `uri`.
_IN_PLACE = ("picture", "table", "wordprocessingShape", "wordprocessingGroup", "wordprocessingCanvas")
_UNREAD = {"ole": EMBEDDED_OBJECT, "wordprocessingInk": INK}
# The attribute that names its part, what reads that, and what is said if nothing can.
_IN_A_PART = {
    "chart": ("id", charts.chart, charts.UNREAD),
    "chartex": ("id", charts.chart, charts.UNREAD),
    "diagram": ("dm", smartart.smartart, smartart.UNREAD),
}


def graphic(data: Element, relationships: Relationships, pictures: Pictures) -> list[Item | Omission] | None:
    """What a `graphicData` shows. None if that is within it, for the format's own reader."""
    kind = data.get("uri", "").rpartition("/")[2]
    if kind in _IN_PLACE:
        return None
    if kind not in _IN_A_PART:
        return [_UNREAD.get(kind, Omission("A graphic of an unknown kind was not read."))]
    attribute, read, unread = _IN_A_PART[kind]
    if not (xml := relationships.data(data[0].get(R + attribute) if len(data) else None)):
        return [unread]
    pictures.count_graphic(len(xml))
    try:
        return list(read(parse(xml)))
    except (etree.XMLSyntaxError, ValueError):
        return [Omission("A chart or a diagram is malformed, and was not read.")]


def is_hidden(shape: Element) -> bool:
    """Each format names a shape's properties in its own way, and the older VML has a style."""
    properties = [*shape.iterchildren("{*}docPr", "{*}cNvPr")]
    for holder in shape.iterchildren("{*}nvSpPr", "{*}nvPicPr", "{*}nvGrpSpPr", "{*}nvGraphicFramePr", "{*}nvCxnSpPr"):
        properties += holder.iterchildren("{*}cNvPr")
    is_drawn_hidden = "visibility:hidden" in shape.get("style", "") and shape.find("{*}textbox") is not None
    return is_drawn_hidden or any(each.get("hidden") in TRUE for each in properties)


def picture(blip: Element, relationships: Relationships, pictures: Pictures) -> Item | Omission:
    """Only the part that is shown, since what has been cropped away is still in the file."""
    crop = UNCROPPED
    if (cut := blip.getparent().find(f"{A}srcRect")) is not None:
        crop = tuple(min(max(share(cut.get(side, "0")), 0), 1) for side in "ltrb")
    return pictures.add(relationships.data(blip.get(f"{R}embed")), crop)
