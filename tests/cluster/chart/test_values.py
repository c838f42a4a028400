import os
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from deployments.settings import Settings
from serve_app.cli.doctor.examination import checked_settings
from tests.cluster.chart.helm import CHART, CPUS_AND_A_BUCKET, FULL, groups, helm, pods, program, rendered, serve_config
from tests.conftest import ROOT


def settings_of(service) -> Settings:
    return checked_settings(serve_config(service)["applications"][0]["args"])


def test_the_plain_manifest_is_the_default_rendering():
    shipped = list(yaml.safe_load_all((ROOT / "cluster/rayservice.yaml").read_text()))
    assert shipped == list(rendered({}).values()), "Run `helm template sunray cluster/chart > cluster/rayservice.yaml`."


def test_the_values_reach_the_settings_and_the_pods_alike():
    service = rendered(FULL)["RayService", "sunray"]
    settings, gpu = settings_of(service), groups(service)["gpu"]
    assert (settings.model, settings.accelerator_type, settings.max_image_pixels) == (FULL["model"], "H100", 3e8)
    assert (settings.replicas.min_replicas, settings.replicas.initial_replicas) == (2, 2)
    assert settings.replicas.max_replicas == gpu["maxReplicas"] == 3
    assert settings.limits_of("legal").max_jobs == 5
    assert "accelerator_type:H100" in gpu["rayStartParams"]["resources"]
    assert gpu["template"]["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == str(settings.gpus)
    assert gpu["template"]["spec"]["nodeSelector"] == {"card": "h100"}
    assert groups(service)["cpu"]["maxReplicas"] == 9
    for pod in pods(service).values():
        containers = pod["spec"]["initContainers"] + pod["spec"]["containers"]
        assert {container["image"] for container in containers} == {FULL["image"]}
        assert FULL["env"][0] in containers[-1]["env"]
        assert containers[-1]["envFrom"] == FULL["envFrom"]


def test_cpus_and_a_bucket_need_no_card_no_volume_and_no_root():
    [service] = rendered(CPUS_AND_A_BUCKET).values()
    assert (settings_of(service).engine, settings_of(service).store) == ("embedded", "s3://archive/sunray")
    assert list(pods(service)) == ["head", "cpu"]
    assert not {"nvidia.com/gpu", "persistentVolumeClaim:", "initContainers:"} & set(yaml.safe_dump(service).split())


def test_a_release_names_only_its_own_things():
    things = rendered(FULL, release="legal")
    service = things["RayService", "legal"]
    volumes = [volume for pod in pods(service).values() for volume in pod["spec"]["volumes"]]
    claims = {volume["persistentVolumeClaim"]["claimName"] for volume in volumes if "persistentVolumeClaim" in volume}
    assert (
        claims == {name for kind, name in things if kind == "PersistentVolumeClaim"} == {"legal-store", "legal-weights"}
    )

    ingress = things["Ingress", "legal"]["spec"]
    assert ingress["tls"] == [{"hosts": ["ocr.example.com"], "secretName": "legal-tls"}]
    backend = ingress["rules"][0]["http"]["paths"][0]["backend"]["service"]
    assert backend == {"name": "legal-serve-svc", "port": {"number": serve_config(service)["http_options"]["port"]}}

    monitor = things["PodMonitor", "legal"]["spec"]
    for pod in pods(service).values():
        assert monitor["selector"]["matchLabels"] == pod["metadata"]["labels"] | {"ray.io/is-ray-node": "yes"}
        assert monitor["podMetricsEndpoints"][0]["port"] in [p["name"] for p in pod["spec"]["containers"][0]["ports"]]


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"replica": {"max": 2}}, "replica"),
        ({"ingress": {"hosts": ["a"]}}, "hosts"),
        ({"card": "l4"}, "card"),
        ({"replicas": {"min": 9}}, "replicas.min is over"),
        ({"card": "none", "model": "datalab-to/surya-ocr-2"}, "needs a card"),
        ({"keys": {"named": {"Help desk": {}}}}, "Help desk"),
        ({"store": {"url": "/data"}}, "url"),  # Jobs would go with their pod.
        ({"settings": {"store": "/data"}}, "store.url"),
        ({"settings": {"replicas": {"max_replicas": 20}}}, "replicas.max"),
        ({"settings": {"replicas": 2}}, "replicas.max"),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, said):
    done = helm("template", "sunray", CHART, values=values)
    assert (done.returncode, said in done.stderr) == (1, True), done.stderr


@pytest.mark.skipif(os.getuid() != 0, reason="only root can act as both users")
@pytest.mark.parametrize("group", ["head", "gpu", "cpu"])
def test_a_volume_that_its_driver_leaves_to_root_becomes_writable(group):
    pod = pods(rendered({})["RayService", "sunray"])[group]["spec"]
    [first] = pod["initContainers"]
    [mount] = first["volumeMounts"]
    assert [volume["name"] for volume in pod["volumes"] if "persistentVolumeClaim" in volume] == [mount["name"]]

    def run(user, *command, capabilities=()):
        kept = "".join(f",+{name.lower()}" for name in capabilities)
        limits = [f"--reuid={user}", f"--regid={user}", "--clear-groups", f"--bounding-set=-all{kept}"]
        return subprocess.run([program("setpriv"), *limits, *command], capture_output=True).returncode

    with tempfile.TemporaryDirectory() as volume:
        Path(volume).chmod(0o755)
        write = pod["securityContext"]["runAsUser"], "touch", f"{volume}/job"
        assert run(*write) == 1
        command, rights = (
            [word.replace(mount["mountPath"], volume) for word in first["command"]],
            first["securityContext"],
        )
        assert run(rights["runAsUser"], *command) == 0  # A refusal of the new owner does not stop the pod.
        assert run(rights["runAsUser"], *command, capabilities=rights["capabilities"]["add"]) == 0
        assert run(*write) == 0
