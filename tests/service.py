"""Running the service on the tests' cluster, and calling it as a user does."""

import json
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from operator import itemgetter
from pathlib import Path

import httpx
import openai
import ray
from prometheus_client.parser import text_string_to_metric_families
from ray import serve
from ray.serve.context import _get_global_client
from ray.serve.schema import ServeDeploySchema

from tests.samples import data_url

SUNRAY = Path(sys.executable).with_name("sunray")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return result


@contextmanager
def started(command, folder, ready):
    """A server's process, once its log in `folder` has the words `ready`."""
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
        try:
            wait_until(lambda: process.poll() is not None or ready in (folder / "log").read_text())
            assert process.poll() is None, (folder / "log").read_text()[-2000:]
            yield
        finally:
            process.kill()


class Service:
    def __init__(self, name, url):
        self.name, self.url = name, url
        self.http = httpx.Client(base_url=url, timeout=550, trust_env=False)

    def with_key(self, key):
        service = Service(self.name, self.url)
        service.http.headers["X-API-Key"] = key
        return service

    @property
    def handle(self):
        return serve.get_app_handle(self.name)

    def post(self, data, **query):
        return self.http.post("/v1/read", content=data, params=query)

    def pages(self, data, **query):
        return self.post(data, **query).raise_for_status().json()["pages"]

    def submit(self, data, headers=None, **query):
        """The path of a new job."""
        response = self.http.post("/v1/jobs", content=data, params=query, headers=headers)
        assert response.status_code == 202, response.text
        return f"/v1/jobs/{response.json()['id']}"

    def listed(self, **query):
        return self.http.get("/v1/jobs", params=query).raise_for_status().json()

    def job(self, path):
        return self.http.get(path).raise_for_status().json()

    def result(self, path, **query):
        wait_until(lambda: self.job(path)["status"] in ("done", "failed"))
        return self.http.get(f"{path}/result", params=query)

    def replicas(self, deployment):
        details = _get_global_client().get_serve_details()["applications"][self.name]["deployments"]
        return [replica for replica in details.get(deployment, {}).get("replicas", []) if replica["state"] == "RUNNING"]

    def health(self):
        try:
            return self.http.get("/health").status_code
        except httpx.ConnectError:
            return None


@dataclass
class Cluster:
    http_port: int

    def samples(self):
        """A scrape of every node, by metric."""
        token = Path.home() / ".ray/auth_token"
        headers = {"Authorization": f"Bearer {token.read_text().strip()}"} if token.exists() else {}
        found = defaultdict(list)
        for node in filter(itemgetter("Alive"), ray.nodes()):
            scrape = httpx.get(f"http://127.0.0.1:{node['MetricsExportPort']}", headers=headers, trust_env=False)
            for family in text_string_to_metric_families(scrape.raise_for_status().text):
                for sample in family.samples:
                    found[sample.name].append(sample)
        return found

    @contextmanager
    def running(self, application, name):
        serve.run(application, name=name, route_prefix=f"/{name}")
        try:
            yield Service(name, f"http://127.0.0.1:{self.http_port}/{name}")
        finally:
            serve.delete(name)

    @contextmanager
    def deploying(self, config):
        """Submits a parsed config file as `serve run` does. It replaces every application from another config."""
        submit(config)
        try:
            yield Service("ocr", f"http://127.0.0.1:{self.http_port}")
        finally:
            serve.delete("ocr")


def submit(config):
    _get_global_client().deploy_apps(ServeDeploySchema.model_validate(config), _blocking=False)


def dashboard_metrics():
    panels = json.loads((Path(__file__).parents[1] / "cluster/dashboard.json").read_text())["panels"]
    return {name for panel in panels for target in panel["targets"] for name in re.findall(r"ray_\w+", target["expr"])}


def outcome(name="ocr", seconds=500):
    """The application's status, once it is running or has failed to."""

    def settled():
        application = serve.status().applications.get(name)
        return application and application.status in ("RUNNING", "DEPLOY_FAILED") and application

    return wait_until(settled, seconds)


def sunray(*arguments, **options):
    return subprocess.run([SUNRAY, *arguments], capture_output=True, text=True, **options)


def client(service, key="none"):
    http = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{service.url}/v1", api_key=key, max_retries=0, http_client=http)


def image(source):
    return {"type": "image_url", "image_url": {"url": source if isinstance(source, str) else data_url(source)}}


def chat(service, model, *parts, key="none", **options):
    content = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    messages = [{"role": "user", "content": content}]
    return client(service, key).chat.completions.create(model=model, messages=messages, **options)


@contextmanager
def http_server(handler):
    """Serves a `BaseHTTPRequestHandler` on 127.0.0.1, and gives its port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()
