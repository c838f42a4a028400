"""A Sunray that is already running on the config's port."""

from collections.abc import Iterator

import httpx
from pydantic import ValidationError

from serve_app.api.health import Health
from serve_app.cli.doctor.finding import Finding

_TIMEOUT_S = 10
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # These stand for all of a machine's addresses.


def health(host: str, port: int, route_prefix: str) -> Health | None:
    """None if it is another program that listens there."""
    url = httpx.URL(
        scheme="http", host=_LOOPBACK_OF.get(host, host), port=port, path=f"{route_prefix.rstrip('/')}/health"
    )
    try:
        return Health.model_validate_json(httpx.get(url, timeout=_TIMEOUT_S, trust_env=False).content)
    except (httpx.HTTPError, ValidationError):
        return None


def report(running: Health, engine: str, model: str) -> Iterator[Finding]:
    """`engine` and `model` are the config's."""
    reader = f"{running.model} on the {running.engine} engine"
    if running.status != "healthy":
        remedy = "It may be starting or shutting down. If this lasts, its log says why."
        yield Finding("FAIL", "service", f"Sunray {running.version} cannot read pages with {reader}. {remedy}")
    else:
        asleep = "" if running.model_loaded else " It has scaled to zero, and the next request starts a replica."
        yield Finding("ok", "service", f"Sunray {running.version} is healthy, and reads with {reader}.{asleep}")
    for warning in running.warnings:
        yield Finding("warn", "service", warning)
    if (running.engine, running.model) != (engine, model):
        yield Finding("warn", "service", f"This config names {model} on the {engine} engine. Restart to use that.")
