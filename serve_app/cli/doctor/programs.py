"""The optional programs. Without them the service starts, but reads less."""

import shutil

from deployments.embedded.ocr.languages import package
from deployments.embedded.ocr.tesseract import Tesseract
from serve_app.cli.doctor.finding import Finding


def libreoffice() -> Finding:
    if path := shutil.which("soffice"):
        return Finding("ok", "LibreOffice", f"{path} converts older Office files, OpenDocument and RTF.")
    lack = "Not installed, so older Office files, OpenDocument and RTF are refused."
    remedy = "Install it (`apt install libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-math`)."
    return Finding("warn", "LibreOffice", f"{lack} {remedy}")


def tesseract(reads_scans: bool) -> Finding:
    """`reads_scans` is false beside a model, where the embedded reader only assists."""
    if languages := Tesseract().installed:
        return Finding("ok", "Tesseract", f"Has the data for {', '.join(sorted(languages))}.")
    if not reads_scans:
        return Finding("ok", "Tesseract", "Has no language's data, and the model needs none.")
    lack = "Has no language's data, so English scans are read more slowly, and scripts such as Cyrillic not at all."
    remedy = f"Install each language that you need (`apt install {package('eng')} {package('rus')}`)."
    return Finding("warn", "Tesseract", f"{lack} {remedy}")
