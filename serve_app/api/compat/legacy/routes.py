"""The legacy Surya API, of wuxuedaifu/vllm-surya-ocr. "suya" is its spelling."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from deployments.document.notices import refusal_for
from deployments.errors import Refusal
from deployments.options import Mode, Options
from deployments.results import Page
from serve_app.api import health
from serve_app.api.adapter import Api, Service, parsed_by_hand, public
from serve_app.api.auth import Identified
from serve_app.api.compat.legacy import shapes
from serve_app.api.inputs import BINARY, Password, from_base64
from serve_app.files.spool import Data

Payload = TypeVar("Payload")

_PREFIX = "/v1/api/ai"
_MODES: dict[str, Mode] = {"full_page": "page", "page": "page", "block": "block"}


class Envelope(BaseModel, Generic[Payload]):
    data: Payload
    message: str = "success"
    code: int = 200


def router(service: Service) -> APIRouter:
    pipeline = service.pipeline
    routes = APIRouter(prefix=_PREFIX, tags=["Legacy Surya"], responses={"4XX": {"model": Envelope[None]}})
    field = pipeline.settings.legacy_file_field

    def add(path: str, summary: str, shape: Callable[[Page], shapes.PageData], **options: Any) -> None:
        @parsed_by_hand
        async def read(request: Request, caller: Identified, password: Password) -> Any:
            data, mode, password = await _inputs(request, field, password, pipeline.settings.max_upload_bytes)
            upload = await pipeline.accept(data, Options.model_validate({"mode": mode} | options), caller, password)
            del data
            await request.close()
            pages = (await pipeline.document(upload)).pages
            if all(page.error for page in pages):
                raise refusal_for(pages[0])
            return {"data": [shape(page) for page in pages] if len(pages) > 1 else shape(pages[0])}

        page_type = shape.__annotations__["return"]
        post = partial(routes.post, summary=summary, response_model=Envelope[page_type | list[page_type]])  # type: ignore[valid-type]
        post(f"{path}/", openapi_extra={"requestBody": _body(field)})(read)
        post(path, include_in_schema=False)(read)  # Not a redirect, which many clients would follow with a GET.

    add("/suya_ocr", "Read text", shapes.ocr, lines=True)
    add("/suya_ocr_vllm", "Read text (the same)", shapes.ocr, lines=True)
    add("/suya_text_det", "Find lines of text", shapes.detection, mode="lines")
    layout_mode = "layout" if "layout" in pipeline.reader.modes else "page"
    add("/suya_layout_det", "Find the layout", shapes.layout, mode=layout_mode)
    add("/suya_table_rec", "Read tables", shapes.tables, table_geometry=True)

    @routes.get("/suya_ocr_vllm/health", summary="Can pages be read?")
    @routes.get("/suya_ocr_vllm/health/", include_in_schema=False)
    @public
    async def ready(response: Response) -> Envelope[dict[str, str | bool] | None]:
        state = await health.check(pipeline, response)
        if state.status != "healthy":
            raise Refusal("unavailable", f"{state.model} on the {state.engine} engine is not ready.")
        return Envelope(data={"engine": state.engine, "model": state.model, "ready": True})

    return routes


async def _fields(request: Request, file_field: str, limit: int) -> dict[str, Any]:
    """From a form, or from JSON."""
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        form = await request.form(max_part_size=limit)
        if len(form.getlist(file_field)) > 1:
            raise Refusal("invalid_request", "Send one file in each request.")
        return dict(form)
    try:
        body = json.loads(await request.body())
    except (ValueError, RecursionError):
        raise Refusal("bad_request", "The body is neither a multipart form nor JSON.") from None
    return body if isinstance(body, dict) else {}


async def _inputs(request: Request, field: str, password: str | None, limit: int) -> tuple[Data, Mode, str | None]:
    fields = await _fields(request, field, limit)
    names = dict.fromkeys((field, "file", "image", "image_base64"))
    file = next((fields[name] for name in names if fields.get(name) not in (None, "")), None)
    if not isinstance(file, UploadFile | str):
        raise Refusal("invalid_request", f"Send the file, or its base64, in one of the fields {', '.join(names)}.")
    mode = str(fields.get("mode") or request.query_params.get("mode") or "full_page")
    if mode not in _MODES:
        raise Refusal("invalid_request", "`mode` is `block` or `full_page`.")
    if isinstance(sent := fields.get("password"), str):
        password = sent or password
    data = file.file if isinstance(file, UploadFile) else await from_base64(file)
    return data, _MODES[mode], password


def _body(field: str) -> dict[str, Any]:
    mode = {"type": "string", "enum": ["full_page", "block"], "default": "full_page"}
    kinds = {"multipart/form-data": BINARY, "application/json": {"type": "string", "description": "Base64."}}
    return {
        "required": True,
        "content": {
            kind: {"schema": {"type": "object", "properties": {field: file, "mode": mode}, "required": [field]}}
            for kind, file in kinds.items()
        },
    }


def _error(status: int, _code: str, message: str) -> tuple[int, dict[str, Any]]:
    return status, {"data": None, "message": message, "code": status}


API = Api(router, _error, prefixes=(_PREFIX,))
