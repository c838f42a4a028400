"""Surya's settings on a real vLLM, with a twin for its weights. What the twin writes means nothing."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests import samples
from tests.service import outcome, wait_until
from tests.twin import build_twin

ON_A_CPU = {
    "enforce_eager": True,  # There are no CUDA graphs.
    "enable_prefix_caching": False,  # Together with multi-token prediction, it calls a Triton kernel.
}


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return str(build_twin(tmp_path_factory.mktemp("twin")))


@pytest.fixture(scope="module")
def twin(cluster, shipped, weights):
    config, application = shipped("surya-24gb.yaml")
    application["runtime_env"] = shipped("granite-cpu.yaml")[1]["runtime_env"]
    application["args"]["gpus_per_replica"] = 0
    application["args"]["vllm"] |= ON_A_CPU | {"model": weights}
    with cluster.deploying(config) as service:
        application = outcome()
        assert application.status == "RUNNING", application.message
        yield service


def batches(cluster):
    """How many prompts `@serve.batch` has taken, and in how many batches, by Ray's own metrics."""
    scrape = httpx.get(f"http://127.0.0.1:{cluster.metrics_port}", trust_env=False).text
    pattern = r'^ray_serve_actual_batch_size_{}\{{[^}}]*WorkerId="(\w+)"[^}}]*\}} (\S+)'
    prompts, counts = (dict(re.findall(pattern.format(name), scrape, re.MULTILINE)) for name in ("sum", "count"))
    return {worker: (float(prompts[worker]), float(counts[worker])) for worker in prompts}


def test_concurrent_requests_share_batches(cluster, twin, weights):
    earlier = batches(cluster)
    files = [samples.pdf(f"Request {number}") for number in range(16)]
    with ThreadPoolExecutor(len(files)) as pool:
        pages = [page for [page] in pool.map(twin.pages, files)]
    assert [(page["model"], page["error"]) for page in pages] == [(weights, None)] * 16
    assert all(0 < block["confidence"] < 1 for page in pages for block in page["blocks"])
    assert any(page["blocks"] for page in pages)

    [count] = wait_until(
        lambda: [n for key, (sent, n) in batches(cluster).items() if sent == 16 and key not in earlier]
    )
    print(f"16 requests went in {count:.0f} batches")
    assert count < 16


def test_a_full_page_fits_surya_s_limits(twin):
    [page] = twin.pages(samples.pdf("A poster", size=(2400, 3400)))
    assert page["error"] is None


def test_the_layout_schema_constrains_the_answer(twin):
    [page] = twin.pages(samples.pdf("Layout"), mode="layout")
    assert page["error"] is None
    assert not any("no usable box" in warning for warning in page["warnings"])


def test_health_fails_when_the_engine_dies(twin):
    [core] = [process for process in psutil.Process().children(recursive=True) if "EngineCor" in process.name()]
    assert twin.health() == 200
    core.kill()
    wait_until(lambda: twin.health() == 503)
