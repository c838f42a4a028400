"""The one place that wires the deployments together."""

import dataclasses
import importlib.util
import logging
import math
from typing import Any

import ray
from ray import serve

from deployments.inference.deployment import EngineFactory, Inference
from deployments.inference.embedded import PP_OCR
from deployments.inference.embedded.deployment import EmbeddedInference
from deployments.inference.models import MODELS
from deployments.inference.reader import Reader
from deployments.rasterizer.deployment import Rasterizer
from deployments.settings import Settings
from serve_app.ingress import Ingress

logger = logging.getLogger("ray.serve")

_CPUS_PER_EMBEDDED_REPLICA = 4


def build(settings: Settings) -> serve.Application:
    if not ray.is_initialized():
        ray.init()  # Given an import path, `serve run` builds the application before it connects.
    gpus = int(ray.cluster_resources().get("GPU", 0))
    if _choose_engine(settings, gpus) == "embedded":
        return _with_embedded(settings)
    if not importlib.util.find_spec("vllm"):
        raise RuntimeError(
            'vLLM is not installed. Install it with `pip install ".[vllm]"` in a clone of Sunray, '
            "or set `engine: embedded` to read with PP-OCR on the CPU."
        )
    from deployments.inference.engines.vllm import VllmEngine, check_arguments

    check_arguments(settings.vllm)
    if settings.gpus_per_replica > gpus:
        logger.warning(
            "A replica needs %d GPU(s) and the cluster has %d, so it waits until more join.",
            settings.gpus_per_replica,
            gpus,
        )
    return with_engine(settings, VllmEngine)


def _choose_engine(settings: Settings, gpus: int) -> str:
    engine, reason = settings.engine, "the config says so"
    if engine == "auto":
        engine, reason = "vllm" if gpus else "embedded", f"the cluster has {gpus or 'no'} GPU(s)"
    if engine == "embedded" and settings.names_a_model:
        raise RuntimeError(
            f"The config names {settings.served_name}, but the engine would be `embedded` because {reason}, "
            "and that reads with PP-OCR only. Set `engine: vllm`, or remove the model."
        )
    model = settings.served_name if engine == "vllm" else PP_OCR.id
    logger.info("Sunray reads with %s on the %s engine, because %s.", model, engine, reason)
    return engine


def with_engine(settings: Settings, make_engine: EngineFactory) -> serve.Application:
    """The application around a vision-language model, whose engine each replica makes from vLLM's arguments."""
    gpus = int(ray.cluster_resources().get("GPU", 0))
    replicas = settings.replicas or (settings.gpus_per_replica and gpus // settings.gpus_per_replica) or 1
    # One batch more than the engine runs at once, so that it never waits for a page to be prepared.
    pages = settings.vllm_arguments["max_num_seqs"] + settings.max_batch_size
    inference = _deploy(
        Inference,
        name="Inference",
        num_replicas=replicas,
        max_ongoing_requests=pages,
        health_check_period_s=2,
        ray_actor_options={"num_cpus": 1, "num_gpus": settings.gpus_per_replica},
    ).bind(settings, make_engine)
    reader = MODELS[settings.model]
    rasterizers = 2 * replicas if settings.gpus_per_replica else 1
    return _front(settings, inference, reader, settings.served_name, rasterizers, replicas * pages)


def _with_embedded(settings: Settings) -> serve.Application:
    cpus = int(ray.cluster_resources()["CPU"])
    replicas = settings.replicas or max(1, cpus // _CPUS_PER_EMBEDDED_REPLICA)
    threads = max(1, min(cpus // replicas, _CPUS_PER_EMBEDDED_REPLICA))
    inference = _deploy(
        EmbeddedInference,
        name="Inference",
        num_replicas=replicas,
        max_ongoing_requests=1,
        ray_actor_options={"num_cpus": threads / 2},  # Leaves room for the rest, however small the machine.
    ).bind(threads)
    return _front(settings, inference, PP_OCR, PP_OCR.id, math.ceil(replicas / 8), 2 * replicas)


def _front(
    settings: Settings, inference: serve.Application, reader: Reader, name: str, rasterizers: int, pages: int
) -> serve.Application:
    rasterizer = _deploy(
        Rasterizer,
        num_replicas=settings.rasterizers or rasterizers,
        max_ongoing_requests=2,
        ray_actor_options={"num_cpus": 0.25},
    ).bind()
    sizing = dataclasses.replace(reader.sizing, dpi=settings.dpi or reader.sizing.dpi)
    reader = dataclasses.replace(reader, id=name, sizing=sizing)
    ingress = _deploy(serve.ingress()(Ingress), max_ongoing_requests=1000, ray_actor_options={"num_cpus": 0})
    return ingress.bind(rasterizer, inference, reader, settings.pages_in_flight or pages)


def _deploy(cls: type, **options: Any) -> serve.Deployment:
    # Serve's access log would otherwise get a line for every page in every deployment.
    quiet = {"enable_access_log": False}
    return serve.deployment(cls, logging_config=quiet, **options)
