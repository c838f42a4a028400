"""The command. tests/cuda has the checks of a machine with cards."""

import os

import pytest
import yaml

from bench.servers import free_port
from tests.cards import with_nvidia_smi
from tests.service import sunray

pytestmark = pytest.mark.slow


@pytest.fixture
def doctor(tmp_path):
    def run(**args):
        application = {"import_path": "serve_app:build", "args": args | {"store": str(tmp_path)}}
        config = {"http_options": {"port": free_port()}, "applications": [application]}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        environment = os.environ | {"PATH": with_nvidia_smi(tmp_path / "bin", ""), "HF_HUB_OFFLINE": "1"}
        done = sunray("doctor", tmp_path / "config.yaml", env=environment)
        assert "Traceback" not in done.stderr
        return done.returncode, [line for line in done.stdout.splitlines() if line.startswith("FAIL")]

    return run


def test_a_machine_with_no_card_can_serve_the_default_config(doctor):
    assert doctor(engine="auto") == (0, [])


@pytest.mark.parametrize(
    ("args", "remedy"),
    [
        ({"engine": "vllm"}, "Install NVIDIA's driver, 580 or later"),
        ({"replica": 2}, "replica: Extra inputs"),
        ({"engine": "remote", "remote": {"url": f"http://127.0.0.1:{free_port()}"}}, "Start that server first"),
    ],
)
def test_what_could_not_start_exits_with_1_and_a_remedy(doctor, args, remedy):
    status, failures = doctor(**args)
    assert (status, any(remedy in line for line in failures)) == (1, True)
