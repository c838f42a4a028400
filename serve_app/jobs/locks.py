"""A locked file is stored as it was sent. Its password is stored sealed, with a secret that the store does not hold.

That secret is SUNRAY_STORE_SECRET. Without it, each machine makes its own, and another machine could not finish the
job. So the job then also has an unlocked copy of its file, until it ends.
"""

import asyncio
import base64
import hashlib
import os
import secrets
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from deployments.errors import Refusal
from serve_app.files.spool import Data
from serve_app.jobs.filesystem import Filesystem
from serve_app.jobs.job import DamagedJob, Job
from serve_app.jobs.records import Records
from serve_app.jobs.store import unless_gone
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

_SEALED, _UNLOCKED = "password.sealed", "unlocked"  # In a job's folder.
_SECRET = "SUNRAY_STORE_SECRET"
_MIN_SECRET = 32  # Characters. Whoever has the store can try guesses at full speed.


class Locks:
    def __init__(self, pipeline: Pipeline, records: Records) -> None:
        self._pipeline, self._records, self._store = pipeline, records, records.store
        self._left_behind: set[str] = set()  # The jobs that had an unlocked copy, unqueued, at the last sweep.
        self._shared_secret = os.environ.get(_SECRET, "").strip().encode()
        if 0 < len(self._shared_secret) < _MIN_SECRET:
            raise RuntimeError(f"{_SECRET} needs {_MIN_SECRET} or more characters, as `openssl rand -hex 32` gives.")

    async def files_for(self, upload: Upload, password: str | None) -> dict[str, Data]:
        """What a job needs in its folder, beside the file itself, to be read with nobody there to give a password."""
        if not (upload.file.is_locked and password):
            return {}
        sealed = await asyncio.to_thread(lambda: self._seal.encrypt(password.encode(errors="replace")))
        if self._shared_secret:
            return {_SEALED: sealed}
        return {_SEALED: sealed, _UNLOCKED: await self._pipeline.unlocked(upload)}

    async def source(self, job: Job, given: str | None, as_sent: bool) -> tuple[Data, str | None]:
        """The job's file, and what opens it."""
        password = await self.password(job, given)
        if job.is_locked and not password and not as_sent:
            with unless_gone():
                return await self._store.data("jobs", job.id, _UNLOCKED), None
        return await self._store.data("jobs", job.id), password

    async def erase_unlocked(self, job: Job) -> None:
        if job.is_locked:
            await self._store.erase(f"jobs/{job.id}/{_UNLOCKED}")

    async def sweep(self, job: Job) -> None:
        """Erases the copy of a job that is damaged, or that a crash left in no queue. At first sight, it may be new."""
        has_copy = job.is_locked and _UNLOCKED in await self._store.names(f"jobs/{job.id}")
        if not has_copy or (not isinstance(job, DamagedJob) and await self._records.lease(job.entry)):
            self._left_behind.discard(job.id)
        elif job.id in self._left_behind:
            await self.erase_unlocked(job)
        else:
            self._left_behind.add(job.id)

    async def password(self, job: Job, given: str | None) -> str | None:
        """`given` is one that a caller has sent again, in case the job's own cannot be unsealed here."""
        if not job.is_locked:
            return None
        sealed = await self._store.read(f"jobs/{job.id}/{_SEALED}") or b""
        with suppress(InvalidToken):
            return await asyncio.to_thread(lambda: self._seal.decrypt(sealed).decode())
        return given

    @cached_property
    def _seal(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(hashlib.sha256(self._shared_secret or _machine_secret()).digest()))


def lost_password() -> Refusal:
    return Refusal(
        "password_required",
        f"The job's file is locked, and its password was sealed on another machine or with another {_SECRET}. "
        "Send it again, in `X-Document-Password`.",
    )


def _machine_secret() -> bytes:
    """Where the home cannot be written, it lasts only as long as this process."""
    new = secrets.token_hex().encode()
    with suppress(OSError):
        files = Filesystem(str(Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "sunray")))
        files.make_folder("")
        return files.write_once("store-secret", new) or new
    return new
