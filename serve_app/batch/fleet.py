"""The rasterizers and readers of a run: as many as the service would have at most, and placed as it places them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError

from deployments.core.reader import ReaderInfo
from deployments.embedded.info import PP_OCR
from deployments.embedded.pre_pass import PrePassRequest
from deployments.embedded.reader import EmbeddedReader
from deployments.inference.deployment import EngineFactory, check_remote
from deployments.inference.models.catalog import model_of
from deployments.inference.reader import ModelReader
from deployments.options import Options
from deployments.rasterizer.deployment import Rasterizer
from deployments.settings import Settings
from serve_app.batch import pool
from serve_app.batch.order import BatchError
from serve_app.batch.pool import Pool
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.ray_workers import RayWorkers
from serve_app.placement import Placement

_START_S = 1800  # Time for a machine to boot, download the weights and compile the kernels.


@dataclass(frozen=True)
class Fleet:
    settings: Settings
    reader: ReaderInfo
    pages_in_flight: int
    rasterizers: list[Any]
    readers: list[Any]
    embedded_readers: list[Any]

    def pipeline(self, pages_in_flight: int) -> Pipeline:
        pools: list[Any] = [Pool(self.rasterizers, ("render",)), Pool(self.readers), Pool(self.embedded_readers)]
        return Pipeline(self.settings, self.reader, RayWorkers(self.settings, *pools), pages_in_flight)


def reader_of(settings: Settings, make_engine: EngineFactory | None) -> ReaderInfo:
    return model_of(settings).info(settings.served_name) if make_engine else PP_OCR


@contextmanager
def running(settings: Settings, make_engine: EngineFactory | None, options: Options) -> Iterator[Fleet]:
    """With no `make_engine`, the embedded reader reads the pages. Waits until there is one replica of each kind."""
    engine = "remote" if settings.remote else "vllm" if make_engine else "embedded"
    placement, reader = Placement.on_this_cluster(settings, engine), reader_of(settings, make_engine)
    settings = placement.settings
    embedded = partial(EmbeddedReader, placement.threads, settings.page_timeout_s)
    has_pre_pass = PrePassRequest(settings.with_defaults(options), settings.drafts).is_needed
    may_have_post_pass = options.lines or options.second_reading or options.table_geometry
    kinds = (
        _start(partial(Rasterizer, settings), placement.rasterizer()),
        _start(partial(_model_reader, settings, make_engine) if make_engine else embedded, placement.inference()),
        _start(embedded, placement.embedded()) if make_engine and (has_pre_pass or may_have_post_pass) else [],
    )
    try:
        for starts in [[replica.ready.remote() for replica in kind] for kind in kinds if kind]:
            _wait_for_one(starts)
        yield Fleet(settings, reader, placement.pages_in_flight, *kinds)
    finally:
        for replica in (replica for kind in kinds for replica in kind):
            ray.kill(replica)


def _start(make: Callable[[], Any], deployment: dict[str, Any]) -> list[Any]:
    count = deployment.get("num_replicas") or deployment["autoscaling_config"]["max_replicas"]
    return pool.start(make, count, deployment["ray_actor_options"])


async def _model_reader(settings: Settings, make_engine: EngineFactory) -> ModelReader:
    await check_remote(settings)
    reader = ModelReader(settings, make_engine(settings))
    await reader.start()
    return reader


def _wait_for_one(starts: list[Any]) -> None:
    ready, _ = ray.wait(starts, timeout=_START_S)
    if not ready:
        raise BatchError(f"No replica started within {_START_S} s. `ray status` says what the cluster lacks.")
    try:
        ray.get(ready)
    except RayError as error:
        cause = getattr(error, "cause", error)
        raise BatchError(f"A replica did not start: {cause}\n`sunray doctor [CONFIG]` checks this machine.") from None
