"""Whose work this is. A request's tasks inherit their caller, so no API can forget to pass it on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from deployments.errors import Refusal
from deployments.settings import DEFAULT_KEY


@dataclass(frozen=True)
class Caller:
    key: str = DEFAULT_KEY  # Its name, not its secret.
    may_list: bool = False

    def check_may_list(self) -> None:
        if not self.may_list:
            raise Refusal(
                "listing_needs_key",
                "This service has no key and can be reached from other machines, so an id is all that protects a "
                "document. Set SUNRAY_API_KEY, or listen on 127.0.0.1 and call it there directly.",
            )


_caller = ContextVar[Caller]("caller")


def caller() -> Caller:
    return _caller.get(Caller())


@contextmanager
def on_behalf_of(someone: Caller) -> Iterator[None]:
    token = _caller.set(someone)
    try:
        yield
    finally:
        _caller.reset(token)
