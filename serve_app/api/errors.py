"""Every refusal has one shape: `{"error": {"code": ..., "message": ...}}`."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from deployments.errors import Code, Refusal

_STATUSES: dict[Code, int] = {"empty_file": 400, "image_too_large": 413, "unknown_format": 415}


class Error(BaseModel):
    code: str
    message: str


class ErrorResponse(BaseModel):
    error: Error


def invalid_request(problems: Sequence[Mapping[str, Any]]) -> Refusal:
    """Pydantic's findings as one sentence each."""
    sentences = []
    for problem in problems:
        cause = "there is no such option" if problem["type"] == "extra_forbidden" else problem["msg"]
        sentences.append(f"`{problem['loc'][-1]}`: {cause.removeprefix('Value error, ')}.")
    return Refusal("invalid_request", " ".join(sentences))


def _respond(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse(ErrorResponse(error=Error(code=code, message=message)).model_dump(), status, headers)


async def _refused(_: Request, refusal: Refusal) -> JSONResponse:
    return _respond(_STATUSES.get(refusal.code, 422), refusal.code, refusal.message)


async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    return await _refused(request, invalid_request(error.errors()))


async def _http_error(_: Request, error: HTTPException) -> JSONResponse:
    return _respond(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)


HANDLERS: dict[Any, Any] = {Refusal: _refused, RequestValidationError: _invalid, HTTPException: _http_error}
