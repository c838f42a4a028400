"""`sunray doctor`: whether this machine can serve a config, and what to do if it cannot. It starts nothing."""

import os
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from ray.serve.schema import ServeApplicationSchema, ServeDeploySchema

from deployments.embedded.info import PP_OCR
from deployments.inference.cards import DriverError, InstalledCard, installed_cards
from deployments.inference.models.catalog import model_of
from deployments.settings import Settings
from serve_app.app import choose_engine
from serve_app.cli.doctor import gpu, host, model, programs, service
from serve_app.cli.doctor.finding import Finding
from serve_app.cli.servers import Config
from serve_app.placement import Placement


def examine(config: Config) -> Iterator[Finding]:
    try:
        parsed = ServeDeploySchema.model_validate(config)
        application = _sunray(parsed.applications)
        settings = checked_settings(application.args)
    except ValueError as error:
        yield Finding("FAIL", "config", config_problem(error))
        return
    os.environ.update(application.runtime_env.get("env_vars", {}))  # Replicas find their folders and hub by these.

    cards, driver_error = [], None
    try:
        cards = _visible(installed_cards())
    except DriverError as error:
        driver_error = error
    try:
        settings = settings.model_copy(update={"engine": choose_engine(settings, len(cards))})
    except RuntimeError as error:
        yield Finding("FAIL", "config", str(error))
        settings = settings.model_copy(update={"engine": "vllm"})  # The lines below say why there is no GPU.
    else:
        reader = "PP-OCR" if settings.engine == "embedded" else settings.served_name
        yield Finding("ok", "config", f"Reads with {reader} on the {settings.engine} engine.")

    http = parsed.http_options
    address = http.host if "host" in http.model_fields_set else "127.0.0.1", http.port  # As `sunray serve`.
    running = service.health(*address, application.route_prefix or "/") if host.is_taken(*address) else None

    yield gpu.vllm(settings)
    yield gpu.driver(settings, cards, driver_error)
    yield from gpu.cards(settings, cards, are_ours=running is not None and running.engine == "vllm")
    yield from gpu.compiler(settings)
    weights, to_download = model.weights(settings)
    yield weights
    yield programs.tesseract(reads_scans=settings.engine == "embedded")
    yield programs.libreoffice()
    yield host.disk(settings, to_download)
    yield host.store(settings, application.name, http.port)
    smallest = min((installed.card for installed in cards), key=lambda card: card.memory_gib, default=None)
    placement = Placement(settings, os.cpu_count() or 1, len(cards), {}, smallest)
    yield host.shared_memory(settings, placement.pages_in_flight)
    if running:
        yield Finding("ok", "port", f"Sunray is listening on {address[0]}:{address[1]}.")
        reader = PP_OCR.id if settings.engine == "embedded" else settings.served_name
        yield from service.report(running, settings.engine, reader)
    else:
        yield host.port(*address)


def checked_settings(args: dict[str, Any]) -> Settings:
    model_of(settings := Settings(**args))
    return settings


def config_problem(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return f"{error}."
    problems = (f"{'.'.join(map(str, e['loc'])) or 'args'}: {e['msg']}" for e in error.errors())
    return f"{'; '.join(problems)}. docs/settings.md lists the settings."


def _sunray(applications: list[ServeApplicationSchema]) -> ServeApplicationSchema:
    """A config may hold other applications too."""
    ours = (application for application in applications if application.import_path.startswith("serve_app"))
    return next(ours, applications[0])


def _visible(cards: list[InstalledCard]) -> list[InstalledCard]:
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return cards
    names = [name.strip() for name in chosen.split(",")]
    uuids = tuple(name for name in names if name.startswith("GPU-"))  # CUDA takes the start of one too.
    return [card for card in cards if card.index in names or card.uuid.startswith(uuids)]
