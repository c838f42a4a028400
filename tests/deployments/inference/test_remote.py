"""The remote engine, against a server that misbehaves on demand. tests/real_vllm has the real one."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler
from typing import ClassVar

import pytest

from deployments.inference.engines.remote import RemoteEngine
from deployments.settings import Settings
from serve_app import build
from tests import in_process
from tests.playback import div, grey_pdf
from tests.service import http_server, outcome, wait_until

pytestmark = pytest.mark.slow

SURYA = "datalab-to/surya-ocr-2"
TEXT = "line\u2028separator"


class Server(BaseHTTPRequestHandler):
    faults: ClassVar = []
    bodies: ClassVar = []
    health, checks = 200, 0
    done = threading.Event()

    def do_GET(self):
        Server.checks += 1
        self.reply(Server.health if self.path == "/health" else 200, json.dumps({"data": [{"id": SURYA}]}))

    def do_POST(self):
        Server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        fault = Server.faults.pop(0) if Server.faults else None
        logprobs = {"content": [{"token": div(TEXT), "logprob": 0}]}
        chunks = [{"delta": {"content": div(TEXT)}, "logprobs": logprobs}, {"delta": {}, "finish_reason": "stop"}]
        events = [f"data: {json.dumps({'choices': [chunk]}, ensure_ascii=False)}\n\n" for chunk in chunks]
        if fault == "silence":
            Server.done.wait(30)
        elif isinstance(fault, int):
            self.reply(fault, "no luck")
        elif fault != "hang up":
            self.reply(200, events[0] if fault == "break off" else "".join(events) + "data: [DONE]\n\n")

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture(scope="module")
def url():
    with http_server(Server) as port:
        yield f"http://127.0.0.1:{port}"
        Server.done.set()


@pytest.fixture(scope="module")
def settings(url):
    return Settings(engine="remote", self_test="off", remote={"url": url, "retries": 1, "timeout_s": 2})


@pytest.fixture(scope="module")
def remote(private_home, settings):
    with in_process.running(in_process.application(settings, RemoteEngine, name="local-remote")) as service:
        yield service


def read(service, *faults):
    Server.faults, Server.bodies = list(faults), []
    return service.pages(grey_pdf(10))[0]


@pytest.mark.parametrize("fault", [None, 503, 429, "hang up", "break off", "silence"])
def test_a_page_is_read_despite_a_passing_fault(remote, fault):
    [block] = read(remote, fault)["blocks"]
    assert (block["text"], block["confidence"], len(Server.bodies)) == (TEXT, 1, 2 if fault else 1)
    assert (Server.bodies[0]["model"], Server.bodies[0]["temperature"], Server.bodies[0]["max_tokens"]) == (
        SURYA,
        0,
        12288,
    )


@pytest.mark.parametrize(("fault", "tries", "cause"), [(503, 2, "503"), (400, 1, "no luck"), ("break off", 2, "early")])
def test_retries_are_bounded_and_a_refusal_is_not_retried(remote, fault, tries, cause):
    assert cause in read(remote, *[fault] * 9)["error"]
    assert len(Server.bodies) == tries


def test_health_follows_the_server_s(cluster, settings, monkeypatch):
    Server.faults = []
    with cluster.running(build(settings), "remote") as remote:
        with monkeypatch.context() as patch:
            patch.setattr(Server, "health", 503)
            wait_until(lambda: remote.health() == 503, 30)
        wait_until(lambda: remote.health() == 200, 30)
        Server.checks, started = 0, time.monotonic()
        assert {remote.health() for _ in range(30)} == {200}
        assert Server.checks <= 2 + (time.monotonic() - started)  # Two calls, every two seconds.
        assert read(remote)["blocks"][0]["text"] == TEXT


def test_a_server_with_another_model_stops_the_start(cluster, url):
    args = {"engine": "remote", "model": "deepseek-ai/DeepSeek-OCR", "remote": {"url": url}}
    with cluster.deploying({"applications": [{"name": "ocr", "import_path": "serve_app:build", "args": args}]}):
        assert f"serves ['{SURYA}'], not 'deepseek-ai/DeepSeek-OCR'" in outcome().deployments["Inference"].message
