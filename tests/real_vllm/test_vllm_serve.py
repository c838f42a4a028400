"""The remote engine in front of a real `vllm serve` of Granite-Docling."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bench.servers import free_port
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.settings import Settings
from serve_app import build
from tests import samples
from tests.service import Service, wait_until


@pytest.fixture
def server(shipped, private_home):
    port = free_port()
    flags = f"--host 127.0.0.1 --port {port} --dtype float32 --enforce-eager --max-num-seqs 4"
    environment = os.environ | shipped("granite-cpu.yaml")[1]["runtime_env"]["env_vars"]
    command = [Path(sys.executable).with_name("vllm"), "serve", GRANITE_DOCLING.id, *flags.split()]
    with subprocess.Popen(command, env=environment) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            wait_until(lambda: process.poll() is not None or Service("vllm", url).health() == 200, seconds=400)
            yield process, url
        finally:
            process.terminate()


def test_a_page_is_read_and_health_follows_the_server(cluster, server):
    process, url = server
    settings = Settings(engine="remote", model=GRANITE_DOCLING.id, remote={"url": url, "retries": 1})
    with cluster.running(build(settings), "remote") as service:
        [page] = service.pages(samples.INVOICE.read_bytes())
        assert [block["label"] for block in page["blocks"]] == ["SectionHeader", "Text", "Table"]
        assert "| Inverter | 1 | 415.50 |" in page["markdown"]
        assert all(0.7 < block["confidence"] <= 1 for block in page["blocks"])
        assert service.health() == 200

        process.terminate()
        process.wait()
        assert service.health() == 503
        assert "did not answer" in service.pages(samples.pdf("Nobody home"))[0]["error"]
