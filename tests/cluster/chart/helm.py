"""Rendering the chart, and finding things in what it renders."""

import os
import shutil
import subprocess

import pytest
import yaml

from tests.conftest import ROOT

CHART = ROOT / "cluster/chart"

# Every value that adds something.
FULL = {
    "image": "registry.example.com/sunray:1",
    "imagePullSecrets": [{"name": "registry"}],
    "card": "H100",
    "model": "lightonai/LightOnOCR-3-4B",
    "replicas": {"min": 2, "max": 3},
    "keys": {"secret": "team-keys", "named": {"legal": {"max_jobs": 5}, "help_desk": {}}},
    "store": {"size": "1Ti", "storageClass": "nfs"},
    "weights": {"size": "50Gi", "storageClass": "fast"},
    "ingress": {"host": "ocr.example.com", "className": "nginx", "annotations": {"example.com/issuer": "acme"}},
    "monitoring": {"enabled": True, "labels": {"release": "prometheus"}},
    "settings": {"max_image_pixels": 300_000_000, "vllm": {"tensor_parallel_size": 2}},
    "env": [{"name": "AWS_REGION", "value": "eu-west-1"}],
    "envFrom": [{"secretRef": {"name": "bucket"}}],
    "serviceAccountName": "reader",
    "pods": {"gpu": {"nodeSelector": {"card": "h100"}}, "cpu": {"max": 9}},
}
CPUS_AND_A_BUCKET = {"card": "none", "store": {"url": "s3://archive/sunray"}}


def program(name):
    return shutil.which(name) or pytest.skip(f"there is no `{name}` on PATH")


def helm(*arguments, values=None, kubeconfig=os.devnull):
    """Never with the user's own cluster."""
    command = [program("helm"), *arguments, *([] if values is None else ["--values", "-"])]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HELM_")}
    environment["KUBECONFIG"] = str(kubeconfig)
    return subprocess.run(command, input=yaml.safe_dump(values), env=environment, capture_output=True, text=True)


def rendered(values, release="sunray"):
    """By kind and name."""
    done = helm("template", release, CHART, "--namespace", "ocr", values=values)
    assert done.returncode == 0, done.stderr
    return {(thing["kind"], thing["metadata"]["name"]): thing for thing in yaml.safe_load_all(done.stdout)}


def serve_config(service):
    return yaml.safe_load(service["spec"]["serveConfigV2"])


def groups(service):
    cluster = service["spec"]["rayClusterConfig"]
    return {"head": cluster["headGroupSpec"]} | {group["groupName"]: group for group in cluster["workerGroupSpecs"]}


def pods(service):
    return {name: group["template"] for name, group in groups(service).items()}
