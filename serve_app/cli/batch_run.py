"""`sunray batch`, once its arguments are checked."""

import logging
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import Any

from deployments.errors import Refusal
from deployments.inference.deployment import EngineFactory
from deployments.settings import Settings
from serve_app.app import engine_factory
from serve_app.batch import dataset, fleet
from serve_app.batch.order import BatchError, Order
from serve_app.batch.run import Run, planned
from serve_app.batch.sources import Listing
from serve_app.cli import servers
from serve_app.cli.batch_report import BatchReport
from serve_app.cli.doctor.examination import checked_settings, config_problem
from serve_app.cli.launch import LOCAL, connected
from serve_app.cli.progress import console

ChooseEngine = Callable[[Settings], EngineFactory | None]


def read_archive(
    source: str,
    order: Order,
    config: Path | None,
    address: str | None,
    retry_failed: bool = False,
    choose_engine: ChooseEngine = engine_factory,
    exclude: Iterable[str] = (),
) -> int:
    """Gives the exit status: 0 if every file of the source has been read, by this run or an earlier one."""
    report = BatchReport()
    listing = Listing(source, order.destination, report.warn, exclude)
    try:
        settings, runtime_env = _application(config)
        with ExitStack() as stack:
            with console.status("Listing the files"):
                run = stack.enter_context(planned(order, settings, listing, retry_failed))
            if not run.plan.listed:
                raise BatchError(f"{source} has no documents.")
            stack.callback(report.show, run.plan, order.destination)
            if run.plan.left:
                with console.status("Starting Ray"):
                    stack.enter_context(batch_ray(address, runtime_env))
                read_on_ray(run, order, settings, choose_engine, report)
    except (BatchError, Refusal) as error:
        sys.exit(str(error))
    return int(bool(report.problems or run.plan.failed_before))


def batch_ray(address: str | None, runtime_env: dict[str, Any]) -> AbstractContextManager[None]:
    # No page of a Ray of our own shows the tasks, and their records would grow for the first 100,000.
    own = {} if address else {"include_dashboard": False, "_system_config": {"task_events_report_interval_ms": 0}}
    return connected(address or LOCAL, runtime_env=runtime_env, logging_level=logging.ERROR, log_to_driver=False, **own)


def read_on_ray(run: Run, order: Order, settings: Settings, choose_engine: ChooseEngine, report: BatchReport) -> None:
    try:
        make_engine = choose_engine(settings)
    except (RuntimeError, ValueError) as error:
        raise BatchError(str(error)) from None
    reader = fleet.reader_of(settings, make_engine)
    reader.check(order.options)
    run.check_reader(reader.id)
    with ExitStack() as stack:
        with console.status(f"Starting {reader.id}"):
            replicas = stack.enter_context(fleet.running(settings, make_engine, order.options))
        with report.progress(run.plan.left), closing(dataset.outcomes(run.plan, replicas, order)) as outcomes:
            run.write(outcomes, report.add)


def _application(path: Path | None) -> tuple[Settings, dict[str, Any]]:
    """The settings and the `runtime_env` that the service would have."""
    ours = servers.our_applications(servers.read_config(path) if path else servers.DEFAULT_CONFIG)
    if not ours:
        raise BatchError(f"{path} has no application with `import_path: serve_app:build`.")
    try:
        return checked_settings(ours[0].get("args") or {}), ours[0].get("runtime_env") or {}
    except ValueError as error:
        raise BatchError(f"The config is wrong: {config_problem(error)}") from None
