"""The files as a Ray Data dataset: fed from the plan as there is room, and read by a pool of actors."""

import logging
import math
import pickle
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, DataContext, Datasource, ReadTask
from ray.data.block import BlockMetadata
from ray.exceptions import RayError

from serve_app.batch.fleet import Fleet
from serve_app.batch.order import BatchError, Order
from serve_app.batch.plan import Plan, waiting
from serve_app.batch.reading import FileReader
from serve_app.batch.rows import Outcome
from serve_app.files.locations import is_url

_PASS = 50_000  # Files in one dataset. Until that ends, Ray Data keeps up to 10 KB of statistics for each.
_PAGES_PER_ACTOR = 320  # Eight GPUs' worth, which leaves one event loop half idle.
_SPARE_FILES = 8  # For an actor to fetch and write, while as many as its pages in flight are being read.
_FEEDER_BYTES = 2**27  # About what a worker takes that has only imported Ray Data.
_TRIES = 3  # Of a dataset that fails before it has given a row.


def outcomes(plan: Plan, fleet: Fleet, order: Order) -> Generator[Outcome]:
    """One for each file that is left, as it is finished."""
    fruitless = 0
    while left := plan.left:
        plan.forget_finished()
        cause: object = "Ray gave no rows."
        try:
            for batch in _dataset(plan, fleet, order).iter_batches(batch_size=None, prefetch_batches=0):
                for number, outcome in zip(batch["number"], batch["outcome"], strict=True):
                    if plan.finish(int(number)):
                        yield pickle.loads(outcome)
        except RayError as error:
            cause = getattr(error, "cause", error)
        fruitless = fruitless + 1 if plan.left == left else 0
        if fruitless == _TRIES:
            raise BatchError(f"The run cannot go on: {cause}")


def _dataset(plan: Plan, fleet: Fleet, order: Order) -> ray.data.Dataset:
    _configure(DataContext.get_current())
    actors = math.ceil(fleet.pages_in_flight / _PAGES_PER_ACTOR)
    pages = math.ceil(fleet.pages_in_flight / actors)
    files = pages + _SPARE_FILES
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    needs_this_disk = plan.has_local_files or (order.export and not is_url(order.destination))
    source = _Waiting(plan, ahead=2 * actors * files)
    # Only the feeder asks for memory, or Ray Data would fuse both steps into one task that gives its rows in order.
    fed = ray.data.read_datasource(source, override_num_blocks=1, num_cpus=0, memory=_FEEDER_BYTES, label_selector=here)
    return fed.map(
        _ReadFile,
        fn_constructor_args=(fleet, pages, order),
        compute=ActorPoolStrategy(
            size=actors, max_concurrent_calls_per_actor=files, max_tasks_in_flight_per_actor=files
        ),
        num_cpus=0,
        label_selector=here if needs_this_disk else None,
    )


def _configure(context: DataContext) -> None:
    # A block for each file, so that none waits for a longer one in its block.
    context.target_max_block_size = context.target_min_block_size = 1
    context.execution_no_progress_timeout_s = -1  # One file may take hours. Its pages have time limits of their own.
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


class _Waiting(Datasource):
    def __init__(self, plan: Plan, ahead: int) -> None:
        super().__init__()
        self._files = partial(waiting, plan.file, _PASS, ahead)

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, *_: Any, **__: Any) -> list[ReadTask]:
        return [ReadTask(self._blocks, BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None))]

    def _blocks(self) -> Iterator[pa.Table]:
        return (pa.table({"number": [number], "entry": [entry]}) for number, entry in self._files())


class _ReadFile:
    def __init__(self, fleet: Fleet, pages_in_flight: int, order: Order) -> None:
        self._reader = FileReader(fleet.pipeline(pages_in_flight), order)

    async def __call__(self, file: dict[str, Any]) -> dict[str, Any]:
        outcome = await self._reader.read(pickle.loads(file["entry"]))
        return {"number": file["number"], "outcome": pickle.dumps(outcome)}
