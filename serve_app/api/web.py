"""The web page: static files that call `/v1/jobs`."""

from html import escape
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from deployments.export import FORMATS
from deployments.export.format import Format
from serve_app.api import health
from serve_app.api.adapter import Api, Service, public

_FOLDER = Path(__file__).parents[1] / "web"

# Blocks are sanitised before they reach the page. This would stop whatever slipped through.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def router(service: Service) -> APIRouter:
    routes, files = APIRouter(), StaticFiles(directory=_FOLDER)
    buttons = "\n".join(map(_download_button, FORMATS.values()))
    page = (_FOLDER / "index.html").read_text(encoding="utf-8").replace("<!-- A button for each format. -->", buttons)

    # Programs get the answer that the DeepSeek-OCR server gives here.
    @routes.get("/", summary="Is the service up?", tags=["DeepSeek-OCR server"], response_model=dict[str, str])
    @public
    async def root(request: Request, response: Response) -> Any:
        if "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY, "Vary": "Accept"})
        return {"message": "Sunray is running", "status": (await health.check(service.pipeline, response)).status}

    @routes.api_route("/web/{name}", methods=["GET", "HEAD"], include_in_schema=False)
    @public
    async def file(name: str, request: Request) -> Response:
        return await files.get_response(name, request.scope)

    return routes


def _download_button(format: Format) -> str:
    suffix = format.download_suffix or format.suffix
    return f'<button data-format="{format.name}" data-suffix="{suffix}">{escape(format.title)}</button>'


API = Api(router)
