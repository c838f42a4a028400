"""The one place that wires the deployments together."""

import importlib.util
import logging
from typing import Any

import ray
from ray import serve

from deployments.core.reader import ReaderInfo
from deployments.embedded.info import PP_OCR
from deployments.embedded.reader import EmbeddedReader
from deployments.inference.deployment import EngineFactory, Inference
from deployments.inference.engines.remote import RemoteEngine
from deployments.inference.models.catalog import model_of
from deployments.rasterizer.deployment import Rasterizer
from deployments.settings import Settings
from serve_app.ingress import Ingress
from serve_app.pipeline.ray_workers import RayWorkers
from serve_app.placement import Placement

logger = logging.getLogger("ray.serve")


def build(settings: Settings) -> serve.Application:
    model_of(settings)  # Refuses a wrong `model` before anything starts.
    if not ray.is_initialized():
        ray.init()  # Given an import path, `serve run` builds the application before it connects.
    make_engine = engine_factory(settings)
    return with_engine(settings, make_engine) if make_engine else _with_embedded(settings)


def engine_factory(settings: Settings) -> EngineFactory | None:
    """For these settings on this cluster. None stands for the embedded reader."""
    gpus = int(ray.cluster_resources().get("GPU", 0))
    engine = choose_engine(settings, gpus)
    model = PP_OCR.id if engine == "embedded" else settings.served_name
    logger.info("Sunray reads with %s on the %s engine, because %s.", model, engine, _reason(settings, gpus))
    if engine == "embedded":
        return None
    if engine == "remote":
        return RemoteEngine
    if not importlib.util.find_spec("vllm"):
        raise RuntimeError(
            'vLLM is not installed. Install it with `pip install ".[vllm]"` in a clone of Sunray, '
            "or set `engine: embedded` to read with PP-OCR on the CPU. `sunray doctor CONFIG` checks the rest."
        )
    from deployments.inference.engines.vllm import VllmEngine, check_settings

    check_settings(settings)
    if settings.gpus > gpus:
        logger.warning(
            "A replica needs %g GPU(s) and the cluster has %d, so it waits until more join. "
            "If this machine has them, `sunray doctor CONFIG` says why they are not seen.",
            settings.gpus,
            gpus,
        )
    return VllmEngine


def choose_engine(settings: Settings, gpus: int) -> str:
    engine, reason = settings.engine, _reason(settings, gpus)
    if engine == "auto":
        engine = "vllm" if gpus else "embedded"
    if engine == "embedded" and settings.names_a_model:
        raise RuntimeError(
            f"The config names {settings.served_name}, but the engine would be `embedded` because {reason}, "
            "and that reads with PP-OCR only. Set `engine: vllm`, or remove the model."
        )
    if engine == "embedded" and settings.drafts != "off":
        raise RuntimeError(f"`drafts` needs `engine: vllm`, but the engine would be `embedded` because {reason}.")
    return engine


def _reason(settings: Settings, gpus: int) -> str:
    return f"the cluster has {gpus or 'no'} GPU(s)" if settings.engine == "auto" else "the config says so"


def with_engine(settings: Settings, make_engine: EngineFactory) -> serve.Application:
    """The application around a vision-language model. Each replica calls `make_engine` for its own engine."""
    reader = model_of(settings).info(settings.served_name)
    placement = Placement.on_this_cluster(settings, "remote" if settings.remote else "vllm")
    inference = _deploy(Inference, placement.inference(), placement.settings, make_engine)
    embedded = _deploy(EmbeddedReader, placement.embedded(), placement.threads, settings.page_timeout_s)
    return _with_ingress(placement, reader, inference, embedded)


def _with_embedded(settings: Settings) -> serve.Application:
    placement = Placement.on_this_cluster(settings, "embedded")
    inference = _deploy(EmbeddedReader, placement.inference(), placement.threads, settings.page_timeout_s)
    return _with_ingress(placement, PP_OCR, inference, None)


def _with_ingress(placement: Placement, reader: ReaderInfo, inference: Any, embedded: Any) -> serve.Application:
    settings = placement.settings
    workers = RayWorkers(settings, _deploy(Rasterizer, placement.rasterizer(), settings), inference, embedded)
    return _deploy(serve.ingress()(Ingress), placement.ingress(), settings, reader, workers, placement.pages_in_flight)


def _deploy(cls: type, options: dict[str, Any], *arguments: Any) -> Any:
    """Serve turns the result into a handle when it is passed to another deployment."""
    return serve.deployment(cls, **options).bind(*arguments)
