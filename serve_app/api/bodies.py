"""About how much memory a request's body takes once its route has parsed it. This is worked out as it arrives."""

from fastapi import Request
from fastapi.params import Form
from python_multipart.multipart import parse_options_header

from serve_app.api.adapter import is_parsed_by_hand
from serve_app.files.spool import IN_MEMORY

_COPIES = 5  # Of a body that is held whole: its bytes, its text, and the file that is decoded from that.
_A_VALUE = 1000  # Bytes, for each value in JSON or part of a form: its object, or the error that it causes.
_BEFORE_A_VALUE = b",[{"


class BodyMeter:
    def __init__(self, request: Request, route: object) -> None:
        media_type, parameters = parse_options_header(request.headers.get("content-type", ""))
        is_multipart = media_type.lower() == b"multipart/form-data"
        self._delimiter = b"\r\n--" + parameters.get(b"boundary", b"") if is_multipart else None
        self._is_held_whole = _is_held_whole(route, media_type.lower(), is_multipart)
        self._declared, self._received = int(request.headers.get("content-length", 0)), 0
        self._values = self._in_parts = self._part = 0

    @property
    def size(self) -> int:
        return max(self._declared, self._received)

    @property
    def memory(self) -> int:
        return self._values * _A_VALUE + (self.size * _COPIES if self._is_held_whole else self._in_parts)

    def add(self, chunk: bytes) -> None:
        self._received += len(chunk)
        if self._delimiter:
            continued, *begun = chunk.split(self._delimiter)
            self._add_to_part(len(continued))
            for part in begun:
                self._values, self._part = self._values + 1, 0
                self._add_to_part(len(part))
        elif self._is_held_whole:
            self._values += sum(map(chunk.count, _BEFORE_A_VALUE))

    def _add_to_part(self, size: int) -> None:
        """Past `IN_MEMORY`, a form's file goes to disk, and any other field is refused."""
        held = min(size, IN_MEMORY - self._part)
        self._part, self._in_parts = self._part + held, self._in_parts + held


def _is_held_whole(route: object, media_type: bytes, is_multipart: bool) -> bool:
    if field := getattr(route, "body_field", None):  # FastAPI reads it, whatever type it claims.
        return not (is_multipart and isinstance(field.field_info, Form))
    return media_type.startswith(b"application/json") or is_parsed_by_hand(getattr(route, "endpoint", None))
