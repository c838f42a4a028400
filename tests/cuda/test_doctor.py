"""`sunray doctor` beside the official wheel, on machines that differ in one thing each."""

import os
import shutil
import sysconfig
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from bench.servers import free_port
from serve_app.cli.doctor.examination import examine
from tests.cards import listing, with_nvidia_smi
from tests.service import http_server

H100 = listing("H100")


@pytest.fixture
def doctor(tmp_path):
    """With nothing changed, the machine is sound."""
    (weights := tmp_path / "weights").mkdir()
    (weights / "config.json").touch()
    (weights / "model.safetensors").touch()

    def findings(smi=H100, status=0, variables=None, port=None, vllm=None, **args):
        args = {"vllm": {"model": str(weights)} | (vllm or {}), "store": str(tmp_path / "store")} | args
        application = {"import_path": "serve_app:build", "args": args, "runtime_env": {"env_vars": variables or {}}}
        with patch.dict(os.environ, PATH=with_nvidia_smi(tmp_path / "bin", smi, status)):
            os.environ.pop("CUDA_VISIBLE_DEVICES", None)
            return list(examine({"http_options": {"port": port or free_port()}, "applications": [application]}))

    return findings


def failures(findings):
    return {finding.subject: finding.text for finding in findings if finding.status == "FAIL"}


def test_a_sound_machine_gets_a_line_for_each_thing_and_no_failure(doctor):
    findings = {finding.subject: finding for finding in doctor()}
    assert ", ".join(findings) == (
        "config, vLLM, driver, card 0, C compiler, Python.h, weights, Tesseract, LibreOffice, "
        "disk, store, shared memory, port"
    )
    assert failures(findings.values()) == {}
    assert "CUDA 13" in findings["driver"].text
    assert "dtype auto, 104 sequences, 16384 tokens" in findings["card 0"].text


@pytest.mark.parametrize(
    ("machine", "subject", "remedy"),
    [
        ({"smi": listing("H100", driver="550.54.15")}, "driver", "Install 580 or later"),
        ({"smi": "Failed to initialize NVML: Driver/library version mismatch", "status": 18}, "driver", "mismatch"),
        ({"smi": listing("V100")}, "card 0", "T4 or later"),
        ({"smi": listing("T4"), "vllm": {"dtype": "bfloat16"}}, "card 0", "Remove `dtype`"),
        ({"smi": listing("H100", used_mib=40_000)}, "card 0", "End what else uses it"),
        ({"vllm": {"tensor_parallel_size": 2}}, "cards", "needs 2, and 1 can be seen"),
        ({"variables": {"CUDA_VISIBLE_DEVICES": "3"}}, "cards", "CUDA_VISIBLE_DEVICES"),
        ({"variables": {"CC": "false"}}, "C compiler", "build-essential"),
        ({"variables": {"CC": "no-such-compiler"}}, "C compiler", "build-essential"),
        ({"vllm": {"model": "./nowhere"}}, "weights", "config.json"),
        ({"vllm": {"max_num_seq": 8}}, "vLLM", "Did you mean 'max_num_seqs'"),
        ({"gpus_per_replica": 0}, "vLLM", "is for GPUs"),
        ({"variables": {"TRITON_CACHE_DIR": f"{__file__}/triton"}}, "disk", "TRITON_CACHE_DIR"),
        ({"store": f"{__file__}/store"}, "store", "chown"),
    ],
)
def test_a_fault_fails_its_own_line_with_the_remedy(doctor, machine, subject, remedy):
    assert remedy in failures(doctor(**machine))[subject]


def test_missing_headers_name_their_package(doctor, monkeypatch, tmp_path):
    doctor()  # vLLM is imported first.
    monkeypatch.setattr(sysconfig, "get_path", lambda *_: str(tmp_path))
    assert "-dev" in failures(doctor())["Python.h"]


def test_a_container_s_default_shared_memory_is_too_small_for_a_replica_on_two_cards(doctor, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=64 * 2**20))
    assert failures(doctor()) == {}
    assert "--shm-size" in failures(doctor(listing("L4", "L4"), vllm={"tensor_parallel_size": 2}))["shared memory"]


def test_a_port_that_is_taken_fails(doctor):
    with http_server(BaseHTTPRequestHandler) as port:
        assert list(failures(doctor(port=port))) == ["port"]
