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
from deployments.inference.engines.remote import RemoteEngine
from deployments.inference.models import MODELS
from deployments.inference.reader import Reader
from deployments.rasterizer.deployment import Rasterizer
from deployments.settings import Settings
from serve_app.ingress import Ingress
from serve_app.stages import Stages

logger = logging.getLogger("ray.serve")

_CPUS_PER_EMBEDDED_REPLICA = 4


def build(settings: Settings) -> serve.Application:
    if not ray.is_initialized():
        ray.init()  # Given an import path, `serve run` builds the application before it connects.
    gpus = int(ray.cluster_resources().get("GPU", 0))
    engine = _choose_engine(settings, gpus)
    if engine == "embedded":
        return _with_embedded(settings.model_copy(update={"engine": engine}))
    if engine == "remote":
        return with_engine(settings, RemoteEngine)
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
    model = PP_OCR.id if engine == "embedded" else settings.served_name
    logger.info("Sunray reads with %s on the %s engine, because %s.", model, engine, reason)
    return engine


def with_engine(settings: Settings, make_engine: EngineFactory) -> serve.Application:
    """The application around a vision-language model, whose engine each replica makes from the settings."""
    settings = settings.model_copy(update={"engine": "remote" if settings.remote else "vllm"})
    gpus_each = 0 if settings.remote else settings.gpus_per_replica
    gpus = int(ray.cluster_resources().get("GPU", 0))
    replicas = settings.replicas or (gpus_each and gpus // gpus_each) or 1
    # One batch more than the engine runs at once, so that it never waits for a page to be prepared.
    at_once = settings.vllm_arguments["max_num_seqs"] + settings.max_batch_size
    pages = settings.remote.concurrency if settings.remote else at_once
    inference = _deploy(
        Inference,
        name="Inference",
        num_replicas=replicas,
        max_ongoing_requests=pages,
        ray_actor_options={"num_cpus": 1, "num_gpus": gpus_each},
    ).bind(settings, make_engine)
    embedded = _embedded(
        settings,
        name="Embedded",
        threads=2,
        cpus=0.5,
        autoscaling_config={
            "min_replicas": 0,
            "max_replicas": max(1, _cpus() // _CPUS_PER_EMBEDDED_REPLICA),
            "target_ongoing_requests": 2,
        },
    )
    reader = dataclasses.replace(MODELS[settings.model], id=settings.served_name)
    return _front(settings, reader, inference, embedded, 2 * replicas if gpus_each else 1, replicas * pages)


def _with_embedded(settings: Settings) -> serve.Application:
    replicas = settings.replicas or max(1, _cpus() // _CPUS_PER_EMBEDDED_REPLICA)
    threads = max(1, min(_cpus() // replicas, _CPUS_PER_EMBEDDED_REPLICA))
    # Half the CPUs that it uses, which leaves room for the rest however small the machine.
    inference = _embedded(settings, name="Inference", threads=threads, cpus=threads / 2, num_replicas=replicas)
    return _front(settings, PP_OCR, inference, None, math.ceil(replicas / 8), 2 * replicas)


def _embedded(settings: Settings, threads: int, cpus: float, **options: Any) -> serve.Application:
    deployment = _deploy(EmbeddedInference, max_ongoing_requests=1, ray_actor_options={"num_cpus": cpus}, **options)
    return deployment.bind(threads, settings.page_timeout_s)


def _front(
    settings: Settings, reader: Reader, inference: Any, embedded: Any, rasterizers: int, pages: int
) -> serve.Application:
    rasterizer: Any = _deploy(
        Rasterizer,
        name="Rasterizer",
        num_replicas=settings.rasterizers or rasterizers,
        max_ongoing_requests=2,
        ray_actor_options={"num_cpus": 0.25},
    ).bind(settings)
    ingress = _deploy(
        serve.ingress()(Ingress),
        max_ongoing_requests=2 * settings.max_requests + 100,  # With room to refuse, and to answer /health.
        ray_actor_options={"num_cpus": 0},
    )
    return ingress.bind(settings, Stages(reader, rasterizer, inference, embedded), settings.pages_in_flight or pages)


def _cpus() -> int:
    return int(ray.cluster_resources().get("CPU", 0))


def _deploy(cls: type, **options: Any) -> serve.Deployment:
    # Serve's access log would otherwise get a line for every page in every deployment.
    quiet = {"enable_access_log": False}
    return serve.deployment(cls, logging_config=quiet, health_check_period_s=0.5, **options)
