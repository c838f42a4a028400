"""The service that a command reads with: one that is running, or one of its own."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from deployments.errors import Refusal
from serve_app.cli import servers
from serve_app.cli.progress import console
from serve_app.cli.servers import Config
from serve_app.client import Client, Unreachable

_FOR_EVERY_FILE = ("invalid_api_key", "not_found")
_ADVICE = {
    "invalid_api_key": "The service needs its key, in SUNRAY_API_KEY.",
    "password_required": "The file needs a password. Give it with --password.",
}


class Unusable(Exception):
    """The service will read no file at all."""


@contextmanager
def ready_client(url: str | None, config: Config | None, wait_s: float) -> Iterator[Client]:
    with ExitStack() as stack:
        with console.status("Waiting for the service"):
            client = Client(url or stack.enter_context(servers.sunray(config)).url, wait_s=wait_s)
            try:
                client.wait_until_ready()
            except Unreachable as problem:
                raise Unusable(f"The service is not ready after {wait_s:g} s (--wait). {problem}") from None
        yield client


def cause_of_failure(error: Exception) -> str:
    """Of one file. Raises `Unusable` if every other would fail too."""
    code = error.code if isinstance(error, Refusal) else ""
    cause = _ADVICE.get(code) or getattr(error, "strerror", None) or str(error)
    if isinstance(error, Unreachable) or code in _FOR_EVERY_FILE:
        raise Unusable(cause) from None
    return cause


def expected_model(url: str | None, config: Config | None) -> str | None:
    """Without starting a service or waiting for one. None if it cannot be told so."""
    if url:
        with suppress(ConnectionError, Refusal), Client(url, wait_s=0) as client:
            return client.model()
        return None
    # These take seconds to import.
    from deployments.embedded.info import PP_OCR
    from deployments.inference.cards import DriverError, installed_cards
    from deployments.settings import Settings
    from serve_app.app import choose_engine

    with suppress(ValueError, RuntimeError, DriverError):
        [application] = servers.our_applications(config or servers.DEFAULT_CONFIG)
        settings = Settings(**application.get("args") or {})
        gpus = 0 if os.environ.get("CUDA_VISIBLE_DEVICES") == "" else len(installed_cards())
        return PP_OCR.id if choose_engine(settings, gpus) == "embedded" else settings.served_name
    return None
