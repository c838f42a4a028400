"""What the store holds of a job, besides its file and its pages."""

import time
from contextlib import suppress
from typing import Any, Self

from pydantic import BaseModel
from pydantic_core import from_json

from deployments.export import FormatName
from deployments.options import Options
from deployments.results import JobState
from serve_app.jobs.store import Kind, Record
from serve_app.pipeline.callers import Caller

LEASE_S = 15  # A job whose lease has not been renewed for so long is taken by another ingress.


class Job(Record):
    options: Options  # With the service's defaults filled in, so that a changed config does not change a job halfway.
    format: FormatName
    model: str
    page_count: int
    sha256: str | None = None  # Of the file as it was sent. Jobs of the first two releases lack it.
    name: str | None = None
    webhook: str | None = None
    size: int = 0  # Of its file. Jobs of the first two releases lack it.
    is_locked: bool = False  # Its file needs a password. The first two releases stored such a file unlocked.

    @property
    def numbers(self) -> list[int]:
        return self.options.page_numbers(self.page_count, self.page_count)

    @classmethod
    def stand_in(cls, id: str, damaged: bytes) -> Any:
        legible = Record(created_at=0)
        with suppress(ValueError):
            legible = Record.model_validate(from_json(damaged.rstrip(b"\0"), allow_partial=True))
        known = legible.model_dump(include={"created_at", "owner"}, exclude_unset=True)
        return DamagedJob.model_validate({"id": id, "created_at": 0} | known)


class DamagedJob(Job):
    """Stands in for a job whose record cannot be read, so that it can still be asked about, and deleted."""

    options: Options = Options()
    format: FormatName = "json"
    model: str = ""
    page_count: int = 0
    is_locked: bool = True  # It may be, and then has an unlocked copy to erase.

    @property
    def numbers(self) -> list[int]:
        return []

    def check_owner(self, kind: Kind, caller: Caller) -> None:
        """If its owner's name is lost, its id must do. None of its text can be fetched."""
        if "owner" in self.model_fields_set:
            super().check_owner(kind, caller)


class End(BaseModel):
    at: float
    error: str | None = None
    pages_failed: int | None = None  # Jobs of the first release lack it.

    @property
    def state(self) -> JobState:
        return "failed" if self.error else "done"


class Damage(End):
    """Stands in for an end when damage has stopped a job. It is not stored, and the job does not expire."""


class Lease(BaseModel):
    """What an entry of the queue holds: who is reading that job, and when they last said so."""

    owner: str = ""
    at: float = 0
    pages_failed: int = 0
    waiting_for: str | None = None
    faults: list[str] = []  # The unexpected errors that have stopped its reading.
    retry_of: float | None = None  # The time of an `End` that no longer counts, since its failed pages are to be read.

    @property
    def is_held(self) -> bool:
        return time.time() < self.at + LEASE_S

    def ending_in(self, seconds: float) -> Self:
        return self.model_copy(update={"at": time.time() + seconds - LEASE_S})
