"""`GET /health`."""

import math
from http import HTTPStatus
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from serve_app.api.adapter import Api, Service, public
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.workers import SelfTest
from serve_app.version import VERSION


class Health(BaseModel):
    status: Literal["healthy", "unavailable"]
    version: str = VERSION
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
    readiness = await pipeline.readiness()
    gpus = math.ceil(readiness.readers * pipeline.settings.gpus)
    response.status_code = HTTPStatus.OK if readiness.ready else HTTPStatus.SERVICE_UNAVAILABLE
    return Health(
        status="healthy" if readiness.ready else "unavailable",
        engine=pipeline.settings.engine,
        model=pipeline.reader.id,
        model_loaded=readiness.ready and readiness.readers > 0,
        model_path=pipeline.reader.id,
        cuda_available=gpus > 0,
        cuda_device_count=gpus,
        self_test=readiness.self_test,
        warnings=readiness.warnings,
    )


def router(service: Service) -> APIRouter:
    routes = APIRouter(tags=["Sunray"])

    @routes.get("/health", summary="Can pages be read?", responses={503: {"model": Health}})
    @public
    async def health(response: Response) -> Health:
        """200 once the model is warm, or while it has scaled to zero; 503 while it is starting or has died."""
        return await check(service.pipeline, response)

    return routes


API = Api(router)
