"""The one way in which a command starts Ray, or joins a cluster. docs/settings.md gives the reasons."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

LOCAL = "local"  # As an address: a Ray of the command's own, which ends with it however that ends.
RAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.5",
    "RAY_SERVE_METRICS_EXPORT_INTERVAL_MS": "2000",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # After Ctrl-C, a thread may outlive Ray for a moment, and would start another.
}
ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "VLLM_HOST_IP": "127.0.0.1"}

_CLUSTER_FILE = "ray_bootstrap_config.yaml"  # In a home without it, Ray asks the clouds' metadata servers where it is.


class FailedStart(Exception):
    pass


def prepare_environment(address: str | None) -> None:
    """Ray reads these when it is imported."""
    os.environ.update(RAY_ENVIRONMENT | os.environ | (ON_LOOPBACK if address == LOCAL else {}))


@contextmanager
def connected(address: str | None, **options: Any) -> Iterator[None]:
    """With no `address`, to the cluster that Ray finds, or else to a new one."""
    import ray

    if address in (None, LOCAL) and not (marker := Path.home() / _CLUSTER_FILE).exists():
        marker.touch()
    others = _descendants()
    try:
        ray.init(address, **options)
    except (ConnectionError, ValueError) as error:
        raise FailedStart(f"Ray cannot be started or reached{f' at {address}' if address else ''}: {error}") from None
    try:
        yield
    finally:
        ours = _descendants() - others if address == LOCAL else set()
        try:
            ray.shutdown()
        finally:
            _end(ours)


def _descendants() -> set[psutil.Process]:
    return set(psutil.Process().children(recursive=True))


def _end(processes: set[psutil.Process]) -> None:
    """Ray does not wait for its workers to exit, and one may hang as it does."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
