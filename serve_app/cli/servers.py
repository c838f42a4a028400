"""Starting a server, waiting for it, and ending it with all that it started."""

import copy
import ctypes
import os
import signal
import site
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil
import yaml

from serve_app.cli.launch import LOCAL, ON_LOOPBACK, FailedStart

Config = dict[str, Any]

DEFAULT_CONFIG: Config = {"applications": [{"name": "ocr", "import_path": "serve_app:build"}]}
IMPORT_PATHS = "serve_app:build", "serve_app.build", "serve_app.app:build"  # Each names our application.

# These stay in the user's own home, or each start would download the weights and compile the kernels again.
_CACHES = {"XDG_CACHE_HOME": ".cache", "TRITON_HOME": "", "FLASHINFER_WORKSPACE_BASE": ""}
_START_S = 1800  # Time to download the weights and compile the kernels.
_STOP_S = 20  # For Ray to shut down, before it is killed.
_POLL_S = 0.5
_SEE_DOCTOR = "`sunray doctor [CONFIG]` checks this machine."


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process

    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


def read_config(path: Path) -> Config:
    try:
        config = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise FailedStart(f"{path} is not YAML: {error}") from None
    if not (isinstance(config, dict) and config.get("applications")):
        raise FailedStart(f"{path} is not a Serve config: it has no `applications`.")
    return config


def our_applications(config: Config) -> list[dict[str, Any]]:
    return [one for one in config["applications"] if isinstance(one, dict) and one.get("import_path") in IMPORT_PATHS]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def sunray(config: Config | None, logical_cpus: int | None = None) -> Iterator[Server]:
    """`sunray serve`, with a Ray, a port and a store of its own."""
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        path = Path(home, "config.yaml")
        http = {"http_options": {"host": "127.0.0.1", "port": port}}
        path.write_text(yaml.safe_dump(_private(config or DEFAULT_CONFIG, home) | http))
        environment = ON_LOOPBACK | {"RAY_ADDRESS": LOCAL, "HOME": home, "XDG_DATA_HOME": home, "SUNRAY_API_KEY": ""}
        environment |= {name: os.environ.get(name, str(Path.home() / folder)) for name, folder in _CACHES.items()}
        environment["PYTHONUSERBASE"] = site.getuserbase()
        if logical_cpus:
            environment["RAY_OVERRIDE_RESOURCES"] = f'{{"CPU": {logical_cpus}}}'
        # Ray imports modules from the current folder. A config may need that, but code among documents must not run.
        folder = None if config else home
        command = [sys.executable, "-m", "serve_app.cli", "serve", str(path), "--drain", "0"]
        with running("The service", command, port, environment, folder) as server:
            yield server


def _private(config: Config, home: str) -> Config:
    """A service that only its starter calls needs no keys, and must not take on the jobs of the config's own."""
    config = copy.deepcopy(config)
    for application in config["applications"]:
        if isinstance(application, dict) and isinstance(application.get("args"), dict):
            application["args"].pop("keys", None)
            application["args"].pop("store", None)
    for number, application in enumerate(our_applications(config)):  # Its `runtime_env` may move the default store.
        if isinstance(args := application.get("args") or {}, dict):
            application["args"] = args | {"store": f"{home}/store-{number}"}
    return config


@contextmanager
def running(
    name: str, command: Sequence[str], port: int, environment: Mapping[str, str], folder: str | None = None
) -> Iterator[Server]:
    with tempfile.NamedTemporaryFile() as log:
        process = psutil.Popen(
            command,
            cwd=folder,
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )
        server = Server(f"http://127.0.0.1:{port}", process)
        try:
            deadline = time.monotonic() + _START_S
            while not _is_healthy(server.url):
                if process.poll() is not None or time.monotonic() > deadline:
                    said = Path(log.name).read_text(errors="replace")  # An engine's error comes long before its end.
                    raise FailedStart(f"{said}\n{name} did not start. Its log is above. {_SEE_DOCTOR}")
                time.sleep(_POLL_S)
            yield server
        finally:
            _end(server)


def _end_with_parent() -> None:
    """Otherwise a killed command would leave its server holding the GPU."""
    ctypes.CDLL(None).prctl(1, signal.SIGTERM)  # PR_SET_PDEATHSIG


def _is_healthy(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def _end(server: Server) -> None:
    with suppress(psutil.NoSuchProcess):
        processes = server.processes()
        server.process.terminate()
        psutil.wait_procs([server.process], timeout=_STOP_S)
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
