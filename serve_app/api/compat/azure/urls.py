"""The service's URLs as a caller sees them, which a proxy or a path prefix may make differ from ours."""

import re
from urllib.parse import quote

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.routing import Match
from starlette.types import Scope

from serve_app.api.compat.azure.request import API_VERSION

ROOT = "/documentintelligence"

_SCHEME = re.compile(r"https?", re.IGNORECASE)
_HOST = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]{1,5})?", re.ASCII)
_PORT = re.compile(r"[0-9]{1,5}")
_PREFIX = re.compile(r"(?:/[\w.~%-]+)*/?", re.ASCII)
_DEFAULT_PORTS = {"http": "80", "https": "443"}


class SlashTolerantRoute(APIRoute):
    """Azure's endpoints end in a slash, so users enter ours with one too. Clients then add a second."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return super().matches({**scope, "path": scope["path"].replace(f"/{ROOT}/", f"{ROOT}/", 1)})


def operation_location(request: Request, model: str, id: str) -> str:
    """A proxy's headers can be taken on trust, since the URL goes only to whoever sent them."""
    stripped = _valid(_PREFIX, _first(request, "x-forwarded-prefix")).rstrip("/")
    prefix = stripped + quote(request.scope.get("root_path", "").rstrip("/"))
    if prefix and "azsdk-python" in request.headers.get("user-agent", ""):
        # That SDK finds an operation's id only in a path that starts with ROOT. It resolves the dots before it polls.
        prefix = f"{ROOT}/..{prefix}"
    return f"{_origin(request)}{prefix}{ROOT}/documentModels/{model}/analyzeResults/{id}?api-version={API_VERSION}"


def _origin(request: Request) -> str:
    pairs = (pair.strip().partition("=") for pair in _first(request, "forwarded").split(";"))
    forwarded = {name.lower(): value.strip('"') for name, _, value in pairs}
    scheme = _valid(_SCHEME, forwarded.get("proto", ""), _first(request, "x-forwarded-proto")).lower()
    host = _valid(_HOST, forwarded.get("host", ""), _first(request, "x-forwarded-host"))
    port = _valid(_PORT, _first(request, "x-forwarded-port"))
    scheme = scheme or request.url.scheme
    if host and port not in ("", _DEFAULT_PORTS[scheme]) and not re.search(r":[0-9]+$", host):
        host += f":{port}"
    return f"{scheme}://{host or request.url.netloc}"


def _first(request: Request, header: str) -> str:
    """Each proxy adds its value to the list. The first is that of the one nearest the caller."""
    return request.headers.get(header, "").partition(",")[0].strip()


def _valid(shape: re.Pattern[str], *values: str) -> str:
    return next(filter(shape.fullmatch, values), "")
