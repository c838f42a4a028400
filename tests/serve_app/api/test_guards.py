"""The key, the limits and the hosts of a service whose settings name all of them."""

import gzip
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import ClassVar

import httpx
import openai
import pytest
import ray
from PIL import Image

import serve_app.app
from tests import samples
from tests.browser import choose, expect
from tests.playback import div, grey_pdf
from tests.service import chat, http_server, image, sunray, wait_until

pytestmark = pytest.mark.ray

KEY = "open-sesame"
PDF = grey_pdf(10)


class Files(BaseHTTPRequestHandler):
    asked: ClassVar = []

    def do_GET(self):
        Files.asked.append(self.server.server_port)
        _, kind, *port = self.path.split("/")
        self.send_response({"to": 302, "circle": 302, "missing": 404}.get(kind, 200))
        self.send_header("Location", f"http://127.0.0.1:{port[0]}/page" if port else self.path)
        if kind == "gzip":
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress(PDF))
            return
        self.end_headers()
        for _ in range(40 if kind == "slow" else 0):
            self.wfile.write(b" ")
            time.sleep(0.1)
        self.wfile.write(bytes(2**21) if kind == "large" else PDF)


@pytest.fixture(scope="module")
def ports():
    with http_server(Files) as allowed, http_server(Files) as other:
        yield {"allowed": allowed, "other": other}


@pytest.fixture(scope="module")
def guarded(cluster, playing_back, ports):
    limits = {"max_upload_mb": 1, "max_pages": 3, "max_image_pixels": 10**6, "max_requests": 2, "download_timeout_s": 2}
    limits["max_jobs"] = 1
    names = {"allowed_hosts": [f"127.0.0.1:{ports['allowed']}"], "cors_origins": ["http://desk.test"]}
    deploy = serve_app.app._deploy

    def with_key(cls, options, *arguments):
        options["ray_actor_options"]["runtime_env"] = {"env_vars": {"SUNRAY_API_KEY": KEY}}
        return deploy(cls, options, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serve_app.app, "_deploy", with_key)
        application = playing_back(gpus_per_replica=0, legacy_file_field="scan", **limits, **names)
    with cluster.running(application, "guarded") as service:
        service.http.headers["X-API-Key"] = KEY
        yield service


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"X-API-Key": "é".encode()}])
def test_every_route_that_takes_a_document_needs_the_key(guarded, headers):
    paths = guarded.http.get("/openapi.json").json()["paths"]
    with httpx.Client(base_url=guarded.url, headers=headers, trust_env=False) as stranger:
        statuses = [stranger.post(path, files={"file": PDF}).status_code for path in paths if "post" in paths[path]]
        assert set(statuses) == {401}
        stored = [(method, path) for path in paths if "{id}" in path for method in paths[path]]
        assert {stranger.request(*route).status_code for route in stored} == {401}
        assert {stranger.get(path).status_code for path in ("/health", "/v1/models", "/docs", "/", "/web/app.js")} == {
            200
        }
        assert stranger.post("/v1/api/ai/suya_ocr").json()["code"] == 401


def test_the_key_may_be_a_bearer_token(guarded, script):
    assert chat(guarded, "sunray", image(PDF), key=KEY).choices[0].message.content == "grey 10"
    with pytest.raises(openai.AuthenticationError):
        chat(guarded, "sunray", image(PDF), key="wrong")


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(guarded, cluster):
    with socket.create_connection(("127.0.0.1", cluster.http_port), timeout=30) as connection:
        head = f"POST /guarded/v1/read HTTP/1.1\r\nHost: x\r\nX-API-Key: {KEY}\r\nContent-Length: {2**33}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("path", ["/v1/read", "/v1/chat/completions", "/v1/api/ai/suya_ocr"])
def test_an_upload_of_no_stated_length_is_held_to_the_limit(guarded, path):
    response = guarded.http.post(path, content=iter([bytes(2**19)] * 3))
    assert (response.status_code, "max_upload_mb" in response.text) == (413, True)


@pytest.mark.parametrize(
    ("data", "code"),
    [(grey_pdf(1, 2, 3, 4), "too_many_pages"), (samples.saved(Image.new("1", (1001, 1000))), "image_too_large")],
    ids=["pages", "pixels"],
)
def test_too_many_pages_or_pixels_are_refused(guarded, data, code):
    response = guarded.post(data)
    assert (response.status_code, response.json()["error"]["code"]) == (413, code)


def test_the_files_of_a_batch_share_the_limit_on_pages(guarded, script):
    files = [("files", (f"{name}.pdf", grey_pdf(10, 20))) for name in "ab"]
    results = guarded.http.post("/ocr/batch", files=files).json()["results"]
    assert sorted(item["result"]["success"] for item in results) == [False, True]
    assert guarded.http.post("/ocr/pdf", files={"file": grey_pdf(1, 2, 3, 4)}).status_code == 413


def test_a_longer_file_can_be_read_in_parts(guarded, script):
    assert len(guarded.pages(grey_pdf(10, 20, 30, 40), pages="2-")) == 3


def test_a_full_queue_says_when_to_come_back(guarded, script):
    script.reset(held=[10, 20])
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(guarded.pages, grey_pdf(grey)) for grey in (10, 20)]
        wait_until(lambda: len(script.seen("asked")) == 2)
        response, health = guarded.post(PDF), guarded.health()
        script.release()
    assert (response.status_code, response.headers["retry-after"], health) == (429, "2", 200)
    assert [request.result()[0]["markdown"] for request in waiting] == ["grey 10", "grey 20"]
    assert guarded.post(PDF).status_code == 200


def test_a_full_queue_of_jobs_takes_no_more(guarded, script):
    script.reset(held=[10])
    job = guarded.submit(PDF)
    response = guarded.http.post("/v1/jobs", content=PDF)
    guarded.http.delete(job)
    assert (response.status_code, "max_jobs" in response.text) == (429, True)


def test_the_web_page_asks_for_the_key_and_then_the_password(guarded, script, tab):
    script.reset({255: div("<p>Confidential</p>", bbox="0 0 999 999")})
    tab.goto(f"{guarded.url}/")
    choose(tab, "locked.pdf", samples.locked_pdf("Confidential", "hünter2"))
    for asked, typed in [("its key", "no"), ("key is wrong", KEY), ("needs a password", "no"), ("not open", "hünter2")]:
        tab.get_by_label(asked).fill(typed)
        tab.keyboard.press("Enter")
    expect(tab.locator(".block")).to_have_text("Confidential")
    expect(tab.locator("#downloads")).to_be_visible()


def test_the_command_sends_the_key(guarded, script, tmp_path, monkeypatch):
    (file := tmp_path / "page.pdf").write_bytes(PDF)
    refused = sunray("read", file, "--url", guarded.url)
    assert (refused.returncode, "SUNRAY_API_KEY" in refused.stderr) == (1, True)
    monkeypatch.setenv("SUNRAY_API_KEY", KEY)
    assert sunray("read", file, "--url", guarded.url).stdout == "grey 10\n"


@pytest.mark.parametrize("path", ["to/{allowed}", "gzip"])
def test_a_url_on_an_allowed_host_is_fetched(guarded, script, ports, path):
    url = f"http://127.0.0.1:{{allowed}}/{path}".format(**ports)
    assert chat(guarded, "sunray", image(url), key=KEY).choices[0].message.content == "grey 10"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://127.0.0.1:{other}/page", "allowed_hosts"),
        ("http://127.0.0.1:{allowed}/to/{other}", "allowed_hosts"),
        ("http://127.0.0.1:{allowed}@127.0.0.1:{other}/page", "allowed_hosts"),
        ("http://127.0.0.1:{allowed}/circle", "redirects more than"),
        ("http://127.0.0.1:{allowed}/missing", "answered 404"),
        ("http://127.0.0.1:{allowed}/large", "max_upload_mb"),
        ("http://127.0.0.1:{allowed}/slow", "download_timeout_s"),
        (samples.INVOICE.as_uri(), "No path is opened"),
        (str(samples.INVOICE), "No path is opened"),
    ],
)
def test_a_download_is_held_to_the_list_and_the_limits(guarded, ports, url, cause):
    with pytest.raises(openai.APIStatusError, match=cause):
        chat(guarded, "sunray", image(url.format(**ports)), key=KEY)
    assert ports["other"] not in Files.asked


def test_by_default_no_host_and_no_origin_is_allowed(surya, guarded, ports):
    with pytest.raises(openai.BadRequestError, match="allowed_hosts"):
        chat(surya, "sunray", image(f"http://127.0.0.1:{ports['other']}/page"))
    asking = {"Origin": "http://desk.test", "Access-Control-Request-Method": "POST"}
    allowed = [
        s.http.options("/ocr/pdf", headers=asking).headers.get("access-control-allow-origin") for s in (surya, guarded)
    ]
    assert allowed == [None, "http://desk.test"]


def test_a_setting_names_the_legacy_api_s_field(guarded, script):
    assert guarded.http.post("/v1/api/ai/suya_table_rec/", files={"scan": PDF}).json()["code"] == 200


def test_logs_have_the_request_s_id_and_neither_its_text_nor_its_password(guarded, script):
    script.reset({255: [div("<p>Confidential</p>", bbox="0 0 999 999"), ValueError("cannot parse Confidential")]})
    locked = samples.locked_pdf("Confidential", "hunter2")
    responses = [
        guarded.http.post("/v1/read", content=locked, headers={"X-Document-Password": "hunter2"}) for _ in "12"
    ]
    assert all("Confidential" in response.text for response in responses)

    folder = Path(ray._private.worker.global_worker.node.get_logs_dir_path())

    def logs():
        files = [*folder.glob("serve/*"), *folder.glob("worker-*")]
        return "".join(file.read_text(errors="replace") for file in files)

    failed = responses[1].headers["x-request-id"]
    wait_until(lambda: f"{failed} -- POST" in logs() and f"{failed} -- Page 1 failed: ValueError" in logs())
    assert [secret for secret in ("Confidential", "hunter2", KEY) if secret in logs()] == []
