"""A rasterizer that dies on demand. It is apart from its tests, which each new replica would otherwise import."""

import ctypes
import os

from deployments.rasterizer.deployment import Rasterizer

CRASHES, HANGS = 37, 38  # The dpi at which page 2 does so.


class FragileRasterizer(Rasterizer):
    def _open(self, key, data):
        return FragileFile(super()._open(key, data))


class FragileFile:
    def __init__(self, file):
        self.file, self.page_count, self.held_bytes = file, file.page_count, file.held_bytes
        self.check, self.is_locked = file.check, file.is_locked

    def render(self, number, sizing, extras):
        if (number, sizing.dpi) == (2, CRASHES):
            os._exit(1)
        if (number, sizing.dpi) == (2, HANGS):
            ctypes.PyDLL(None).sleep(600)  # Holding the GIL, as MuPDF does.
        return self.file.render(number, sizing, extras)
