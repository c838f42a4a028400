"""Disk, shared memory and the port."""

import errno
import os
import shutil
import socket
import tempfile
from pathlib import Path

import fsspec

from deployments.settings import Settings
from serve_app.cli.doctor.finding import Finding
from serve_app.jobs.default_store import folder_of

_GIB = 2**30
_SHARED_MEMORY = "/dev/shm"
_WORKING_ROOM = _GIB  # For logs and compiled kernels. With less, the start may still succeed.
_PAGE_BYTES = 10 * 2**20  # A letter page in colour at 192 dpi.
_PARALLEL_BYTES = _GIB  # vLLM's workers pass each step's inputs through shared memory.


def disk(settings: Settings, to_download: int) -> Finding:
    folders = _folders(settings, downloads=to_download > 0)
    for variable, folder in folders.items():
        if problem := _write_problem(folder):
            return Finding("FAIL", "disk", f"{problem} Or name another folder in {variable}.")
    free = {variable: shutil.disk_usage(_nearest(folder)).free for variable, folder in folders.items()}
    if to_download > free.get("HF_HOME", 0):
        lack = f"The weights take {to_download / _GIB:.1f} GiB, and {folders['HF_HOME']} has less."
        return Finding("FAIL", "disk", f"{lack} Free some, or name another folder in HF_HOME.")
    tightest = min(free, key=free.__getitem__)
    text = f"{free[tightest] / _GIB:.1f} GiB is free in {folders[tightest]}."
    if free[tightest] < _WORKING_ROOM:
        return Finding("warn", "disk", f"{text} Free some, or name another folder in {tightest}.")
    return Finding("ok", "disk", text)


def _folders(settings: Settings, downloads: bool) -> dict[str, Path]:
    """Where the service writes, by the variable that moves each place."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    defaults = {"RAY_TMPDIR": Path(tempfile.gettempdir())}
    if downloads:
        defaults["HF_HOME"] = cache / "huggingface"
    if settings.engine == "vllm":
        defaults["VLLM_CACHE_ROOT"] = cache / "vllm"
    if settings.gpus:
        defaults |= {"TRITON_CACHE_DIR": Path.home() / ".triton", "FLASHINFER_WORKSPACE_BASE": Path.home()}
    return {variable: Path(os.environ.get(variable) or folder) for variable, folder in defaults.items()}


def store(settings: Settings, application: str, port: int) -> Finding:
    url = settings.store or folder_of(application, port)
    try:
        filesystem, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        return Finding("FAIL", "store", f"{url} cannot be used: {error}")
    if "local" not in filesystem.protocol:
        return Finding("ok", "store", f"Jobs go to {url}, which was not contacted.")
    if problem := _write_problem(Path(path)):
        return Finding("FAIL", "store", f"{problem} Or name another folder in `store`.")
    return Finding("ok", "store", f"Jobs go to {path}.")


def _write_problem(folder: Path) -> str | None:
    try:
        tempfile.TemporaryFile(dir=_nearest(folder)).close()
    except OSError as error:
        user = os.getuid()
        return f"User {user} cannot write to {folder} ({error.strerror}). Make it theirs: `chown -R {user} FOLDER`."
    return None


def _nearest(folder: Path) -> Path:
    """The folder, or the one in which it would be made."""
    return next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))


def shared_memory(settings: Settings, pages_in_flight: int) -> Finding:
    free = shutil.disk_usage(_SHARED_MEMORY).free
    text = f"{free / _GIB:.1f} GiB is free in {_SHARED_MEMORY}"
    remedy = "Give a container `--shm-size 8g`."
    if settings.gpus > 1 and free < _PARALLEL_BYTES:
        return Finding("FAIL", "shared memory", f"{text}, too little for one replica on several cards. {remedy}")
    if free < pages_in_flight * _PAGE_BYTES + settings.max_upload_bytes:
        lack = f"too little for {pages_in_flight} pages in flight and the largest upload, so Ray will use the disk"
        return Finding("warn", "shared memory", f"{text}, {lack}. {remedy}")
    return Finding("ok", "shared memory", f"{text}, for {pages_in_flight} pages in flight.")


def port(host: str, number: int) -> Finding:
    if error := _listening_error(host, number):
        remedy = "End what listens there (it may be Sunray), or change `http_options` in the config."
        return Finding("FAIL", "port", f"{host}:{number} cannot be opened: {error.strerror}. {remedy}")
    return Finding("ok", "port", f"{host}:{number} is free.")


def is_taken(host: str, number: int) -> bool:
    """By a program of this machine. A port may also fail to open because the address is another machine's."""
    error = _listening_error(host, number)
    return error is not None and error.errno == errno.EADDRINUSE


def _listening_error(host: str, number: int) -> OSError | None:
    try:
        socket.create_server((host, number), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        return error
    return None
