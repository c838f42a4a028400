"""The files as a Ray Data dataset: fed from the plan as there is room, and read by a pool of actors."""

import gc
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
from ray.exceptions import RayError, RayTaskError

from serve_app.batch.fleet import Fleet
from serve_app.batch.order import BatchError, Order
from serve_app.batch.plan import Plan, waiting
from serve_app.batch.reading import FileReader
from serve_app.batch.rows import Outcome, Row
from serve_app.files.locations import is_url

_PASS = 50_000  # Files in one dataset. Until that ends, Ray Data keeps up to 10 KB of statistics for each.
_PAGES_PER_ACTOR = 320  # Eight GPUs' worth, which leaves one event loop half idle.
_SPARE_FILES = 8  # For an actor to fetch and write, while as many as its pages in flight are being read.
_FEEDER_BYTES = 2**27  # About what a worker takes that has only imported Ray Data.
_TRIES = 3  # Of a dataset that fails before it has given a row.
_MAX_LOSSES = 3  # Of workers, by one file.
_FEWER = 8  # Times as few files are read at once, of those that were lost with a worker.
_GIVEN_UP = (
    f"Its worker died {_MAX_LOSSES} times, the last with no other file in hand, most likely for lack of memory. "
    "Give the machine more, or read fewer --pages."
)


class _WorkerLost(Exception):
    """Ends the dataset. Ray Data would start the worker again, and hand it the same files, without end."""


def outcomes(plan: Plan, fleet: Fleet, order: Order) -> Generator[Outcome]:
    """One for each file that is left, as it is finished.

    A worker that dies takes all its files with it, and any of them may be the cause. So they are read again a few at
    a time, and after another death one at a time. A file that then loses its worker again has failed.
    """
    fruitless = 0
    while left := plan.left:
        plan.forget_finished()
        losses = plan.most_losses
        ahead = _ahead(fleet, losses)
        cause: object = "Ray gave no rows."
        gc.collect()  # The workers of a dataset that failed stay for as long as its error's traceback does.
        try:
            for batch in _dataset(plan, fleet, order, losses).iter_batches(batch_size=None, prefetch_batches=0):
                for number, outcome in zip(batch["number"], batch["outcome"], strict=True):
                    if plan.finish(int(number)):
                        yield pickle.loads(outcome)
        except RayError as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            if isinstance(cause, _WorkerLost | MemoryError):
                for number, task in plan.count_loss(losses, ahead):
                    if losses + 1 == _MAX_LOSSES and plan.finish(number):
                        row = Row.of(task.entry).model_copy(update={"error": _GIVEN_UP})
                        yield task.outcome(row, "lost their worker")
                continue
        fruitless = fruitless + 1 if plan.left == left else 0
        if fruitless == _TRIES:
            raise BatchError(f"The run cannot go on: {cause}")


def _size(fleet: Fleet) -> tuple[int, int, int]:
    """The number of actors, and the pages and the files that each has in hand."""
    actors = math.ceil(fleet.pages_in_flight / _PAGES_PER_ACTOR)
    pages = math.ceil(fleet.pages_in_flight / actors)
    return actors, pages, pages + _SPARE_FILES


def _ahead(fleet: Fleet, losses: int) -> int:
    actors, _, files = _size(fleet)
    usual = 2 * actors * files
    return (usual, usual // _FEWER, 1)[losses]


def _dataset(plan: Plan, fleet: Fleet, order: Order, losses: int) -> ray.data.Dataset:
    _configure(DataContext.get_current())
    actors, pages, files = _size(fleet)
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    needs_this_disk = plan.has_local_files or (order.export and not is_url(order.destination))
    source = _Waiting(plan, _ahead(fleet, losses), losses)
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
    context.raise_original_map_exception = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


class _Waiting(Datasource):
    def __init__(self, plan: Plan, ahead: int, losses: int) -> None:
        super().__init__()
        self._files = partial(waiting, plan.file, _PASS, ahead, losses)

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, *_: Any, **__: Any) -> list[ReadTask]:
        return [ReadTask(self._blocks, BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None))]

    def _blocks(self) -> Iterator[pa.Table]:
        return (pa.table({"number": [number], "task": [task]}) for number, task in self._files())


class _ReadFile:
    def __init__(self, fleet: Fleet, pages_in_flight: int, order: Order) -> None:
        self._reader = FileReader(fleet.pipeline(pages_in_flight), order)
        self._has_died = ray.get_runtime_context().was_current_actor_reconstructed

    async def __call__(self, file: dict[str, Any]) -> dict[str, Any]:
        if self._has_died:
            raise _WorkerLost
        outcome = await self._reader.read(pickle.loads(file["task"]))
        return {"number": file["number"], "outcome": pickle.dumps(outcome)}
