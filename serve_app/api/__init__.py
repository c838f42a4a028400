"""The HTTP APIs, a module each. Every one is a thin adapter on the pipeline."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from serve_app.api import deepseek, errors, health, legacy, openai, read
from serve_app.api.guard import Guard
from serve_app.pipeline import Pipeline


def http_app(pipeline: Pipeline) -> FastAPI:
    app = FastAPIOffline(  # FastAPI's own /docs loads its scripts from a CDN.
        title="Sunray",
        summary="PDFs and images in; Markdown, HTML and located blocks out.",
        version=version("sunray-ocr"),
        redoc_url=None,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        exception_handlers=errors.HANDLERS,
        # This only gives /docs its Authorize button. `Guard` checks the key.
        dependencies=[Depends(HTTPBearer(auto_error=False, description="Needed if SUNRAY_API_KEY is set."))],
    )
    for api in (read, health, openai, legacy, deepseek):
        app.include_router(api.router(pipeline))
    app.add_middleware(Guard, pipeline=pipeline)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=pipeline.settings.cors_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["*"],
    )
    return app
