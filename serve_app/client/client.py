import io
import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from deployments.document.assembly import assemble
from deployments.document.chunks import chunks
from deployments.options import Options
from deployments.results import Chunk, Document, Extraction, JobList, JobState, JobStatus, Page
from serve_app.client.http import Http
from serve_app.client.streams import PageStream

File = bytes | str | os.PathLike[str]  # Its content, or its path.
Progress = Callable[[int, int], None]  # Is told how many pages have come, and how many there will be.

_FIRST_POLL_S, _MAX_POLL_S = 0.1, 2  # Between looks at a job. Each wait is twice the last.
_CHUNK_BYTES = 2**20


class Client:
    """`options` are the fields of `Options`. Threads may share one client."""

    def __init__(self, url: str = "http://127.0.0.1:8000", key: str | None = None, wait_s: float = 60) -> None:
        """`key` is SUNRAY_API_KEY by default. A call waits up to `wait_s` for a service that is busy or away."""
        self._http = Http(url, (os.environ.get("SUNRAY_API_KEY", "") if key is None else key).strip(), wait_s)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.client.close()

    def wait_until_ready(self) -> None:
        self._http.wait_until_ready()

    def model(self) -> str:
        """The name that its results will have as their `model`."""
        return str(json.loads(self._call("GET", "/health"))["model"])

    def read(
        self, file: File, *, password: str | None = None, progress: Progress | None = None, **options: Any
    ) -> Document:
        """The pages come as they are read, so a break loses none of them."""
        stream, pages = self.stream(file, password=password, **options), []
        for page in stream:
            pages.append(page)
            if progress:
                progress(len(pages), stream.pages_total)
        return assemble(
            pages, Options(**options), model=stream.model, page_count=stream.page_count, sha256=stream.sha256
        )

    def chunks(self, file: File, *, password: str | None = None, **options: Any) -> list[Chunk]:
        """What `format=chunks` gives."""
        return chunks(self.read(file, password=password, **options))

    def stream(self, file: File, *, password: str | None = None, **options: Any) -> PageStream:
        return PageStream(
            self._http,
            lambda chosen: self._post("/v1/read", file, password, chosen, format="ndjson"),
            Options(**options),
        )

    def export(self, file: File, format: str, *, password: str | None = None, **options: Any) -> bytes:
        def export() -> bytes:
            with self._post("/v1/read", file, password, Options(**options), format=format) as response:
                return response.read()

        return self._http.retrying(export)

    def extract(
        self,
        file: File,
        schema: dict[str, Any] | type[BaseModel],
        *,
        instructions: str | None = None,
        password: str | None = None,
        **options: Any,
    ) -> Extraction:
        """`schema` is a JSON Schema or a pydantic model. Either way, the answer's `data` is plain JSON."""
        given = schema.model_json_schema() if isinstance(schema, type) else schema
        form = _given({"schema": json.dumps(given), "instructions": instructions, "password": password})
        chosen = Options(**options).for_file(None if isinstance(file, bytes) else Path(file).name)
        query = chosen.model_dump(exclude_defaults=True)

        def extract() -> bytes:
            with io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as content:
                # httpx would take a pipe's length for 0.
                files = {"file": ("file", content if content.seekable() else content.read())}
                return self._http.send("POST", "/v1/extract", params=query, data=form, files=files).content

        return Extraction.model_validate_json(self._http.retrying(extract))

    def submit(
        self,
        file: File,
        *,
        format: str = "json",
        name: str | None = None,
        webhook: str | None = None,
        idempotency_key: str | None = None,
        password: str | None = None,
        **options: Any,
    ) -> JobStatus:
        """With no `idempotency_key` it makes one up, so that its own retries make one job."""
        key, query = idempotency_key or uuid.uuid4().hex, {"format": format, "name": name, "webhook": webhook}

        def submit() -> JobStatus:
            with self._post("/v1/jobs", file, password, Options(**options), key, **query) as response:
                return JobStatus.model_validate_json(response.read())

        return self._http.retrying(submit)

    def status(self, id: str) -> JobStatus:
        return JobStatus.model_validate_json(self._call("GET", _job(id)))

    def wait(self, id: str, timeout_s: float | None = None) -> JobStatus:
        """Until the job is done or has failed. Raises `TimeoutError` after `timeout_s`, and the job goes on."""
        started, pause_s = time.monotonic(), _FIRST_POLL_S
        while not (job := self.status(id)).has_ended:
            if timeout_s is not None and time.monotonic() - started >= timeout_s:
                raise TimeoutError(f"The job is still {job.status}, with {job.pages_done} of {job.pages_total} pages.")
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, _MAX_POLL_S)
        return job

    def result(self, id: str) -> Document:
        return Document.model_validate_json(self.export_result(id, "json"))

    def export_result(self, id: str, format: str | None = None, **presentation: Any) -> bytes:
        return self._call("GET", f"{_job(id)}/result", format=format, **presentation)

    def page(self, id: str, number: int) -> Page:
        return Page.model_validate_json(self._call("GET", f"{_job(id)}/pages/{number:d}"))

    def jobs(self, status: JobState | None = None) -> Iterator[JobStatus]:
        """All of them, the newest first."""
        after = None
        while True:
            listing = JobList.model_validate_json(self._call("GET", "/v1/jobs", status=status, after=after))
            yield from listing.jobs
            if not (after := listing.next):
                return

    def retry(self, id: str) -> JobStatus:
        """Has a finished job's failed pages read again."""
        return JobStatus.model_validate_json(self._call("POST", f"{_job(id)}/retry"))

    def delete(self, id: str) -> None:
        self._call("DELETE", _job(id))

    def _call(self, method: str, path: str, **query: Any) -> bytes:
        return self._http.retrying(lambda: self._http.send(method, path, params=_given(query)).content)

    @contextmanager
    def _post(
        self, path: str, file: File, password: str | None, options: Options, key: str | None = None, /, **query: Any
    ) -> Iterator[httpx.Response]:
        headers = _given({"X-Document-Password": password, "Idempotency-Key": key})
        options = options if isinstance(file, bytes) else options.for_file(Path(file).name)
        request = {
            "params": options.model_dump(exclude_defaults=True) | _given(query),
            "headers": {name.encode(): value.encode() for name, value in headers.items()},
        }
        with (
            io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as content,
            # In chunks, since the file may be a pipe, which has no length.
            self._http.stream(
                "POST", path, content=iter(lambda: content.read(_CHUNK_BYTES), b""), **request
            ) as response,
        ):
            yield response


def _job(id: str) -> str:
    return f"/v1/jobs/{quote(id, safe='')}"


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
