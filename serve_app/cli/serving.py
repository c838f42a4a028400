"""`serve run`, but a start that fails ends with its cause, and an end lets the requests in hand finish."""

import re
import signal
import tempfile
import time
from contextlib import suppress

import yaml
from ray import serve
from ray.exceptions import RayError
from ray.serve.exceptions import RayServeException
from ray.serve.schema import ApplicationStatusOverview, ServeDeploySchema
from ray.serve.scripts import run as serve_run

from serve_app.cli.doctor import host
from serve_app.cli.doctor.examination import checked_settings, config_problem
from serve_app.cli.launch import FailedStart, connected
from serve_app.cli.servers import IMPORT_PATHS, Config

_POLL_S = 1
_SPARE_S = 10  # For an ingress to answer, beyond its time to drain.
_ERROR_LINE = re.compile(r"^(?:[\w.]+\.)?\w*(?:Error|Exception): (.+)", re.MULTILINE)


def run(config: Config, drain_s: float) -> None:
    parsed = _checked(config)
    with connected(None, namespace="serve"):
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray's own would end everything at once.
        port = host.port(parsed.http_options.host, parsed.http_options.port)
        if port.status == "FAIL" and not serve.status().proxies:  # On a cluster that is serving, it is Serve's own.
            raise FailedStart(port.text)
        try:
            with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
                yaml.safe_dump(config, file)
                serve_run.main([file.name, "--non-blocking"], standalone_mode=False)
            _wait_for_start([application.name for application in parsed.applications])
            while True:
                time.sleep(_POLL_S)
        except KeyboardInterrupt:
            _drain(drain_s)
        finally:
            serve.shutdown()


def _checked(config: Config) -> ServeDeploySchema:
    try:
        parsed = ServeDeploySchema.model_validate(config)
        for application in parsed.applications:
            if application.import_path in IMPORT_PATHS:
                checked_settings(application.args)
    except ValueError as error:
        raise FailedStart(f"The config is wrong: {config_problem(error)}") from None
    return parsed


def _wait_for_start(names: list[str]) -> None:
    while True:
        statuses = [status for name, status in serve.status().applications.items() if name in names]
        if failed := next((status for status in statuses if status.status == "DEPLOY_FAILED"), None):
            raise FailedStart(f"The service did not start: {_cause(failed)}")
        if len(statuses) == len(names) and all(status.status == "RUNNING" for status in statuses):
            return
        time.sleep(_POLL_S)


def _cause(status: ApplicationStatusOverview) -> str:
    """The end of the traceback, which Serve has logged whole."""
    said = "\n".join([status.message, *(deployment.message for deployment in status.deployments.values())])
    return str((_ERROR_LINE.findall(said) or said.strip().splitlines() or ["Serve gives no cause."])[-1])


def _drain(seconds: float) -> None:
    """A second signal cuts this short."""
    applications = serve.status().applications
    running = [name for name, status in applications.items() if status.status == "RUNNING"]
    with suppress(KeyboardInterrupt, TimeoutError, RayError, RayServeException):
        ours = [name for name in running if {"Ingress", "Rasterizer"} <= applications[name].deployments.keys()]
        for draining in [serve.get_app_handle(name).broadcast("drain", seconds) for name in ours]:
            draining.results(timeout_s=seconds + _SPARE_S)
