"""LibreOffice, which turns a file of an older or another suite's format into one that we read."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from deployments.errors import Refusal
from deployments.native.kinds import Kind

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
_SETTINGS = {
    "Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "BlockUntrustedRefererLinks": "true",
        "DisableActiveContent": "true",
    },
    "Writer/Content/Update": {"Link": "2"},  # Never. Each program numbers its choices differently.
    "Calc/Content/Update": {"Link": "1"},
    "Calc/Formula/Load": {"OOXMLRecalcMode": "1", "ODFRecalcMode": "1"},  # Never: the stored values are the file's.
}


def converted(data: bytes, kind: Kind, seconds: float) -> tuple[bytes, Kind]:
    kin, filter = FILTERS[kind]
    install = f"Install LibreOffice (Debian's `{_PACKAGES[kin]}`), or save the file as {kin}."
    if not (program := shutil.which("soffice")):
        raise Refusal("unknown_format", f"The file is `{kind}`, which this service cannot read. {install}")
    with TemporaryDirectory(prefix="sunray-") as name:
        folder = Path(name)
        (source := folder / f"file.{kind}").write_bytes(data)
        arguments = [_profile(folder), "--headless", "--norestore", f"--infilter={filter}", "--convert-to", kin]
        _run([program, *arguments, source.name], folder, seconds)
        if not (result := source.with_suffix(f".{kin}")).exists():
            cause = f"The file is damaged, or `{_PACKAGES[kin]}` is not installed."
            raise Refusal("damaged_file", f"LibreOffice could not open this `{kind}`. {cause}")
        return result.read_bytes(), kin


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


def _run(command: list[str], folder: Path, seconds: float) -> None:
    """Without the service's environment, which holds its keys."""
    environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder), "TMPDIR": str(folder)}
    quiet = subprocess.DEVNULL
    with psutil.Popen(command, cwd=folder, env=environment, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            process.wait(max(seconds, 0))
        except psutil.TimeoutExpired:
            for each in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            raise Refusal("file_too_large", "LibreOffice took too long over the file.") from None
