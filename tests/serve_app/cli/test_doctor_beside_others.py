"""What `sunray doctor` says of a service that holds its port, and of the optional programs."""

import os
from http.server import BaseHTTPRequestHandler

import httpx
import pytest

from bench.servers import free_port
from serve_app.cli.doctor.examination import examine
from serve_app.pipeline.workers import Readiness
from tests.cards import listing, with_nvidia_smi
from tests.in_process import LocalWorkers
from tests.service import http_server


@pytest.fixture
def doctor(tmp_path, monkeypatch):
    def lines(service=None, port=None, smi="", **args):
        monkeypatch.setenv("PATH", with_nvidia_smi(tmp_path / "bin", smi).partition(os.pathsep)[0])
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        url = httpx.URL(service.url if service else f"http://127.0.0.1:{port or free_port()}")
        application = {"import_path": "serve_app:build", "route_prefix": url.path}
        application["args"] = args | {"store": str(tmp_path)}
        config = {"http_options": {"port": url.port}, "applications": [application]}
        return [" ".join(str(finding).split()) for finding in examine(config)]

    return lines


def about(subject, lines):
    return [line for line in lines if line.partition(" ")[2].startswith(subject)]


def test_a_healthy_sunray_on_the_port_is_reported_and_fails_nothing(doctor, embedded):
    lines = doctor(embedded)
    [service] = about("service", lines)
    assert service.startswith("ok service Sunray")
    assert "is healthy, and reads with PP-OCR" in service
    assert not [line for line in lines if line.startswith("FAIL")]


def test_a_sunray_that_runs_another_config_is_told_apart(doctor, surya):
    state, difference = about("service", doctor(surya, engine="embedded"))
    assert "surya-ocr-2 on the vllm engine" in state
    assert difference.startswith("warn service This config names PP-OCR")


def test_the_memory_that_a_running_sunray_holds_does_not_fail_its_card(doctor, surya, tmp_path):
    machine = {"smi": listing("H100", used_mib=70_000), "engine": "vllm", "vllm": {"model": str(tmp_path)}}
    assert about("card 0", doctor(**machine))[0].startswith("FAIL")
    assert about("card 0", doctor(surya, **machine))[0].startswith("ok")


def test_a_sunray_that_cannot_read_fails(doctor, playing_back_in_process, monkeypatch):
    async def down(_):
        return Readiness(ready=False, readers=0, self_test=None, warnings=["The engine has died."])

    with playing_back_in_process("doctor") as service:
        monkeypatch.setattr(LocalWorkers, "readiness", down)
        state, warning, *_ = about("service", doctor(service))
    assert state.startswith("FAIL service")
    assert warning == "warn service The engine has died."


def test_another_program_on_the_port_still_fails(doctor):
    with http_server(BaseHTTPRequestHandler) as port:
        lines = doctor(port=port)
    assert about("port", lines)[0].startswith("FAIL")
    assert not about("service", lines)


def test_libreoffice_is_found_or_its_packages_are_named(doctor, tmp_path):
    [line] = about("LibreOffice", doctor())
    assert line.startswith("warn")
    assert "apt install libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-math" in line
    (tmp_path / "bin/soffice").touch(mode=0o755)
    assert about("LibreOffice", doctor())[0].startswith(f"ok LibreOffice {tmp_path}/bin/soffice")


def test_tesseract_s_languages_are_listed_or_their_packages_are_named(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    [line] = about("Tesseract", doctor())
    assert line.startswith("warn")
    assert "apt install tesseract-ocr-eng" in line
    (tmp_path / "hin.traineddata").touch()
    assert about("Tesseract", doctor()) == ["ok Tesseract Has the data for hin."]
