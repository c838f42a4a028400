"""The one place that wires the deployments together."""

import dataclasses
import importlib.util
import logging
from typing import Any

import ray
from ray import serve

from deployments.core.reader import Reader
from deployments.embedded import PP_OCR
from deployments.embedded.reader import EmbeddedInference
from deployments.inference.deployment import EngineFactory, Inference
from deployments.inference.engines.remote import RemoteEngine
from deployments.inference.models import MODELS
from deployments.rasterizer.deployment import Rasterizer
from deployments.settings import Settings
from serve_app.cluster_cards import smallest_card
from serve_app.ingress import Ingress
from serve_app.pipeline.router import Stages
from serve_app.placement import Placement

logger = logging.getLogger("ray.serve")


def build(settings: Settings) -> serve.Application:
    if not ray.is_initialized():
        ray.init()  # Given an import path, `serve run` builds the application before it connects.
    gpus = int(ray.cluster_resources().get("GPU", 0))
    engine = choose_engine(settings, gpus)
    model = PP_OCR.id if engine == "embedded" else settings.served_name
    logger.info("Sunray reads with %s on the %s engine, because %s.", model, engine, _reason(settings, gpus))
    if engine == "embedded":
        return _with_embedded(settings)
    if engine == "remote":
        return with_engine(settings, RemoteEngine)
    if not importlib.util.find_spec("vllm"):
        raise RuntimeError(
            'vLLM is not installed. Install it with `pip install ".[vllm]"` in a clone of Sunray, '
            "or set `engine: embedded` to read with PP-OCR on the CPU. `sunray doctor CONFIG` checks the rest."
        )
    from deployments.inference.engines.vllm import VllmEngine, check_arguments

    check_arguments(settings.vllm)
    if settings.gpus > gpus:
        logger.warning(
            "A replica needs %g GPU(s) and the cluster has %d, so it waits until more join. "
            "If this machine has them, `sunray doctor CONFIG` says why they are not seen.",
            settings.gpus,
            gpus,
        )
    return with_engine(settings, VllmEngine)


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
    """The application around a vision-language model, whose engine each replica makes from the settings."""
    placement = _placement(settings, "remote" if settings.remote else "vllm")
    inference = _deploy(Inference, placement.inference(), placement.settings, make_engine)
    embedded = _deploy(EmbeddedInference, placement.embedded(), placement.threads, settings.page_timeout_s)
    return _front(placement, dataclasses.replace(MODELS[settings.model], id=settings.served_name), inference, embedded)


def _with_embedded(settings: Settings) -> serve.Application:
    placement = _placement(settings, "embedded")
    inference = _deploy(EmbeddedInference, placement.inference(), placement.threads, settings.page_timeout_s)
    return _front(placement, PP_OCR, inference, None)


def _front(placement: Placement, reader: Reader, inference: Any, embedded: Any) -> serve.Application:
    settings = placement.settings
    rasterizer = _deploy(Rasterizer, placement.rasterizer(), settings)
    cross_check = settings.cross_check and settings.engine != "embedded"
    stages = Stages(reader, rasterizer, inference, embedded, settings.drafts, cross_check)
    return _deploy(serve.ingress()(Ingress), placement.ingress(), settings, stages, placement.pages_in_flight)


def _placement(settings: Settings, engine: str) -> Placement:
    cpus, gpus = (int(ray.cluster_resources().get(kind, 0)) for kind in ("CPU", "GPU"))
    runtime_env = dict(ray.get_runtime_context().runtime_env)
    settings = settings.model_copy(update={"engine": engine})
    needs_card = settings.gpus and "max_num_seqs" not in settings.vllm
    card = smallest_card(settings.accelerator_type) if needs_card else None
    return Placement(settings, cpus, gpus, runtime_env, card)


def _deploy(cls: type, options: dict[str, Any], *arguments: Any) -> Any:
    """What this returns is a handle by the time that another deployment gets it."""
    return serve.deployment(cls, **options).bind(*arguments)
