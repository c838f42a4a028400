"""An open mail: its own text, and then the pages of each attachment, numbered through."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from cachetools import LRUCache

from deployments.core.raster import NO_EXTRAS, Extras, Raster
from deployments.core.sizing import Sizing
from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.native.file import NativeFile, NativePage
from deployments.native.kinds import Kind
from deployments.native.mail.unpacking import Part, contents, unread
from deployments.options import Options
from deployments.rasterizer.file import Attached, File
from deployments.results import Notice

_OPEN_AT_ONCE = 4  # Attachments. Pages are read nearly in order, and a photo that is open holds all its pixels.


class MailFile:
    is_locked = False

    def __init__(self, source: SourceFile, open_file: Callable[[SourceFile, Kind], File]) -> None:
        index, self._data = contents(source.data)
        self._source, self._open_file = replace(source, password=None), open_file
        self._files: LRUCache[Part, File] = LRUCache(_OPEN_AT_ONCE)
        self._omissions, self._parts, counts = index.omissions, list[Part](), []
        for part in index.parts:
            try:
                (file := self._file(part)).check()
            except Refusal as refusal:
                if not part.attachment:
                    raise
                self._omissions.append(unread(part.attachment, refusal))
            else:
                self._parts.append(part)
                counts.append(file.page_count)
        *self._pages_before, self.page_count = accumulate(counts, initial=0)

    @property
    def held_bytes(self) -> int:
        return sum(file.held_bytes for file in self._files.values())

    @property
    def attached(self) -> tuple[Attached, ...]:
        places = zip(self._parts, self._pages_before, strict=True)
        return tuple(Attached(part.attachment, part.kind, before + 1, part.caveats) for part, before in places)

    def check(self) -> None:
        """Each part was checked, since the pages' numbers depend on which can be read."""

    def render(self, number: int, sizing: Sizing, extras: Extras = NO_EXTRAS) -> Raster:
        file, before = self._holding(number)
        raster = file.render(number - before, sizing, extras)
        return replace(raster, number=number, bookmarks=[mark.replace(page=number) for mark in raster.bookmarks])

    def native_page(self, number: int, options: Options) -> NativePage:
        file, before = self._holding(number)
        assert isinstance(file, NativeFile)
        native = file.native_page(number - before, options, before)
        notices = [Notice(code="missing_text", message=message) for message in self._omissions if number == 1]
        return replace(native, page=native.page.with_notices(*notices))

    def render_picture(self, page: int, picture: int, sizing: Sizing) -> Raster:
        file, before = self._holding(page)
        assert isinstance(file, NativeFile)
        return file.render_picture(page - before, picture, sizing)

    def _holding(self, number: int) -> tuple[File, int]:
        """The file that has this page, and how many pages come before it."""
        index = bisect_right(self._pages_before, number - 1) - 1
        return self._file(self._parts[index]), self._pages_before[index]

    def _file(self, part: Part) -> File:
        if part not in self._files:
            source = replace(self._source, data=self._data[part.start : part.end])
            self._files[part] = self._open_file(source, part.kind)
        return self._files[part]
