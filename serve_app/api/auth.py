"""Which key a request has."""

import base64
import logging
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request

from deployments.errors import Refusal
from deployments.settings import DEFAULT_KEY, Settings
from serve_app.api.adapter import Api
from serve_app.pipeline.callers import Caller

logger = logging.getLogger("ray.serve")

CALLER = "sunray.caller"  # In a request's scope, once it has passed the guard.


class Auth:
    def __init__(self, settings: Settings) -> None:
        self._secrets, self._lists_without_key = _secrets(settings.keys), settings.list_without_key
        needed = f"a key: {', '.join(map(_variable, self._secrets))}"
        logger.info("Requests need %s.", needed if self._secrets else "no key: SUNRAY_API_KEY is unset")

    def identify(self, request: Request, api: Api) -> Caller:
        if not self._secrets:
            return Caller(DEFAULT_KEY, may_list=self._lists_without_key)
        # Starlette decodes headers as Latin-1, so this gives the bytes that were sent.
        authorization, own = (
            request.headers.get(name, "").encode("latin-1") for name in ("authorization", api.key_header)
        )
        for given in (_key_in(authorization), own):
            for name, secret in self._secrets.items():
                if secrets.compare_digest(given, secret):
                    return Caller(name, may_list=True)
        raise Refusal(
            "invalid_api_key", f"Send the service's key as `Authorization: Bearer KEY` or `{api.key_header}`."
        )


async def _caller(request: Request) -> Caller:
    """Raises on a public route, which has none."""
    caller: Caller = request.scope[CALLER]
    return caller


Identified = Annotated[Caller, Depends(_caller)]


def _key_in(authorization: bytes) -> bytes:
    """Basic's password counts too, since some applications take a URL and no key."""
    scheme, _, token = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(token).partition(b":")[2]
    return token.strip() if scheme.lower() == b"bearer" else b""


def _variable(name: str) -> str:
    return "SUNRAY_API_KEY" if name == DEFAULT_KEY else f"SUNRAY_API_KEY_{name.upper()}"


def _secrets(names: Iterable[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for name in (DEFAULT_KEY, *names):
        secret = os.environ.get(_variable(name), "").strip().encode()
        if twin := next((other for other in found if found[other] == secret), None):
            raise RuntimeError(f"{_variable(twin)} and {_variable(name)} are the same. Each key needs its own secret.")
        if secret:
            found[name] = secret
        elif name != DEFAULT_KEY:
            raise RuntimeError(f"`keys` names {name!r}, but its secret, {_variable(name)}, is unset.")
    return found
