"""`/v1/files`."""

import re
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import StreamingResponse

from deployments.errors import Refusal
from serve_app.jobs.files import File, content, find
from serve_app.jobs.store import Store
from serve_app.pipeline.spool import IN_MEMORY, from_start

_URL = re.compile(r"https?://[^?#]{1,500}/v1/files/([0-9a-f]{32})/content")


def id_in(url: str) -> str | None:
    """The URL's host is ignored: behind a proxy, the service does not know its own name."""
    match = _URL.fullmatch(url)
    return match[1] if match else None


def router(store: Store) -> APIRouter:
    routes = APIRouter(prefix="/files")

    def described(file: File) -> dict[str, Any]:
        times = {"created_at": int(file.created_at), "expires_at": int(file.created_at + store.expiry_s)}
        fixed = {"object": "file", "purpose": "ocr", "sample_type": "ocr_input", "source": "upload", "deleted": False}
        return {"id": file.id, "filename": file.name, "bytes": file.size} | times | fixed

    @routes.post("", summary="Store a file")
    async def upload(file: UploadFile, purpose: Annotated[str, Form()] = "ocr") -> dict[str, Any]:
        if purpose != "ocr":
            raise Refusal("unsupported_option", "The only `purpose` is `ocr`.")
        if not file.size:
            raise Refusal("empty_file", "The file is empty.")
        await store.create("files", stored := File(name=file.filename or "", size=file.size), file.file)
        return described(stored)

    @routes.get("/{id}", summary="Describe a file")
    async def describe(id: str) -> dict[str, Any]:
        return described(await find(store, id))

    @routes.get("/{id}/url", summary="Get a URL by which `/v1/ocr` knows a file")
    async def url(id: str, request: Request) -> dict[str, str]:
        return {"url": str(request.url_for("download", id=(await find(store, id)).id))}

    @routes.get("/{id}/content", summary="Download a file", response_class=Response)
    async def download(id: str) -> Response:
        headers = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"}
        file = from_start(await content(store, id))
        return StreamingResponse(
            iter(partial(file.read, IN_MEMORY), b""), headers=headers, media_type="application/octet-stream"
        )

    @routes.delete("/{id}", summary="Erase a file")
    async def delete(id: str) -> dict[str, Any]:
        await store.erase(f"files/{(await find(store, id)).id}")
        return {"id": id, "object": "file", "deleted": True}

    return routes
