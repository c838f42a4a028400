"""The ways in. `build` is the application's import path: `serve_app:build`."""

from serve_app.app import build

__all__ = ["build"]
