"""The Ray that `sunray batch` runs on."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from serve_app.batch.order import BatchError
from serve_app.cli.servers import CLUSTER_FILE, ON_LOOPBACK, RAY_ENVIRONMENT

# After Ctrl-C, a thread of Ray Data's may outlive Ray for a moment, and would start another.
_NO_AUTO_START = {"RAY_ENABLE_AUTO_CONNECT": "0"}


def prepare_environment(address: str | None) -> None:
    os.environ.update(RAY_ENVIRONMENT | os.environ | _NO_AUTO_START | ({} if address else ON_LOOPBACK))


@contextmanager
def connected(address: str | None, runtime_env: dict[str, Any]) -> Iterator[None]:
    """With no `address`, to a Ray of its own, which ends with this process however that ends."""
    import ray

    own: dict[str, Any] = {}
    if not address:
        # The home stays the user's own, unlike that of `sunray read`, since it holds the buckets' credentials.
        if not (marker := Path.home() / CLUSTER_FILE).exists():
            marker.touch()
        # No page of Ray's shows the tasks, and their records would grow for the first 100,000.
        own = {"include_dashboard": False, "_system_config": {"task_events_report_interval_ms": 0}}
    try:
        ray.init(address or "local", runtime_env=runtime_env, logging_level=logging.ERROR, log_to_driver=False, **own)
    except (ConnectionError, ValueError) as error:
        raise BatchError(f"Ray cannot be {f'reached at {address}' if address else 'started'}: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()
