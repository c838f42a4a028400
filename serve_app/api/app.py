"""The FastAPI application. To add an API, write its module and list it in `APIS`."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.routing import BaseRoute, Mount, Route

from deployments.errors import Refusal
from serve_app.api import errors, extract, health, jobs, read, web
from serve_app.api.adapter import Api, Service, public
from serve_app.api.auth import Auth
from serve_app.api.compat import deepseek, open_webui
from serve_app.api.compat.azure import routes as azure
from serve_app.api.compat.docling import routes as docling
from serve_app.api.compat.legacy import routes as legacy
from serve_app.api.compat.mistral import routes as mistral
from serve_app.api.compat.openai import routes as openai
from serve_app.api.guard import Guard
from serve_app.jobs import backlog, files
from serve_app.jobs.jobs import Jobs
from serve_app.jobs.store import Store
from serve_app.pipeline.pipeline import Pipeline
from serve_app.version import VERSION

APIS = (
    read.API,
    health.API,
    openai.API,
    legacy.API,
    web.API,
    deepseek.API,
    jobs.API,
    extract.API,
    mistral.API,
    docling.API,
    azure.API,
    open_webui.API,
)

_SWEEP_S = 300  # The longest that something expired stays in the store.


def http_app(pipeline: Pipeline, store: Store, apis: Sequence[Api] = APIS) -> FastAPI:
    service = Service(pipeline, store, Jobs(pipeline, store))
    app = FastAPIOffline(  # FastAPI's own /docs loads its scripts from a CDN.
        title="Sunray",
        summary="PDFs and images in; Markdown, HTML and located blocks out.",
        version=VERSION,
        lifespan=lambda _: _background_work(service),
        redoc_url=None,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        exception_handlers=errors.HANDLERS,
        # This only gives /docs its Authorize button. `Guard` checks the key.
        dependencies=[Depends(HTTPBearer(auto_error=False, description="Needed if the service has a key."))],
    )
    for endpoint in _endpoints(app.routes):  # So far only /docs and its files.
        public(endpoint)
    api_of: dict[object, Api] = {}
    for api in apis:
        app.include_router(router := api.router(service))
        api_of |= dict.fromkeys(_endpoints(router.routes), api)
    app.add_middleware(
        Guard,
        auth=Auth(pipeline.settings),
        service=service,
        apis=api_of,
        default=read.API,
    )
    app.add_middleware(
        CORSMiddleware,
        allow_origins=pipeline.settings.cors_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["*"],
    )
    return app


def _endpoints(routes: Sequence[BaseRoute]) -> list[object]:
    return [
        route.app if isinstance(route, Mount) else route.endpoint
        for route in routes
        if isinstance(route, Route | Mount)
    ]


@asynccontextmanager
async def _background_work(service: Service) -> AsyncIterator[None]:
    tasks = list(map(asyncio.create_task, (service.jobs.runner.run(), service.jobs.webhooks.run(), _sweep(service))))
    tasks.append(asyncio.create_task(backlog.report(service.jobs.records, service.pipeline.limiter)))
    yield
    for task in tasks:
        task.cancel()


async def _sweep(service: Service) -> None:
    while True:
        with suppress(Refusal):  # The store has logged it.
            await service.jobs.sweep()
            await service.store.sweep("files", partial(files.look_up, service.store))
            await service.store.sweep_parts()
        await asyncio.sleep(min(service.store.expiry_s, _SWEEP_S))
