"""A Python client for a running service. It imports no Ray. docs/client.md describes it."""

from serve_app.client.client import Client
from serve_app.client.http import Broken, Unreachable

__all__ = ["Broken", "Client", "Unreachable"]
