"""The HTTP APIs, a module each. Every one is a thin adapter on the pipeline."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version

from cachetools import TTLCache
from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from deployments.errors import Refusal
from serve_app.api import errors, health, jobs, read, web
from serve_app.api.auth import Guard
from serve_app.api.compat import deepseek, legacy, mistral, openai
from serve_app.jobs.records import Records
from serve_app.jobs.runner import Runner
from serve_app.jobs.store import Store
from serve_app.pipeline import Pipeline
from serve_app.pipeline.router import Upload

_SWEEP_S = 300


def http_app(pipeline: Pipeline, store: Store) -> FastAPI:
    records = Records(store)
    runner = Runner(pipeline, records)
    shown: TTLCache[str, Upload] = TTLCache(maxsize=4, ttl=60)

    async def sweep() -> None:
        while True:
            shown.expire()
            with suppress(Refusal):  # The store has logged it.
                await store.sweep("jobs", records.find)
                await store.sweep("files", partial(mistral.files.find, store))
            await asyncio.sleep(min(store.expiry_s, _SWEEP_S))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(work) for work in (runner.run(), sweep())]
        yield
        for task in tasks:
            task.cancel()

    app = FastAPIOffline(  # FastAPI's own /docs loads its scripts from a CDN.
        title="Sunray",
        summary="PDFs and images in; Markdown, HTML and located blocks out.",
        version=version("sunray-ocr"),
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        exception_handlers=errors.HANDLERS,
        # This only gives /docs its Authorize button. `Guard` checks the key.
        dependencies=[Depends(HTTPBearer(auto_error=False, description="Needed if SUNRAY_API_KEY is set."))],
    )
    for api in (read, health, openai, legacy, deepseek):
        app.include_router(api.router(pipeline))
    app.include_router(jobs.router(pipeline, records, runner, shown))
    app.include_router(mistral.router(pipeline, store))
    app.mount("/web", StaticFiles(directory=web.FOLDER))
    app.add_middleware(Guard, pipeline=pipeline)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=pipeline.settings.cors_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["*"],
    )
    return app
