"""EPUB: a zip of HTML files, each of which begins a page."""

import posixpath
import re
from functools import cache, partial
from html import escape
from typing import IO
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from deployments.core.decoding import decoded
from deployments.errors import Refusal
from deployments.native.content import Item, LazyPage, Omission
from deployments.native.limits import Allowance
from deployments.native.pictures import Pictures
from deployments.native.text import html
from deployments.native.text.css import rules_of
from deployments.native.text.files import stored_picture
from deployments.native.text.pages import paged

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)  # Text in XHTML, which a parser of HTML would drop.


def read(stream: IO[bytes], pictures: Pictures) -> list[LazyPage]:
    archive, allowance = ZipFile(stream), Allowance()
    names, chapters = set(archive.namelist()), _chapters(archive)
    _refuse_drm(archive, chapters)

    def text(name: str) -> str:
        allowance.add_text(archive.getinfo(name).file_size, "html")
        return decoded(archive.read(name)) or ""

    stored = cache(lambda name: pictures.add(archive.read(name)))
    sheet = cache(lambda name: list(rules_of(text(name))))

    def picture_at(chapter: str, source: str) -> Item | Omission | None:
        name = _beside(chapter, source)
        return stored(name) if name in names else stored_picture(pictures, source)

    pages: list[LazyPage] = []
    for chapter in chapters:
        root = html.parse(_CDATA.sub(lambda section: escape(section[1], quote=False), text(chapter)))
        links = [_beside(chapter, link.get("href", "")) for link in root.iterfind(".//link[@rel='stylesheet']")]
        rules = [rule for name in dict.fromkeys(links) if name in names for rule in sheet(name)]
        pages += paged(html.pieces_of(root, partial(picture_at, chapter), allowance, rules))
    return pages


def _chapters(archive: ZipFile) -> list[str]:
    """In reading order."""
    path = _xml(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = _xml(archive, path)
    files = {item.get("id"): _beside(path, item.get("href")) for item in package.iterfind("{*}manifest/{*}item")}
    return [files[entry.get("idref")] for entry in package.iterfind("{*}spine/{*}itemref")]


def _refuse_drm(archive: ZipFile, chapters: list[str]) -> None:
    """Many books encrypt only their fonts."""
    if "META-INF/encryption.xml" in archive.namelist():
        references = _xml(archive, "META-INF/encryption.xml").iterfind(".//{*}CipherReference")
        if not {_beside("", reference.get("URI")) for reference in references}.isdisjoint(chapters):
            raise Refusal("locked_file", "The EPUB is locked by digital rights management.")


def _xml(archive: ZipFile, name: str) -> Element:
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))


def _beside(name: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(link.partition("#")[0])))
