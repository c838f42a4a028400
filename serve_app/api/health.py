from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel
from ray import serve

from serve_app.pipeline import Pipeline


class Health(BaseModel):
    status: Literal["healthy", "unavailable"]
    model: str


def router(pipeline: Pipeline) -> APIRouter:
    routes = APIRouter()
    application = serve.get_replica_context().app_name

    @routes.get("/health", summary="Can pages be read?", responses={503: {"model": Health}})
    def health(response: Response) -> Health:
        """200 once the model is loaded and warm; 503 while it is starting or has died."""
        # Asked of Serve, because a call to a replica would wait behind its pages.
        deployments = serve.status().applications[application].deployments.values()
        ready = all(d.status == "HEALTHY" or d.replica_states.get("RUNNING") for d in deployments)  # type: ignore[call-overload]
        response.status_code = 200 if ready else 503
        return Health(status="healthy" if ready else "unavailable", model=pipeline.reader.id)

    return routes
