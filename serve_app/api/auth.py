import logging
import os
import secrets

from fastapi import Request

from deployments.errors import Refusal
from serve_app.api.adapter import Api

logger = logging.getLogger("ray.serve")


class Auth:
    def __init__(self) -> None:
        self._key = os.environ.get("SUNRAY_API_KEY", "").strip().encode()
        needed = "the key in SUNRAY_API_KEY" if self._key else "no key: SUNRAY_API_KEY is unset"
        logger.info("Requests need %s.", needed)

    def check(self, request: Request, api: Api) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = [token.strip() if scheme.lower() == "bearer" else "", request.headers.get(api.key_header, "")]
        # Starlette decodes headers as Latin-1, so this gives the bytes that were sent.
        if self._key and not any(secrets.compare_digest(key.encode("latin-1"), self._key) for key in given):
            raise Refusal(
                "invalid_api_key", f"Send the service's key as `Authorization: Bearer KEY` or `{api.key_header}`."
            )
