"""The secret that signs a key's webhooks. No two keys have the same, so that neither can sign as the other."""

import base64
import hmac
import os
from contextlib import suppress

from deployments.errors import Refusal
from deployments.settings import DEFAULT_KEY

_VARIABLE, _PREFIX = "SUNRAY_WEBHOOK_SECRET", "whsec_"
_MIN_BYTES = 24  # The standard's least.


def webhook_secret(key: str) -> str:
    """As a receiver is given it. A named key that has none of its own has one that is derived from the service's."""
    if key == DEFAULT_KEY:
        secret = _read(_VARIABLE)
    elif os.environ.get(own := f"{_VARIABLE}_{key.upper()}"):
        secret = _read(own)
    else:
        # A signed message has two full stops and this has none, so no signature is ever a key's secret.
        secret = hmac.digest(_read(_VARIABLE), f"sunray webhook secret of {key}".encode(), "sha256")
    return _PREFIX + base64.b64encode(secret).decode()


def _read(variable: str) -> bytes:
    letters = "".join(os.environ.get(variable, "").split()).removeprefix(_PREFIX).rstrip("=")
    with suppress(ValueError):
        if len(secret := base64.b64decode(letters + "=" * (-len(letters) % 4), validate=True)) >= _MIN_BYTES:
            return secret
    raise Refusal(
        "unsupported_option",
        f"To sign a `webhook`, the service needs {variable}: `{_PREFIX}` and {_MIN_BYTES} or more bytes in base64.",
    )
