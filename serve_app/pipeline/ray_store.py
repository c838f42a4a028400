"""Putting an upload in Ray's object store, from which any node can read it."""

import asyncio
import os
from pathlib import Path
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from deployments.errors import Refusal
from serve_app.files.spool import Data, from_start, size_of
from serve_app.pipeline.workers import Ref

_LARGE = 32 * 2**20  # Bytes. From here on, the ingress's memory matters more than the second that a worker takes.


async def put(data: Data) -> Ref:
    """As an array, which unlike bytes is not copied out of the object store for every page."""
    try:
        if size_of(data) > _LARGE and (path := _path_of(data)):
            return await _put_by_worker(path)
        return await asyncio.to_thread(lambda: ray.put(np.frombuffer(from_start(data).read(), np.uint8)))
    except RayError:
        raise Refusal("unavailable", "There is no room to store the file just now.") from None


def _path_of(data: Data) -> Path | None:
    """By which another process on this node can open a temporary file."""
    if isinstance(data, bytes | bytearray):
        return None
    data.flush()
    path = Path(f"/proc/{os.getpid()}/fd/{data.fileno()}")
    return path if path.exists() else None


async def _put_by_worker(path: Path) -> Ref:
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    task: Any = _mapped.options(scheduling_strategy=here)
    array, done = task.remote(path)
    await done  # Awaiting the array itself would map it into this process.
    return array


@ray.remote(num_cpus=0, num_returns=2, max_retries=0)  # A later try would find the file gone.
def _mapped(path: Path) -> tuple[NDArray[np.uint8], None]:
    return np.asarray(np.memmap(path, np.uint8, "r")), None
