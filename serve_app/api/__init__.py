"""The HTTP APIs, a module each. Every one is a thin adapter on the pipeline."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from serve_app.api import errors, health, read
from serve_app.pipeline import Pipeline


def http_app(pipeline: Pipeline) -> FastAPI:
    app = FastAPIOffline(  # FastAPI's own /docs loads its scripts from a CDN.
        title="Sunray",
        summary="PDFs and images in; Markdown, HTML and located blocks out.",
        version=version("sunray-ocr"),
        redoc_url=None,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        exception_handlers=errors.HANDLERS,
    )
    app.include_router(read.router(pipeline))
    app.include_router(health.router(pipeline))
    return app
