"""`helm install` into a real API server, which has KubeRay's and the Prometheus Operator's definitions."""

import uuid

import pytest
import yaml

from tests.cluster.chart.api_server import api_server
from tests.cluster.chart.helm import CHART, CPUS_AND_A_BUCKET, FULL, helm, pods, rendered, serve_config
from tests.conftest import ROOT

PATHS = {
    "PersistentVolumeClaim": "/api/v1/namespaces/{}/persistentvolumeclaims",
    "Pod": "/api/v1/namespaces/{}/pods",
    "Secret": "/api/v1/namespaces/{}/secrets",
    "Ingress": "/apis/networking.k8s.io/v1/namespaces/{}/ingresses",
    "RayService": "/apis/ray.io/v1/namespaces/{}/rayservices",
    "PodMonitor": "/apis/monitoring.coreos.com/v1/namespaces/{}/podmonitors",
    "PrometheusRule": "/apis/monitoring.coreos.com/v1/namespaces/{}/prometheusrules",
}


class Namespace:
    def __init__(self, server, security="baseline"):
        self.server, self.name = server, uuid.uuid4().hex
        labels = {"pod-security.kubernetes.io/enforce": security}
        server.create("/api/v1/namespaces", {"metadata": {"name": self.name, "labels": labels}}).raise_for_status()

    def helm(self, *arguments, values=None):
        return helm(*arguments, "--namespace", self.name, values=values, kubeconfig=self.server.kubeconfig)

    def install(self, values, *flags):
        done = self.helm("upgrade", "--install", "sunray", CHART, *flags, values=values)
        assert (done.returncode, done.stderr) == (0, "")  # The server's warnings come there too.
        return done.stdout

    def create(self, kind, thing, **query):
        return self.server.create(PATHS[kind].format(self.name), thing, **query)

    def all(self, kind):
        return {thing["metadata"]["name"]: thing for thing in self.server.get(PATHS[kind].format(self.name))["items"]}

    def refusals_of_pods(self):
        """A RayService's definition checks little of its pods, so they are tried as KubeRay would make them."""
        answers = [
            self.create("Pod", pod | {"metadata": pod["metadata"] | {"name": name}}, dryRun="All")
            for name, pod in pods(self.all("RayService")["sunray"]).items()
        ]
        return [answer.json()["message"] for answer in answers if not answer.is_success]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not (definitions := sorted((ROOT.parent / "shared/schemas").glob("*.yaml"))):
        pytest.skip("there is no ../shared/schemas")
    with api_server(tmp_path_factory.mktemp("kubernetes")) as server:
        for path in definitions:
            server.define(yaml.load(path.read_text(), yaml.CSafeLoader))
        yield server


@pytest.fixture
def namespace(server):
    return Namespace(server)


@pytest.mark.parametrize("values", [{}, FULL, CPUS_AND_A_BUCKET], ids=["default", "full", "cpus"])
def test_the_server_knows_every_field_and_keeps_every_object(namespace, values):
    things = rendered(values)
    for (kind, _), thing in things.items():
        answer = namespace.create(kind, thing, dryRun="All")
        assert answer.is_success, answer.text
    assert "create secret generic" in namespace.install(values)
    assert all(name in namespace.all(kind) for kind, name in things)
    assert namespace.refusals_of_pods() == []


def test_the_server_would_notice_a_misspelt_field(namespace):
    service = rendered({})["RayService", "sunray"]
    service["spec"]["serveConfig2"] = ""
    assert "unknown field" in namespace.create("RayService", service).text


def test_without_chown_the_pods_suit_a_restricted_namespace(server):
    namespace = Namespace(server, "restricted")
    namespace.install({})
    assert ["chown" in refusal for refusal in namespace.refusals_of_pods()] == [True] * 3
    namespace.install({"chownVolumes": False})
    assert namespace.refusals_of_pods() == []


def test_the_store_outlives_an_upgrade_and_an_uninstall(namespace):
    def store():
        metadata = namespace.all("PersistentVolumeClaim")["sunray-store"]["metadata"]
        return metadata["uid"], metadata.get("deletionTimestamp")

    namespace.install({})
    first = store()
    namespace.install({"replicas": {"max": 2}})
    [application] = serve_config(namespace.all("RayService")["sunray"])["applications"]
    assert application["args"]["replicas"]["max_replicas"] == 2
    assert namespace.helm("uninstall", "sunray").returncode == 0
    assert (namespace.all("RayService"), store()) == ({}, first)


def test_the_chart_takes_over_what_the_plain_manifest_made(namespace):
    for thing in yaml.safe_load_all((ROOT / "cluster/rayservice.yaml").read_text()):
        namespace.create(thing["kind"], thing).raise_for_status()
    before = namespace.all("PersistentVolumeClaim")["sunray-store"]["metadata"]["uid"]
    namespace.install({"image": "sunray:new"}, "--take-ownership", "--force-conflicts")
    assert namespace.all("PersistentVolumeClaim")["sunray-store"]["metadata"]["uid"] == before
    assert pods(namespace.all("RayService")["sunray"])["head"]["spec"]["containers"][0]["image"] == "sunray:new"


def test_an_empty_key_is_refused_since_it_would_leave_the_service_open(namespace):
    for name, key in {"empty": "", "sound": "secret"}.items():
        namespace.create("Secret", {"metadata": {"name": name}, "stringData": {"api-key": key}}).raise_for_status()
    assert (
        "Anyone could call" in namespace.helm("install", "sunray", CHART, values={"keys": {"secret": "empty"}}).stderr
    )
    assert namespace.all("RayService") == {}
    assert "create secret" not in namespace.install({"keys": {"secret": "sound"}})
