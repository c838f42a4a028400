"""Kubernetes's real API server and etcd, on 127.0.0.1. There is no node and no controller, so no pod runs."""

import secrets
import ssl
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import yaml

from bench.servers import free_port
from tests.cluster.chart.helm import program
from tests.service import wait_until


@dataclass
class ApiServer:
    http: httpx.Client
    kubeconfig: Path

    def create(self, path, thing, **query):
        return self.http.post(path, json=thing, params={"fieldValidation": "Strict"} | query)

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def define(self, definition):
        self.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition).raise_for_status()
        group, plural = definition["spec"]["group"], definition["spec"]["names"]["plural"]
        wait_until(lambda: plural in self.http.get(f"/apis/{group}/v1").text)
        wait_until(lambda: group in self.http.get("/openapi/v3").text)


@contextmanager
def _running(command, options, log):
    arguments = [f"--{name}={value}" for name, value in options.items()]
    with log.open("w") as file, subprocess.Popen([command, *arguments], stdout=file, stderr=file) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def api_server(folder):
    etcd, kube_apiserver, openssl = map(program, ("etcd", "kube-apiserver", "openssl"))
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token = free_port(), secrets.token_hex()
    key, certificate, tokens = folder / "key.pem", folder / "certificate.pem", folder / "tokens.csv"
    subject = ["-subj", "/CN=tests", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = [openssl, "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, *subject]
    subprocess.run(request, check=True, capture_output=True)
    tokens.write_text(f"{token},admin,admin,system:masters\n")

    etcd_options = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
    }
    options = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",  # Any other refuses that address.
        "secure-port": port,
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "token-auth-file": tokens,
        "authorization-mode": "RBAC",
        "service-account-issuer": "https://127.0.0.1",
        "service-account-key-file": certificate,
        "service-account-signing-key-file": key,
        "disable-admission-plugins": "ServiceAccount",  # No controller makes the default account.
        "service-cluster-ip-range": "10.0.0.0/24",
    }
    url, log = f"https://127.0.0.1:{port}", folder / "kube-apiserver.log"
    kubeconfig = {
        "clusters": [{"name": "tests", "cluster": {"server": url, "certificate-authority": str(certificate)}}],
        "users": [{"name": "tests", "user": {"token": token}}],
        "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "tests"}}],
        "current-context": "tests",
    }
    (folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    headers, trust = {"Authorization": f"Bearer {token}"}, ssl.create_default_context(cafile=certificate)

    with ExitStack() as stack:
        stack.enter_context(_running(etcd, etcd_options, folder / "etcd.log"))
        process = stack.enter_context(_running(kube_apiserver, options, log))
        http = stack.enter_context(
            httpx.Client(base_url=url, headers=headers, verify=trust, trust_env=False, timeout=60)
        )

        def is_ready():
            assert process.poll() is None, log.read_text()[-2000:]
            with suppress(httpx.TransportError):
                return http.get("/readyz").is_success

        wait_until(is_ready)
        yield ApiServer(http, folder / "kubeconfig")
