"""The remote engine in front of a real `vllm serve` of Granite-Docling."""

import pytest

from bench.servers import vllm_serve
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.settings import Settings
from serve_app import build
from tests import samples
from tests.service import wait_until


@pytest.fixture
def server(shipped, private_home):
    environment = shipped("granite-cpu.yaml")[1]["runtime_env"]["env_vars"]
    with vllm_serve(
        [GRANITE_DOCLING.id, "--dtype=float32", "--enforce-eager", "--max-num-seqs=4"], environment
    ) as server:
        yield server.process, server.url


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
        wait_until(lambda: service.health() == 503, 30)
        assert "did not answer" in service.pages(samples.pdf("Nobody home"))[0]["error"]
