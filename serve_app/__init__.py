"""The ways in. `build` is the application's import path: `serve_app:build`."""

from typing import Any

__all__ = ["build"]


def __getattr__(name: str) -> Any:
    """Late, because the command line must set Ray's environment before Ray is imported, and mostly needs no Ray."""
    if name != "build":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from serve_app.app import build

    return build
