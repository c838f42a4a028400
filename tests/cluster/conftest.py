"""A head with no GPU and two workers with two each, all on 127.0.0.1. The GPUs are only counted."""

import os
from contextlib import contextmanager

import pytest
import ray
from ray import cluster_utils, serve

from bench.servers import free_port
from tests.conftest import ROOT
from tests.directors import RayDirector
from tests.service import Cluster, outcome, wait_until


class Nodes:
    def __init__(self):
        config = {"enable_worker_prestart": False, "metrics_report_interval_ms": 2000}
        head = {"num_cpus": 4, "resources": {"sunray_cpu": 9}, "include_dashboard": False, "_system_config": config}
        self._ray = cluster_utils.Cluster(initialize_head=True, head_node_args=head | {"object_store_memory": 2**29})
        self.address, self.workers = self._ray.address, {}

    def add(self, devices, accelerator):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CUDA_VISIBLE_DEVICES", devices)
            resources = {f"accelerator_type:{accelerator}": 1}
            self.workers[devices] = self._ray.add_node(num_cpus=4, num_gpus=2, resources=resources)

    def kill(self, devices):
        """Ray counts a killed node's GPUs until it has missed several heartbeats, and so would the next test."""
        self._ray.remove_node(self.workers.pop(devices), allow_graceful=False)
        wait_until(lambda: ray.cluster_resources()["GPU"] == 2 * len(self.workers))

    def shutdown(self):
        self._ray.shutdown()


@pytest.fixture(scope="package")
def nodes(private_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.fspath(ROOT))
        nodes = Nodes()
        nodes.add("0,1", "L4")
        nodes.add("2,3", "H100")
        yield nodes
        nodes.shutdown()


@pytest.fixture(scope="package")
def cluster(nodes):
    cluster = Cluster(http_port=free_port())
    ray.init(address=nodes.address)
    serve.start(proxy_location="HeadOnly", http_options={"host": "127.0.0.1", "port": cluster.http_port})
    yield cluster
    serve.shutdown()
    ray.shutdown()


@pytest.fixture(scope="package")
def ray_director(cluster):
    return RayDirector(name="script")


def config(user_config=None, **args):
    args = {"cpu_node_resource": "sunray_cpu", "rasterizers": 1, "max_batch_size": 2} | args
    deployments = [{"name": "Inference", "user_config": user_config}] if user_config else []
    application = {"name": "ocr", "import_path": "tests.playback:application", "args": args, "deployments": deployments}
    return {"applications": [application]}


@pytest.fixture
def serving(cluster, script):
    @contextmanager
    def serve_config(**args):
        with cluster.deploying(config(**args)) as service:
            assert outcome().status == "RUNNING"
            yield service

    return serve_config
