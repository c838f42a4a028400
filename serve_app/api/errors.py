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

ERROR_SHAPE = "sunray.error_shape"  # In a request's scope: the shape that its API declares.

_MAX_PROBLEMS = 10  # A long list may have one for every item.
_BAD_REQUESTS = (HTTPStatus.UNSUPPORTED_MEDIA_TYPE, HTTPStatus.UNPROCESSABLE_ENTITY)
_FINAL = (
    "engine_failed",
    "extractor_failed",
    "job_failed",
    "newer_format",
)  # SDKs retry these statuses, to no purpose.
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "2"},
    503: {"Retry-After": "10"},
    507: {"Retry-After": "60"},
}


class Error(BaseModel):
    code: str
    message: str


class ErrorResponse(BaseModel):
    error: Error


class DetailResponse(BaseModel):
    detail: str


def invalid_request(problems: Sequence[Mapping[str, Any]]) -> Refusal:
    """Pydantic's findings as one sentence each."""
    sentences = []
    for problem in problems[:_MAX_PROBLEMS]:
        cause = "there is no such option" if problem["type"] == "extra_forbidden" else problem["msg"]
        place = ".".join(str(step) for step in problem["loc"] if step not in ("body", "query")) or "body"
        sentences.append(f"`{place}`: {cause.removeprefix('Value error, ')}.")
    return Refusal("invalid_request", " ".join(sentences))


def openai_error(status: int, code: str, message: str) -> tuple[int, dict[str, Any]]:
    """OpenAI's shape, which other APIs build on. Their SDKs take a 400 for any bad request."""
    status = HTTPStatus.BAD_REQUEST.value if status in _BAD_REQUESTS else status
    kind = "rate_limit_error" if status == HTTPStatus.TOO_MANY_REQUESTS else "invalid_request_error"
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        kind = "server_error"
    return status, {"error": {"message": message, "type": kind, "param": None, "code": code}}


def detail_error(status: int, _code: str, message: str) -> tuple[int, dict[str, Any]]:
    """FastAPI's own shape, for the servers that keep it."""
    return status, {"detail": message}


def _respond(request: Request, status: int, code: str, message: str, headers: Mapping[str, str] | None) -> Response:
    status, body = request.scope[ERROR_SHAPE](status, code, message)
    return Response(json.dumps(body), status, headers, "application/json")


async def refused(request: Request, refusal: Refusal) -> Response:
    headers = _HEADERS.get(refusal.status, {}) | ({"x-should-retry": "false"} if refusal.code in _FINAL else {})
    return _respond(request, refusal.status, refusal.code, refusal.message, headers)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    return await refused(request, invalid_request(error.errors()))


async def _http_error(request: Request, error: HTTPException) -> Response:
    if isinstance(error.__cause__, Refusal):  # FastAPI wraps any exception that is raised while it reads a body.
        return await refused(request, error.__cause__)
    return _respond(request, error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)


HANDLERS: dict[Any, Any] = {Refusal: refused, RequestValidationError: _invalid, HTTPException: _http_error}
