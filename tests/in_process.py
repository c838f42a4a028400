"""The service without Ray: the real APIs, pipeline, rasterizer and readers, all in this process.

It is served over HTTP on 127.0.0.1, so real clients can call it. What needs replicas is tested on Ray.
"""

import asyncio
import copy
import inspect
import socket
import threading
from contextlib import asynccontextmanager, contextmanager
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import uvicorn
from fastapi import FastAPI

from deployments.core.source_file import SourceFile
from deployments.core.watchdog import NativeThread
from deployments.embedded.info import PP_OCR
from deployments.embedded.reader import EmbeddedReader
from deployments.inference.models.catalog import model_of
from deployments.inference.reader import ModelReader
from deployments.rasterizer.deployment import Rasterizer
from serve_app.api.app import APIS, http_app
from serve_app.files.spool import from_start
from serve_app.jobs.default_store import first_folder
from serve_app.jobs.store import Store
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.workers import Readiness, Workers
from tests.service import Service, wait_until

PAGES_IN_FLIGHT = 4


@cache
def _loop():
    """One for every service, in a thread beside the tests'."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def start(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


@cache
def _embedded_reader():
    """Its models take seconds to load, so every service shares it."""
    return EmbeddedReader(threads=2, page_timeout_s=600)


class LocalWorkers(Workers):
    """With no `make_engine`, the embedded reader reads the pages."""

    def __init__(self, settings, make_engine):
        self._settings, self._rasterizer = settings, Rasterizer(settings)
        self.reader = ModelReader(settings, make_engine(settings)) if make_engine else _embedded_reader()
        self.open, self.read = self._rasterizer.open, self.reader.read
        self.crop_figures, self.preview = self._rasterizer.crop_figures, self._rasterizer.preview
        self.native_page, self.find_lines = self._rasterizer.native_page, self._rasterizer.find_lines

    async def store(self, data):
        return np.frombuffer(from_start(data).read(), np.uint8)

    @asynccontextmanager
    async def render(self, key, data, request):
        yield await self._rasterizer.render(key, data, request)

    async def pre_pass(self, raster, request):
        return await _embedded_reader().pre_pass(raster, request)

    async def post_pass(self, raster, request, options):
        return await _embedded_reader().post_pass(raster, request, options)

    def chat(self, raster, prompt):
        return self.reader.chat(raster, prompt)

    async def transform_pdf(self, key, data, transform):
        source = SourceFile(data.data, key.password, self._settings.max_image_pixels)
        return await NativeThread(self._settings.page_timeout_s).run(partial(transform, source))

    async def readiness(self):
        return Readiness(ready=True, readers=1, self_test="off")


def application(settings, make_engine=None, apis=APIS, name="ocr"):
    reader = model_of(settings).info(settings.served_name) if make_engine else PP_OCR
    pipeline = Pipeline(settings, reader, LocalWorkers(settings, make_engine), PAGES_IN_FLIGHT)
    return http_app(pipeline, Store(settings.store or first_folder(name), settings.store_expiry_s), apis)


@contextmanager
def running(app, name="ocr"):
    """Under the prefix `/name`, as on the tests' cluster."""
    site = FastAPI(lifespan=lambda _: app.router.lifespan_context(app), openapi_url=None)
    site.mount(f"/{name}", app)
    server = uvicorn.Server(uvicorn.Config(site, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        serving = start(server.serve([listener]))
        wait_until(lambda: server.started or serving.done())
        try:
            yield Service(name, f"http://127.0.0.1:{listener.getsockname()[1]}/{name}")
        finally:
            server.should_exit = True
            serving.result()


class LocalActor:
    """Calls an object's methods on the services' loop, spelt as calls to a Ray actor are."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return SimpleNamespace(remote=lambda *args: asyncio.wrap_future(self.call(name, *args), loop=_loop()))

    def call(self, name, *args, **kwargs):
        async def run():
            result = getattr(self._target, name)(*args, **kwargs)
            return await result if inspect.isawaitable(result) else copy.copy(result)

        return start(run())
