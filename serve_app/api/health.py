import asyncio
import math
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from ray import serve
from ray.serve.schema import DeploymentStatusOverview

from deployments.errors import Refusal
from deployments.inference import self_test
from deployments.inference.engines.remote import server_problem
from deployments.inference.flags import any_failed_self_test
from deployments.settings import Autoscaling, Replicas, Settings
from serve_app.pipeline import Pipeline

# Remembered, because Serve lists none while it builds a new config, though their replicas go on working.
_deployments: dict[str, DeploymentStatusOverview] = {}

SelfTest = Literal["passed", "failed", "off"]


class Health(BaseModel):
    status: Literal["healthy", "unavailable"]
    engine: str
    model: str
    model_loaded: bool
    model_path: str = Field(description="`model`, as the DeepSeek-OCR server calls it.")
    cuda_available: bool
    cuda_device_count: int = Field(description="The GPUs that running replicas hold.")
    self_test: SelfTest | None = Field(description="`failed` if any replica's has. Null while no model is running.")
    warnings: list[str]


async def check(pipeline: Pipeline, response: Response) -> Health:
    """Also sets the response's status."""
    settings = pipeline.settings
    # Asked of Serve, because a call to a replica would wait behind its pages.
    status = await asyncio.to_thread(serve.status)
    _deployments.update(status.applications[serve.get_replica_context().app_name].deployments)
    if "Inference" not in _deployments:
        raise Refusal("unavailable", "The application is being deployed.")
    inference = _deployments["Inference"]
    able = _is_able(inference, settings.replicas) and _is_able(_deployments["Rasterizer"], settings.rasterizers)
    # surya-ocr gives this route one second.
    ready = able and not (settings.remote and await server_problem(settings, 0.8))
    gpus = math.ceil(_running(inference) * settings.gpus)
    tested = await _self_test(settings) if _running(inference) else None
    response.status_code = 200 if ready else 503
    return Health(
        status="healthy" if ready else "unavailable",
        engine=settings.engine,
        model=pipeline.reader.id,
        model_loaded=ready and _running(inference) > 0,
        model_path=pipeline.reader.id,
        cuda_available=gpus > 0,
        cuda_device_count=gpus,
        self_test=tested,
        warnings=[self_test.FAILED] if tested == "failed" else [],
    )


async def _self_test(settings: Settings) -> SelfTest:
    if settings.self_test == "off" or settings.engine == "embedded":
        return "off"
    return "failed" if await asyncio.to_thread(any_failed_self_test) else "passed"


def _running(deployment: DeploymentStatusOverview) -> int:
    return deployment.replica_states.get("RUNNING", 0)  # type: ignore[call-overload]


def _is_able(deployment: DeploymentStatusOverview, replicas: Replicas | None) -> bool:
    """One that has scaled to zero is, since a request wakes it."""
    may_sleep = isinstance(replicas, Autoscaling) and not replicas.min_replicas
    return _running(deployment) > 0 or (may_sleep and deployment.status in ("HEALTHY", "UPSCALING", "DOWNSCALING"))


def router(pipeline: Pipeline) -> APIRouter:
    routes = APIRouter(tags=["Sunray"])

    @routes.get("/health", summary="Can pages be read?", responses={503: {"model": Health}})
    async def health(response: Response) -> Health:
        """200 once the model is warm, or while it has scaled to zero; 503 while it is starting or has died."""
        return await check(pipeline, response)

    return routes
