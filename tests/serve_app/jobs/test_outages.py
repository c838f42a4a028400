"""Jobs on the remote engine, whose server fails for a while, or because of one page."""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler
from typing import ClassVar

import pytest
from PIL import Image

from deployments.inference.engines.remote import RemoteEngine
from deployments.inference.models.surya import BLOCK, LAYOUT
from deployments.settings import DEFAULT_MODEL, Settings
from serve_app.jobs import reading
from tests import in_process
from tests.playback import div, grey_pdf
from tests.service import http_server, wait_until

pytestmark = pytest.mark.slow

POISON = 66  # The grey of a page that takes the server down.
REGIONS = [{"label": "Text", "bbox": f"0 {top} 1000 {top + 400}", "count": 50} for top in (0, 500)]


class Server(BaseHTTPRequestHandler):
    fault = None
    answers_until_fault = 0
    down_for = 0  # Requests.
    greys: ClassVar = []
    ended = threading.Event()

    def do_POST(self):
        image, prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]["content"]
        pixels = Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].partition(",")[2]))).convert("L")
        Server.greys.append(grey := max(pixels.getcolors())[1])
        Server.answers_until_fault -= 1
        Server.down_for = 6 if grey == POISON else Server.down_for - 1
        fault = "hang up" if Server.down_for > 0 else Server.fault if Server.answers_until_fault < 0 else None
        if fault == "hang":
            Server.ended.wait(3)
        elif fault != "hang up":
            text = {LAYOUT: json.dumps(REGIONS), BLOCK: f"<p>grey {grey}</p>"}.get(prompt["text"], div(f"grey {grey}"))
            choice = {"delta": {"content": text}, "finish_reason": None if fault == "break off" else "stop"}
            self.send_response(fault if isinstance(fault, int) else 200)
            self.end_headers()
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def service(private_home):
    with http_server(Server) as port:
        remote = {"url": f"http://127.0.0.1:{port}", "retries": 0, "timeout_s": 1}
        settings = Settings(engine="remote", model=DEFAULT_MODEL, remote=remote, cross_check=False)
        with in_process.running(in_process.application(settings, RemoteEngine, name="outages")) as service:
            yield service
        Server.ended.set()


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(reading, "FIRST_WAIT_S", 0.01)
    Server.fault, Server.down_for, Server.greys = None, 0, []


@pytest.mark.parametrize(
    ("fault", "mode"),
    [*((fault, "page") for fault in ("hang up", "hang", "break off", 504, 500, 401)), ("hang up", "block")],
)
def test_a_job_waits_out_an_outage_and_says_so(service, fault, mode):
    Server.fault, Server.answers_until_fault = fault, 5 if mode == "block" else 1
    job = service.submit(grey_pdf(10, 20, 30, 40), mode=mode)
    status = wait_until(lambda: (status := service.job(job))["waiting_for"] and status)
    assert (status["status"], status["pages_failed"]) == ("running", 0)
    assert "The model's server" in status["waiting_for"]
    Server.fault = None
    pages = service.result(job).json()["pages"]
    assert [{block["text"] for block in page["blocks"]} for page in pages] == [{f"grey {g}"} for g in (10, 20, 30, 40)]
    assert [page["warnings"] for page in pages] == [[]] * 4
    assert service.job(job).items() >= {"waiting_for": None, "pages_failed": 0}.items()


@pytest.mark.parametrize("greys", [(10, 20, POISON, 30, 40, 50), (POISON,)], ids=["among others", "alone"])
def test_a_page_that_always_takes_the_server_down_is_given_up(service, greys):
    job = service.submit(grey_pdf(*greys))
    wait_until(lambda: service.job(job)["expires_at"])
    pages = [service.http.get(f"{job}/pages/{number}").json() for number in range(1, len(greys) + 1)]
    assert [bool(page["error"]) for page in pages] == [grey == POISON for grey in greys]
    assert service.job(job)["pages_failed"] == 1
    assert Server.greys.count(POISON) <= 3 + len(greys)
