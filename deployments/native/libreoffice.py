"""LibreOffice, which turns a file of an older or another suite's format into one that we read."""

import io
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import psutil

from deployments.errors import Refusal
from deployments.native import sandbox
from deployments.native.kinds import ZIP, Kind

# For each kind: its newer kin, and the filter that reads it. Left to choose, LibreOffice would try any of hundreds.
FILTERS: dict[Kind, tuple[Kind, str]] = {
    "doc": ("docx", "MS Word 97"),
    "odt": ("docx", "writer8"),
    "rtf": ("docx", "Rich Text Format"),
    "ppt": ("pptx", "MS PowerPoint 97"),
    "odp": ("pptx", "impress8"),
    "xls": ("xlsx", "MS Excel 97"),
    "xlsb": ("xlsx", "Calc MS Excel 2007 Binary"),
    "ods": ("xlsx", "calc8"),
}
_PACKAGES = {"docx": "libreoffice-writer", "pptx": "libreoffice-impress", "xlsx": "libreoffice-calc"}
_MANIFEST = "META-INF/manifest.xml"
_SETTINGS = {
    "Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "BlockUntrustedRefererLinks": "true",
    },
    "Calc/Formula/Load": {"OOXMLRecalcMode": "1", "ODFRecalcMode": "1"},  # Never: the stored values are the file's.
}
# Whatever its settings, LibreOffice fetches some linked pictures, from the web or the disk. So it may read only these.
_SYSTEM_FILES = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share", "/dev/urandom"),
    *("/etc/ld.so.cache", "/etc/libreoffice", "/var/lib/libreoffice", "/var/spool/libreoffice"),
    *("/etc/fonts", "/usr/local/share/fonts", "/var/cache/fontconfig"),
)
_NO_SANDBOX = (
    "This machine cannot keep LibreOffice from following a file's links, which takes Linux's Landlock. "
    "If every file is trusted, set `sandbox_libreoffice: false`."
)


def converted(data: bytes, kind: Kind, seconds: float, sandboxed: bool) -> tuple[bytes, Kind]:
    kin, filter = FILTERS[kind]
    unread = f"The file is `{kind}`, which this service cannot read. Save it as {kin}."
    if not (program := shutil.which("soffice")):
        raise Refusal("needs_libreoffice", f"{unread} Or install LibreOffice (Debian's `{_PACKAGES[kin]}`).")
    if not _has_math(program) and _has_equations(data):  # It would drop them, and leave no trace.
        raise Refusal("needs_libreoffice", f"The file has equations. Install `libreoffice-math`, or save it as {kin}.")
    if sandboxed and not sandbox.is_available():
        raise Refusal("needs_libreoffice", f"{unread} {_NO_SANDBOX}")
    with TemporaryDirectory(prefix="sunray-") as name:
        folder = Path(name)
        (source := folder / f"file.{kind}").write_bytes(data)
        arguments = [_profile(folder), "--headless", "--norestore", f"--infilter={filter}", "--convert-to", kin]
        _run([program, *arguments, source.name], folder, seconds, sandboxed)
        if not (result := source.with_suffix(f".{kin}")).exists():
            cause = f"The file is damaged, or `{_PACKAGES[kin]}` is not installed."
            raise Refusal("damaged_file", f"LibreOffice could not open this `{kind}`. {cause}")
        return result.read_bytes(), kin


def manifest(data: bytes) -> bytes:
    """An OpenDocument file's list of its parts. Any other file has none."""
    archive = ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
    return archive.read(_MANIFEST) if archive and _MANIFEST in archive.namelist() else b""


def _has_math(program: str) -> bool:
    return any(Path(program).resolve().parents[1].glob("*/libsmlo.*"))


def _has_equations(data: bytes) -> bool:
    return b"opendocument.formula" in manifest(data) or rb"\moMath" in data


def _profile(folder: Path) -> str:
    """Makes a new one, so that no file leaves anything for the next. Returns the argument that names it."""
    items = "".join(
        f'<item oor:path="/org.openoffice.Office.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for path, settings in _SETTINGS.items()
        for name, value in settings.items()
    )
    (user := folder / "profile/user").mkdir(parents=True)
    xml = f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    (user / "registrymodifications.xcu").write_text(xml)
    return f"-env:UserInstallation={user.parent.as_uri()}"


def _start(command: list[str], folder: Path, sandboxed: bool) -> subprocess.Popen[bytes]:
    """Without the service's environment, which holds its keys."""
    if sandboxed:
        programs = Path(command[0]).resolve().parent
        installation = programs.parent if programs.name == "program" else programs
        sandbox.confine_this_thread([installation, *map(Path, _SYSTEM_FILES)], [folder, Path(os.devnull)])
    environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder), "TMPDIR": str(folder)}
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, cwd=folder, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)


def _run(command: list[str], folder: Path, seconds: float, sandboxed: bool) -> None:
    with ThreadPoolExecutor(1) as thread:  # It stays confined, so it must do nothing else.
        process = thread.submit(_start, command, folder, sandboxed).result()
    with process:
        try:
            process.wait(max(seconds, 0))
        except subprocess.TimeoutExpired:
            for each in [*(first := psutil.Process(process.pid)).children(recursive=True), first]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            raise Refusal("file_too_large", "LibreOffice took too long over the file.") from None
