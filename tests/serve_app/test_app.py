import sys

import pytest
import ray
import yaml
from ray.serve.schema import ServeDeploySchema

from deployments.settings import Settings
from serve_app import build
from tests.conftest import ROOT
from tests.service import outcome

CONFIGS = [ROOT / "serve_config.yaml", *sorted((ROOT / "configs").iterdir())]


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.name)
def test_every_config_serves_ocr_on_this_machine_only(path):
    config = ServeDeploySchema.model_validate(yaml.safe_load(path.read_text()))
    [application] = config.applications
    port = 5002 if path.name == "legacy.yaml" else 8000
    assert (application.name, config.http_options.host, config.http_options.port) == ("ocr", "127.0.0.1", port)
    assert Settings(**application.args).engine in ("auto", "vllm", "remote")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"engine": "embedded", "replica": 2}, "replica\n  Extra inputs are not permitted"),
        ({"model": "surya"}, "must be one of datalab-to/surya-ocr-2"),
    ],
)
def test_a_config_that_cannot_be_served_stops_the_start_and_says_why(cluster, args, message):
    with cluster.deploying({"applications": [{"name": "ocr", "import_path": "serve_app:build", "args": args}]}):
        application = outcome()
        assert application.status == "DEPLOY_FAILED"
        assert message in application.message


def test_a_cluster_with_a_gpu_needs_vllm(cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm", None)  # `make run` may have installed it.
    with pytest.raises(RuntimeError, match=r"vLLM is not installed.*sunray doctor"):
        build(Settings(engine="auto"))


@pytest.mark.parametrize("engine", ["auto", "embedded"])
@pytest.mark.parametrize("named", [{"model": "datalab-to/surya-ocr-2"}, {"vllm": {"model": "weights/surya"}}])
def test_a_named_model_is_never_swapped_for_the_embedded_one(cluster, monkeypatch, engine, named):
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 2})
    with pytest.raises(RuntimeError, match="Set `engine: vllm`, or remove the model"):
        build(Settings(engine=engine, **named))
