"""What an operator applies is valid, as far as that can be told with no Docker, Kubernetes or cloud."""

import json
import re
import shlex
from pathlib import Path

import jsonschema
import pytest
import ray
import yaml
from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.serve.schema import ServeDeploySchema

from deployments.settings import Batching, Settings
from tests.conftest import ROOT

*CLAIMS, SERVICE = yaml.safe_load_all((ROOT / "cluster/rayservice.yaml").read_text())
ARGS = yaml.safe_load(SERVICE["spec"]["serveConfigV2"])["applications"][0]["args"]
DOCKERFILE = (ROOT / "cluster/Dockerfile").read_text()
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
    assert (cluster["rayVersion"], list(json.loads(resources))) == (ray.__version__, [ARGS["cpu_node_resource"]])


def pods():
    """By group: its parameters for Ray, its one container, and its claims by where they are mounted."""
    cluster = SERVICE["spec"]["rayClusterConfig"]
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        spec = group["template"]["spec"]
        [container] = spec["containers"]
        claims = {
            volume["name"]: volume.get("persistentVolumeClaim", {}).get("claimName") for volume in spec["volumes"]
        }
        mounts = {mount["mountPath"]: claims[mount["name"]] for mount in container["volumeMounts"]}
        yield group.get("groupName", "head"), (group["rayStartParams"], container, mounts)


PODS = dict(pods())


@pytest.mark.parametrize("group", ["head", "cpu"])
def test_jobs_outlive_a_cluster_and_a_pod_with_no_card_sees_none(group):
    parameters, container, mounts = PODS[group]
    [claim] = [claim for claim in CLAIMS if claim["metadata"]["name"] == mounts[ARGS["store"]]]
    assert claim["spec"]["accessModes"] == ["ReadWriteMany"]
    assert SERVICE["spec"]["rayClusterDeletionDelaySeconds"] >= Settings().page_timeout_s
    assert parameters["num-gpus"] == "0"
    assert {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"} in container["env"]


def test_ray_s_autoscaler_knows_which_group_has_the_card_that_a_replica_asks_for():
    cluster = {"metadata": {"name": "sunray", "namespace": "default"}, "spec": SERVICE["spec"]["rayClusterConfig"]}
    groups = _derive_autoscaling_config_from_ray_cr(cluster)["available_node_types"]
    wanted = {"GPU", f"accelerator_type:{ARGS['accelerator_type']}"}
    assert [name for name, group in groups.items() if wanted <= {r for r, n in group["resources"].items() if n}] == [
        "gpu"
    ]
    assert all(variable["name"] != "NVIDIA_VISIBLE_DEVICES" for variable in PODS["gpu"][1]["env"])


@pytest.mark.parametrize("variable", ["HF_HOME", "VLLM_CACHE_ROOT", "TRITON_CACHE_DIR", "FLASHINFER_WORKSPACE_BASE"])
def test_weights_and_compiled_kernels_outlive_a_pod(variable):
    [folder] = re.findall(rf"\b{variable}=(\S+)", DOCKERFILE)
    assert any(claim and Path(folder).is_relative_to(mount) for mount, claim in PODS["gpu"][2].items())


def test_ray_up_is_given_a_machine_image_and_the_programs_that_it_calls():
    config = yaml.safe_load((ROOT / "cluster/vms.yaml").read_text())
    assert all("ImageId" in kind["node_config"] for kind in config["available_node_types"].values())
    assert {"rsync", "openssh-client"} <= set(DOCKERFILE.partition("apt-get install")[2].partition("&&")[0].split())


def test_both_images_have_libreoffice():
    installed = DOCKERFILE.partition("apt-get install")[2].partition("&&")[0].split()
    assert {"libreoffice-writer", "libreoffice-calc", "libreoffice-impress"} <= set(installed)


def test_the_vm_file_passes_ray_s_validator():
    config = prepare_config(yaml.safe_load((ROOT / "cluster/vms.yaml").read_text()))
    validate_config(config)
    assert config["head_setup_commands"] == config["worker_setup_commands"] == []
