"""The package that holds a file's parts, mended where Office would open it and the libraries would not."""

import io
import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from deployments.native.content import LazyPage, Omission, PageContent
from deployments.native.elements import parse
from deployments.native.pictures import Pictures

Read = Callable[[IO[bytes], Pictures], list[LazyPage]]

_CONTENT_TYPES = "[Content_Types].xml"
_STRICT = re.compile(rb"""((?:xmlns(?::\w+)?|Type|uri)=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_TRANSITIONAL = rb"\1http://schemas.openxmlformats.org/\2/2006/"
_SHOW_OR_TEMPLATE = re.compile(rb"vnd\.[\w-]+(?:\.presentationml)?\.(?:slideshow|template)(?:\.macroEnabled)?\.main")
_PRESENTATION = b"vnd.openxmlformats-officedocument.presentationml.presentation.main"
# The parts whose loss changes the text, by the end of a relationship's type. Pictures and charts warn where they stand.
_WITH_TEXT = re.compile("(?:slide|sheet|header|footer|notes|comments|drawing|styles|numbering)$", re.IGNORECASE)


def with_repairs(read: Read) -> Read:
    """Lets `read` take Strict Open XML, a show or a template, and a package that lacks some of its parts."""

    def repair_and_read(stream: IO[bytes], pictures: Pictures) -> list[LazyPage]:
        stream, missing = _repaired(stream)
        pages = read(stream, pictures)
        return [partial(_warning_of, missing, pages[0]), *pages[1:]] if missing and pages else pages

    return repair_and_read


def _warning_of(missing: list[str], page: LazyPage) -> PageContent:
    content = page()
    warnings = (Omission(f"The file lacks its part “{name}”, which was not read.") for name in missing)
    return replace(content, pieces=[*content.pieces, *warnings])


def _repaired(stream: IO[bytes]) -> tuple[IO[bytes], list[str]]:
    """The package, and the names of the parts with text that it lacks."""
    archive = ZipFile(stream)
    names = {unquote(name).lower(): name for name in archive.namelist()}
    mended: dict[str, bytes] = {}
    missing: list[str] = []
    for name in names.values():
        if name.endswith(".rels") and (listing := _mended_relationships(archive, name, names, missing)):
            mended[name] = listing
    if types := _mended_types(archive):
        mended[_CONTENT_TYPES] = types
    is_strict = _STRICT.search(archive.read("_rels/.rels"))
    if not mended and not is_strict:
        return stream, []
    with ZipFile(copy := io.BytesIO(), "w") as target:
        for name in names.values():
            data = mended.get(name) or archive.read(name)
            is_translated = is_strict and name.endswith((".xml", ".rels"))
            target.writestr(name, _STRICT.sub(_TRANSITIONAL, data) if is_translated else data)
    return copy, missing


def _mended_types(archive: ZipFile) -> bytes | None:
    """With one for each part, and a show or a template called a presentation. None if all is well."""
    stored = archive.read(_CONTENT_TYPES)
    xml = _SHOW_OR_TEMPLATE.sub(_PRESENTATION, stored) if "ppt/presentation.xml" in archive.NameToInfo else stored
    types = parse(xml)
    known = {(each.get("Extension") or each.get("PartName", "")).lower() for each in types.iterfind("*")}
    untyped = (
        name.lower() for name in archive.namelist() if f"/{name.lower()}" not in known and name != _CONTENT_TYPES
    )
    extensions = {posixpath.basename(name).rpartition(".")[2] for name in untyped} - known - {""}
    for extension in sorted(extensions):
        tag = etree.QName(etree.QName(types).namespace, "Default")
        etree.SubElement(types, tag, Extension=extension, ContentType="application/octet-stream")
    return etree.tostring(types) if extensions or xml != stored else None


def _mended_relationships(archive: ZipFile, name: str, names: dict[str, str], missing: list[str]) -> bytes | None:
    """Without those that lead nowhere. Office finds a part whatever the case of its name. None if all is well."""
    try:
        listing = parse(archive.read(name))
    except etree.XMLSyntaxError:
        return None  # It does no harm unless its part is read.
    folder, is_changed = posixpath.dirname(posixpath.dirname(name)), False
    for relationship in listing.findall("{*}Relationship"):
        target = relationship.get("Target", "").replace("\\", "/")
        path = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
        if relationship.get("TargetMode") == "External" or (
            path in archive.NameToInfo and target == relationship.get("Target")
        ):
            continue
        is_changed = True
        if found := names.get(unquote(path).lower()):
            relationship.set("Target", f"/{found}")
        else:
            listing.remove(relationship)
            missing += [path] if _WITH_TEXT.search(relationship.get("Type", "")) else []
    return etree.tostring(listing) if is_changed else None
