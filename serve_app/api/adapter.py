"""What an API declares about itself: its routes, the shape of its errors, and how it takes the key."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import APIRouter

from serve_app.jobs.jobs import Jobs
from serve_app.jobs.store import Kind, Store
from serve_app.pipeline.pipeline import Pipeline

Endpoint = TypeVar("Endpoint")
ErrorShape = Callable[[int, str, str], tuple[int, dict[str, Any]]]  # A status, code and message to a status and body.


@dataclass(frozen=True)
class Service:
    """All that an API may use."""

    pipeline: Pipeline
    store: Store
    jobs: Jobs


def sunray_error(status: int, code: str, message: str) -> tuple[int, dict[str, Any]]:
    return status, {"error": {"code": code, "message": message}}


@dataclass(frozen=True)
class Api:
    router: Callable[[Service], APIRouter]
    error_shape: ErrorShape = sunray_error
    key_header: str = "X-API-Key"  # Where the key may be, besides `Authorization: Bearer`.
    prefixes: tuple[str, ...] = ()  # A path under these that has no route gets its 404 in this API's shape.


def public(endpoint: Endpoint) -> Endpoint:
    """Marks a route that takes no document and shows none. It needs no key, and does not count as a request."""
    endpoint.is_public = True  # type: ignore[attr-defined]
    return endpoint


def is_public(endpoint: object) -> bool:
    return getattr(endpoint, "is_public", False)


def stores(kind: Kind) -> Callable[[Endpoint], Endpoint]:
    """Marks a route that stores what it is sent. If there is no room, it is refused before its body is read."""

    def mark(endpoint: Endpoint) -> Endpoint:
        endpoint.stores = kind  # type: ignore[attr-defined]
        return endpoint

    return mark


def stored_by(endpoint: object) -> Kind | None:
    return getattr(endpoint, "stores", None)


def parsed_by_hand(endpoint: Endpoint) -> Endpoint:
    """Marks a route that may take its whole body into memory, though it declares none to FastAPI."""
    endpoint.is_parsed_by_hand = True  # type: ignore[attr-defined]
    return endpoint


def is_parsed_by_hand(endpoint: object) -> bool:
    return getattr(endpoint, "is_parsed_by_hand", False)
