"""A refusal in Azure's shape: a general code, and an inner one that gives the cause."""

from http import HTTPStatus
from typing import Any

_BAD_REQUESTS = (413, 415, 422)  # Azure answers 400 to all of these.
_CODES = {400: "InvalidRequest", 404: "NotFound", 500: "InternalServerError", 503: "ServiceUnavailable"}
_INNER_CODES = {
    "damaged_file": "InvalidContent",
    "download_failed": "ContentSourceNotAccessible",
    "empty_file": "InvalidContent",
    "file_too_large": "InvalidContentLength",
    "image_too_large": "InvalidContentDimensions",
    "invalid_request": "InvalidParameter",
    "pages_out_of_range": "InvalidParameter",
    "unknown_format": "InvalidContent",
    "needs_libreoffice": "InvalidContent",
    "url_not_allowed": "ContentSourceNotAccessible",
}


def azure_error(status: int, code: str, message: str) -> tuple[int, dict[str, Any]]:
    status = HTTPStatus.BAD_REQUEST.value if status in _BAD_REQUESTS else status
    inner = {"code": _INNER_CODES.get(code) or _pascal_case(code), "message": message}
    general = _CODES.get(status) or _pascal_case(HTTPStatus(status).name)
    return status, {"error": {"code": general, "message": message, "innererror": inner}}


def _pascal_case(name: str) -> str:
    return name.title().replace("_", "")
