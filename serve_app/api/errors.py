"""A refusal, in the shape of the API that was called."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from deployments.errors import Refusal

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "2"}, 503: {"Retry-After": "10"}}


class Error(BaseModel):
    code: str
    message: str


class ErrorResponse(BaseModel):
    error: Error


def invalid_request(problems: Sequence[Mapping[str, Any]]) -> Refusal:
    """Pydantic's findings as one sentence each."""
    sentences = []
    for problem in problems[:10]:
        cause = "there is no such option" if problem["type"] == "extra_forbidden" else problem["msg"]
        place = ".".join(str(step) for step in problem["loc"] if step not in ("body", "query")) or "body"
        sentences.append(f"`{place}`: {cause.removeprefix('Value error, ')}.")
    return Refusal("invalid_request", " ".join(sentences))


def openai_error(status: int, code: str, message: str) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "rate_limit_error" if status == 429 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def route_path(scope: Mapping[str, Any]) -> str:
    return scope["path"].removeprefix(scope.get("root_path", ""))


def _respond(request: Request, status: int, code: str, message: str, headers: Mapping[str, str] | None) -> Response:
    path = route_path(request.scope)
    body: dict[str, Any] = {"error": {"code": code, "message": message}}
    if path.startswith("/v1/api/ai"):
        body = {"data": None, "message": message, "code": status}
    elif path.startswith(("/v1/chat", "/v1/models")):
        status = 400 if status in (415, 422) else status
        body = openai_error(status, code, message)
    elif path.startswith(("/v1/ocr", "/v1/files")):
        status = 400 if status in (415, 422) else status  # Mistral's SDK would look for FastAPI's own shape in a 422.
        body = {"object": "error", **openai_error(status, code, message)["error"]}
    elif path.startswith("/ocr"):
        body = {"success": False, "error": message, "detail": message}
    return Response(json.dumps(body), status, headers, "application/json")


async def refused(request: Request, refusal: Refusal) -> Response:
    return _respond(request, refusal.status, refusal.code, refusal.message, _HEADERS.get(refusal.status))


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    return await refused(request, invalid_request(error.errors()))


async def _http_error(request: Request, error: HTTPException) -> Response:
    if isinstance(error.__cause__, Refusal):  # FastAPI takes whatever stops a body for a malformed one.
        return await refused(request, error.__cause__)
    return _respond(request, error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)


HANDLERS: dict[Any, Any] = {Refusal: refused, RequestValidationError: _invalid, HTTPException: _http_error}
