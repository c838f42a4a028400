"""The slow first step of some files, taken once for an upload: unlocking, LibreOffice, or unpacking a mail."""

import io
import time
from dataclasses import dataclass

from deployments.core.source_file import SourceFile
from deployments.errors import Refusal
from deployments.native import libreoffice
from deployments.native.caveats import caveats
from deployments.native.kinds import ZIP, Kind, kind_of
from deployments.native.limits import Allowance
from deployments.native.locked import unlocked
from deployments.native.readers import damage_refused
from deployments.native.short_dates import with_iso_dates

MAX_LIBREOFFICE_S = 120  # For all of an upload. An ordinary file takes two or three.

NEEDS_CONVERSION: set[Kind] = {"locked", *libreoffice.FILTERS}
_MAY_BE_LOCKED: set[Kind] = {"locked", "doc", "ppt", "xls"}


@dataclass(frozen=True)
class Converted:
    """It is read in the upload's place."""

    data: bytes
    kind: Kind
    was_locked: bool = False
    caveats: tuple[str, ...] = ()


class Converter:
    """For one upload."""

    def __init__(self, sandboxed: bool = True) -> None:
        self._deadline, self._sandboxed = time.monotonic() + MAX_LIBREOFFICE_S, sandboxed

    def convert(self, data: bytes, kind: Kind, password: str | None = None) -> Converted:
        was_locked = False
        with damage_refused("Office"):
            if kind in _MAY_BE_LOCKED:
                data, was_locked = unlocked(data, password)
                kind = kind_of(SourceFile(memoryview(data)))
            if kind == "locked":
                raise Refusal("locked_file", "The Office file is under rights management, or its lock is damaged.")
            if kind in libreoffice.FILTERS:
                if data.startswith(ZIP):
                    Allowance().add_archive(io.BytesIO(data))
                if b":encryption-data" in libreoffice.manifest(data):
                    raise Refusal("locked_file", "The OpenDocument file is locked. Save a copy without a password.")
                result, kin = libreoffice.converted(data, kind, self._deadline - time.monotonic(), self._sandboxed)
                Allowance().add_archive(io.BytesIO(result))
                result = with_iso_dates(result) if kin == "xlsx" else result
                return Converted(result, kin, was_locked, caveats(data, result))
        return Converted(data, kind, was_locked)
