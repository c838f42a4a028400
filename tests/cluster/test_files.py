"""What an operator applies is valid, as far as that can be told with no Docker, Kubernetes or cloud."""

import json
import shlex

import jsonschema
import pytest
import ray
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.serve.schema import ServeDeploySchema

from deployments.settings import Batching, Settings
from tests.conftest import ROOT

CLAIM, SERVICE = yaml.safe_load_all((ROOT / "cluster/rayservice.yaml").read_text())
CONFIGS = {path.name: path.read_text() for path in (ROOT / "serve_config.yaml", *sorted(ROOT.glob("configs/*")))}


@pytest.mark.parametrize("text", [*CONFIGS.values(), SERVICE["spec"]["serveConfigV2"]], ids=[*CONFIGS, "RayService"])
def test_a_config_passes_ray_s_schema_and_our_settings(text):
    [application] = ServeDeploySchema.model_validate(yaml.safe_load(text)).applications
    assert (application.name, application.import_path) == ("ocr", "serve_app:build")
    assert Settings(**application.args).model_fields_set == set(application.args)
    assert all(Batching(**deployment.user_config) for deployment in application.deployments)


def closed(schema):
    """Kubernetes drops a field that it does not know, so a misspelt one must fail here."""
    if not isinstance(schema, dict):
        return schema
    schema = {key: closed(value) for key, value in schema.items()}
    return (
        {"additionalProperties": False} | schema
        if schema.get("type") == "object" and "properties" in schema
        else schema
    )


def test_the_manifest_passes_kuberay_s_schema():
    path = ROOT.parent / "shared/schemas/ray.io_rayservices.yaml"
    if not path.exists():
        pytest.skip("there is no ../shared/schemas")
    [version] = [v for v in yaml.safe_load(path.read_text())["spec"]["versions"] if v["name"] == "v1"]
    validator = jsonschema.Draft4Validator(closed(version["schema"]["openAPIV3Schema"]))
    assert [error.message for error in validator.iter_errors(SERVICE)] == []
    assert not validator.is_valid(SERVICE | {"spec": SERVICE["spec"] | {"serveConfig2": ""}})


def test_the_manifest_has_our_ray_and_the_resource_that_its_config_asks_for():
    cluster = SERVICE["spec"]["rayClusterConfig"]
    [resources] = shlex.split(cluster["headGroupSpec"]["rayStartParams"]["resources"])
    args = yaml.safe_load(SERVICE["spec"]["serveConfigV2"])["applications"][0]["args"]
    assert (cluster["rayVersion"], list(json.loads(resources))) == (ray.__version__, [args["cpu_node_resource"]])


def test_the_vm_file_passes_ray_s_validator():
    config = prepare_config(yaml.safe_load((ROOT / "cluster/vms.yaml").read_text()))
    validate_config(config)
    assert config["head_setup_commands"] == config["worker_setup_commands"] == []
