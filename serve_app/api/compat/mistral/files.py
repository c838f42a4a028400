"""`/v1/files`."""

import mimetypes
import re
import time
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from deployments.errors import Refusal
from serve_app.api.adapter import stores
from serve_app.api.auth import Identified
from serve_app.files.spool import IN_MEMORY, from_start
from serve_app.jobs.catalog import Catalog
from serve_app.jobs.files import File, add, content, find
from serve_app.jobs.room import Room
from serve_app.jobs.store import Store

_URL = re.compile(r"https?://[^?#]{1,500}/v1/files/([0-9a-f]{32})/content(?:\?expires=([0-9]{1,12}))?")
_HOUR_S = 3600
_URL_HOURS, _MAX_URL_HOURS = 24, 168  # Mistral's default and its limit.
_MAX_FILE_HOURS = 10**7  # Past any `store_expiry_s`.
_EVERY_FILE = {"object": "file", "purpose": "ocr", "sample_type": "ocr_input", "source": "upload", "deleted": False}


class ListQuery(BaseModel):
    page: int = Field(default=0, ge=0)
    page_size: int = Field(default=100, ge=1, le=1000)
    search: str = Field(default="", description="Part of a file's name.")
    purpose: str | None = None
    sample_type: list[str] = []
    source: list[str] = []
    mimetypes: list[str] = Field(default=[], description="As told from a file's name.")

    def takes(self, file: File) -> bool:
        return (
            self.search.casefold() in file.name.casefold()
            and self.purpose in (None, _EVERY_FILE["purpose"])
            and (not self.sample_type or _EVERY_FILE["sample_type"] in self.sample_type)
            and (not self.source or _EVERY_FILE["source"] in self.source)
            and (not self.mimetypes or mimetypes.guess_type(file.name)[0] in self.mimetypes)
        )


def id_in(url: str) -> str | None:
    """The URL's host is ignored: behind a proxy, the service does not know its own name."""
    if not (match := _URL.fullmatch(url)):
        return None
    _check_url_expiry(int(match[2]) if match[2] else None)
    return match[1]


def _check_url_expiry(expires: int | None) -> None:
    if expires is not None and time.time() > expires:
        raise Refusal("not_found", "That URL has expired. Ask for a new one.")


def router(store: Store, room: Room) -> APIRouter:
    routes, catalog = APIRouter(prefix="/files"), Catalog(store, "files", File)

    def described(file: File) -> dict[str, Any]:
        times = {"created_at": int(file.created_at), "expires_at": int(file.expires_at(store))}
        return {"id": file.id, "filename": file.name, "bytes": file.size} | times | _EVERY_FILE

    @routes.post("", summary="Store a file")
    @stores("files")
    async def upload(
        file: UploadFile,
        caller: Identified,
        purpose: Annotated[str, Form()] = "ocr",
        expiry: Annotated[
            int | None, Form(ge=1, le=_MAX_FILE_HOURS, description="Hours, up to `store_expiry_s`.")
        ] = None,
    ) -> dict[str, Any]:
        if purpose != "ocr":
            raise Refusal("unsupported_option", "The only `purpose` is `ocr`.")
        if not file.size:
            raise Refusal("empty_file", "The file is empty.")
        return described(await add(store, room, file.filename or "", file.file, caller, expiry and expiry * _HOUR_S))

    @routes.get("", summary="List your files, the newest first")
    async def listing(query: Annotated[ListQuery, Query()], caller: Identified) -> dict[str, Any]:
        files = [file for file in await catalog.of(caller) if time.time() <= file.expires_at(store)]
        chosen = [file for file in files if query.takes(file)]
        start = query.page * query.page_size
        return {
            "object": "list",
            "data": list(map(described, chosen[start : start + query.page_size])),
            "total": len(chosen),
        }

    @routes.get("/{id}", summary="Describe a file")
    async def describe(id: str, caller: Identified) -> dict[str, Any]:
        return described(await find(store, id, caller))

    @routes.get("/{id}/url", summary="Get a URL by which `/v1/ocr` knows a file")
    async def url(
        id: str,
        request: Request,
        caller: Identified,
        expiry: Annotated[int, Query(ge=1, le=_MAX_URL_HOURS, description="Hours.")] = _URL_HOURS,
    ) -> dict[str, str]:
        url = request.url_for("download", id=(await find(store, id, caller)).id)
        return {"url": str(url.include_query_params(expires=int(time.time()) + expiry * _HOUR_S))}

    @routes.get("/{id}/content", summary="Download a file", response_class=Response)
    async def download(id: str, caller: Identified, expires: int | None = None) -> Response:
        _check_url_expiry(expires)
        headers = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"}
        file = from_start(await content(store, await find(store, id, caller)))
        return StreamingResponse(
            iter(partial(file.read, IN_MEMORY), b""), headers=headers, media_type="application/octet-stream"
        )

    @routes.delete("/{id}", summary="Erase a file")
    async def delete(id: str, caller: Identified) -> dict[str, Any]:
        await store.erase(f"files/{(await find(store, id, caller)).id}")
        return {"id": id, "object": "file", "deleted": True}

    return routes
