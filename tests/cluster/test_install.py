"""The service as someone without the checkout runs it."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bench.servers import free_port
from serve_app.cli.launch import RAY_ENVIRONMENT
from tests import samples
from tests.conftest import ROOT
from tests.service import Service, wait_until

UV = Path(sys.executable).with_name("uv")


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(_folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"sunray-ocr @ git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def shared_environment(tmp_path_factory):
    """Compiling the dependencies is the slow part, so that is done once."""
    uv("venv", "--python", sys.executable, folder := tmp_path_factory.mktemp("environment"))
    return folder


@pytest.fixture
def environment(shared_environment):
    yield shared_environment
    uv("pip", "uninstall", "--python", shared_environment, "sunray-ocr")


@pytest.mark.parametrize(
    ("source", "command"), [(wheel, "sunray serve --port {port}"), (git_url, "serve run --address local config.yaml")]
)
def test_an_installed_copy_serves_the_default_config(source, command, environment, tmp_path, private_home):
    # `--exact` removes whatever this source does not ask for.
    uv("pip", "install", "--exact", "--python", environment, "--constraint", ROOT / "constraints.txt", source(tmp_path))

    config = yaml.safe_load((ROOT / "serve_config.yaml").read_text())
    config["http_options"]["port"] = port = free_port()
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    server = subprocess.Popen(
        [environment / "bin" / command.split()[0], *command.format(port=port).split()[1:]],
        cwd=tmp_path,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": "", "RAY_ADDRESS": "local"},
    )
    try:
        service = Service("ocr", f"http://127.0.0.1:{port}")
        wait_until(lambda: server.poll() is not None or service.health() == 200, seconds=300)
        assert service.post(samples.INVOICE.read_bytes(), format="markdown").text.startswith("# Invoice 2041\n")
        assert service.http.get("/web/app.js").status_code == 200
    finally:
        server.send_signal(signal.SIGTERM)
        server.wait()


def test_the_docs_give_serve_run_the_settings_that_our_commands_give_ray():
    stated = dict(re.findall(r"(RAY_\w+)=(\S+)", (ROOT / "docs/settings.md").read_text()))
    only_ours = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0", "RAY_ENABLE_AUTO_CONNECT": "0"}
    assert stated | only_ours == RAY_ENVIRONMENT
