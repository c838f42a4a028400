"""A SmartArt diagram, as the nested list that its author typed."""

from collections import defaultdict
from collections.abc import Iterator

from deployments.native.content import Item, ListItem, Omission, with_lists
from deployments.native.elements import Element
from deployments.native.runs import runs_html
from deployments.native.shape_text import MAX_LEVEL, line_runs

UNREAD = Omission("A SmartArt diagram was not read.")


def smartart(root: Element) -> Iterator[Item | Omission]:
    points = {point.get("modelId"): point for point in root.iterfind("{*}ptLst/{*}pt") if point.get("type") != "pres"}
    children: dict[str, list[str]] = defaultdict(list)
    for link in sorted(root.iterfind("{*}cxnLst/{*}cxn"), key=lambda link: int(link.get("srcOrd", 0))):
        if link.get("type", "parOf") == "parOf":  # The arrows before and after a shape may have words too.
            children[link.get("srcId")] += [link.get("parTransId"), link.get("destId"), link.get("sibTransId")]
    items = []
    tops = sorted(points, key=lambda id: points[id].get("type") != "doc")  # Then any that nothing leads to.
    waiting = [(id, 0) for id in reversed(tops)]
    while waiting:
        id, level = waiting.pop()
        if (point := points.pop(id, None)) is not None:
            if html := "".join(runs_html(line_runs(body)) for body in point.iterfind("{*}t")):
                items.append(ListItem(min(level, MAX_LEVEL), "", html))
            waiting += [(child, level + bool(html)) for child in reversed(children[id])]
    return with_lists(items)
