"""The tree of a `DoclingDocument`: items that lie in a few lists, and refer to each other by their places there."""

from itertools import groupby

from deployments.markup.lists import first_number
from deployments.markup.text import to_text
from deployments.markup.tree import Tag
from serve_app.api.compat.docling.tables import Fields

LISTS = ("ul", "ol")


class Items:
    def __init__(self) -> None:
        self.body = _root("body")
        self.furniture = _root("furniture")  # Docling keeps it empty: an item's `content_layer` marks it instead.
        self.lists: dict[str, list[Fields]] = {"groups": [], "texts": [], "pictures": [], "tables": []}

    def fields(self) -> Fields:
        return {"furniture": self.furniture, "body": self.body, **self.lists, "key_value_items": [], "form_items": []}


class Writer:
    """Adds the items of one block. They share its place on the page, and its layer."""

    def __init__(self, items: Items, place: Fields, layer: str) -> None:
        self._items, self._place, self._layer = items, place, layer
        self.added: list[Fields] = []

    def text(self, text: str, kind: Fields, parent: Fields | None = None) -> Fields:
        prov = [self._place | {"charspan": [0, len(text)]}]
        return self._add("texts", kind | {"prov": prov, "orig": text, "text": text}, parent)

    def floating(self, name: str, fields: Fields) -> Fields:
        """A table or a picture."""
        links: Fields = {"captions": [], "references": [], "footnotes": [], "annotations": []}
        return self._add(name, fields | {"prov": [self._place | {"charspan": [0, 0]}]} | links, None)

    def listing(self, tag: Tag, parent: Fields | None = None) -> None:
        group = self._add("groups", {"name": "list", "label": "list"}, parent)
        number, is_numbered = first_number(tag), tag.name == "ol"
        latest = None
        for child in tag.children:
            if isinstance(child, Tag) and child.name in LISTS:  # Models also put a list beside its item, not in it.
                self.listing(child, latest or group)
            elif isinstance(child, Tag) or child.strip():
                kind = {"label": "list_item", "enumerated": is_numbered, "marker": f"{number}." if is_numbered else "-"}
                latest = self._list_item(child.children if isinstance(child, Tag) else [child], kind, group)
                number += 1

    def _list_item(self, nodes: list[Tag | str], kind: Fields, group: Fields) -> Fields:
        runs = [Tag(children=list(run)) for _, run in groupby(nodes, _is_list)]
        words = runs.pop(0) if nodes and not _is_list(nodes[0]) else Tag()
        item = self.text(to_text(words), kind, group)
        for run in runs:
            if _is_list(run.children[0]):
                for inner in run.tags():
                    self.listing(inner, item)
            elif text := to_text(run):
                self.text(text, {"label": "text"}, item)
        return item

    def _add(self, name: str, fields: Fields, parent: Fields | None) -> Fields:
        siblings, parent = self._items.lists[name], parent or self._items.body
        item = {"self_ref": f"#/{name}/{len(siblings)}", "parent": reference(parent), "children": []}
        item |= {"content_layer": self._layer, **fields}
        siblings.append(item)
        parent["children"].append(reference(item))
        self.added.append(item)
        return item


def reference(item: Fields) -> Fields:
    return {"$ref": item["self_ref"]}


def _is_list(node: Tag | str) -> bool:
    return isinstance(node, Tag) and node.name in LISTS


def _root(layer: str) -> Fields:
    return {"self_ref": f"#/{layer}", "children": [], "content_layer": layer, "name": "_root_", "label": "unspecified"}
