"""The hosts that a caller may have the service contact."""

import httpx

from deployments.errors import Refusal

_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_web_url(url: httpx.URL) -> bool:
    return url.scheme in _DEFAULT_PORTS


def check_host(url: httpx.URL, allowed: list[str], advice: str = "") -> None:
    address = f"{url.host}:{url.port or _DEFAULT_PORTS[url.scheme]}"
    if url.host not in allowed and address not in allowed:
        raise Refusal("url_not_allowed", f"{address} is not among this service's `allowed_hosts`. {advice}".strip())
