"""Bytes are budgeted, in memory and on disk."""

import errno
import http.client
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import httpx
import pymupdf
import pytest

from serve_app.jobs.filesystem import Filesystem
from tests.playback import grey_pdf
from tests.samples import data_url
from tests.service import Service, wait_until

MB = 2**20
JSON = {"Content-Type": "application/json"}
AZURE = "/documentintelligence/documentModels/prebuilt-read:analyze"
STORING = ["/v1/jobs", "/v1/files", "/v1/convert/file/async", "/v1/chunk/hybrid/source/async", AZURE]


def padded(megabytes, grey=10):
    pdf = pymupdf.open(stream=grey_pdf(grey))
    pdf.update_object(xref := pdf.get_new_xref(), "<<>>")
    pdf.update_stream(xref, bytes(int(megabytes * MB)), compress=False)
    return pdf.tobytes()


def in_json(data):
    return json.dumps({"document": {"document_url": data_url(data, "application/pdf")}}).encode()


def answer_to_headers(service, path, size, media_type="application/octet-stream"):
    """The status and `Retry-After` for a request of which no body is sent."""
    url = httpx.URL(service.url + path)
    with closing(http.client.HTTPConnection(url.host, url.port, timeout=30)) as connection:
        connection.request("POST", url.path, headers={"Content-Length": str(size), "Content-Type": media_type})
        response = connection.getresponse()
        return response.status, response.getheader("Retry-After")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to this limit")
def test_a_service_outlives_more_json_than_its_memory_holds(private_home):
    body, count, cap = in_json(padded(24)), 32, 1536 * MB  # All of them would not fit.
    command = [sys.executable, "-m", "tests.serve_app.api.capped", str(cap)]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}  # Each thread's stack counts, and machines differ in cores.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        ThreadPoolExecutor(count) as pool,
        subprocess.Popen(command, cwd=Path(__file__).parents[3], env=environment, **pipes) as process,
    ):
        service = Service("ocr", process.stdout.readline().strip())
        requests = [pool.submit(service.http.post, "/v1/ocr", content=body, headers=JSON) for _ in range(count)]
        wait_until(lambda: sum(request.done() for request in requests) == count - 2, 60)
        print(file=process.stdin, flush=True)
        assert sorted(request.result().status_code for request in requests) == [200] * 2 + [429] * (count - 2)
        assert service.http.post("/v1/ocr", content=body, headers=JSON).json()["pages"][0]["markdown"] == "grey 10"


@pytest.fixture
def small(playing_back_in_process, script, tmp_path):
    with playing_back_in_process("small", store=str(tmp_path), max_request_memory_mb=20, max_store_mb=5) as service:
        yield service


def test_json_waits_for_memory_and_a_file_that_goes_to_disk_does_not(small, script):
    script.reset(held=[10])
    body = in_json(padded(2))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(small.http.post, "/v1/ocr", content=body, headers=JSON)
        wait_until(script.greys_asked)
        for path in ("/v1/ocr", "/v1/chat/completions", "/v1/convert/source", "/v1/api/ai/suya_ocr", AZURE):
            assert answer_to_headers(small, path, len(body), "application/json") == (429, "2")
        assert small.http.post("/v1/ocr", content=iter([body]), headers=JSON).status_code == 429
        large = padded(30, grey=20)
        assert small.post(large).status_code == small.http.post("/ocr/pdf", files={"file": large}).status_code == 200
        script.release()
    assert first.result().status_code == small.http.post("/v1/ocr", content=body, headers=JSON).status_code == 200


@pytest.mark.parametrize(
    ("path", "make"),
    [
        ("/v1/ocr", lambda: {"content": bytes(5 * MB), "headers": {"Content-Type": "multipart/form-data"}}),
        ("/v1/ocr", lambda: {"json": {"pages": [{}] * 100_000}}),
        ("/v1/read", lambda: {"files": {f"field{number}": (None, "x" * (MB - 1)) for number in range(25)}}),
    ],
    ids=["under another type", "many small values", "a form of many fields"],
)
def test_a_body_that_would_never_fit_is_too_large(small, path, make):
    response = small.http.post(path, **make())
    assert (response.status_code, "max_request_memory_mb" in response.text) == (413, True)


def test_jobs_and_files_share_max_store_mb_even_at_once(small):
    data = padded(2)

    def store(path):
        return small.http.post(path, files={"file": data})

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(store, ["/v1/jobs", "/v1/files"] * 3))
    [kept, _] = [answer for answer in answers if answer.is_success]
    assert sum(answer.status_code == 507 for answer in answers) == 4
    assert {answer_to_headers(small, path, 2 * MB) for path in STORING} == {(507, "60")}
    assert small.http.post("/v1/jobs", content=iter([data])).json()["error"]["code"] == "storage_full"
    assert small.http.post("/v1/jobs", content=padded(6)).status_code == 413
    small.http.delete(f"{kept.url}/{kept.json()['id']}").raise_for_status()
    assert store("/v1/files").is_success


def test_the_end_of_a_disk_is_kept_free(playing_back_in_process, script, tmp_path, monkeypatch):
    disk, data, key = SimpleNamespace(total=100 * MB, free=15 * MB), padded(2), {"Idempotency-Key": "1"}
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    with playing_back_in_process("disk", store=str(tmp_path)) as service:
        job = service.submit(note := grey_pdf(10), key)
        assert {answer_to_headers(service, path, 6 * MB) for path in (*STORING, "/v1/read")} == {(507, "60")}
        disk.free = 9 * MB
        assert [service.post(sent).status_code for sent in (iter([data]), note)] == [507, 200]
        assert (service.http.post("/v1/jobs", content=note).status_code, service.submit(note, key)) == (507, job)


def test_a_job_waits_while_the_disk_is_full(playing_back_in_process, script, tmp_path, monkeypatch):
    full, write = ["page-"], Filesystem.write

    def write_if_room(files, path, data):
        if any(name in path for name in full):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(files, path, data)

    monkeypatch.setattr(Filesystem, "write", write_if_room)
    with playing_back_in_process("disk", store=str(tmp_path)) as service:
        job = service.submit(grey_pdf(10), format="text")
        assert "disk is full" in wait_until(lambda: service.job(job)["waiting_for"])
        full.append("data")
        assert service.http.post("/v1/jobs", content=grey_pdf(20)).status_code == 507
        full.clear()
        monkeypatch.setattr("serve_app.jobs.job.LEASE_S", 0)
        assert service.result(job).text == "grey 10\n"
