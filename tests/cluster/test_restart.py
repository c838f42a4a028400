"""The `sunray` command with a Ray of its own."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager, suppress

import psutil

from bench.servers import free_port
from tests import samples
from tests.service import SUNRAY, Service, sunray, wait_until

PAGES = 16


@contextmanager
def serving(config):
    """Ends with `kill -9` of every process."""
    service = Service("ocr", f"http://127.0.0.1:{(port := free_port())}")
    environment = os.environ | {"RAY_ADDRESS": "local"}
    server = psutil.Popen(
        [SUNRAY, "serve", config, "--port", str(port), "--drain", "6"], env=environment, stdin=subprocess.DEVNULL
    )
    try:
        wait_until(lambda: server.poll() is not None or service.health() == 200, seconds=300)
        yield service, server
    finally:
        processes = [server, *server.children(recursive=True)] if server.poll() is None else []
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def assert_sigterm_lets_requests_finish_or_tells_them_why_not(service, server):
    """A part of the test below, which has a service to end anyway."""
    url, (short, long) = "/v1/read?format=ndjson&text_layer=never", (samples.pdf(*["Ferry"] * n) for n in (4, 600))
    with (
        service.http.stream("POST", url, content=short) as one,
        service.http.stream("POST", url, content=long) as other,
    ):
        server.terminate()
        wait_until(lambda: service.health() == 503, 30)
        assert "shutting down" in service.post(short).json()["error"]["message"]
        finished, cut = ([json.loads(line)["error"] for line in response.iter_lines()] for response in (one, other))
    assert (finished, len(cut), cut[0]) == ([None] * 4, 600, None)
    assert "shutting down" in cut[-1]
    assert server.wait(60) == 0


def test_a_job_is_finished_after_kill_9_without_reading_its_finished_pages_again(private_home, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(
        f"applications: [{{name: ocr, import_path: 'serve_app:build', args: {{engine: embedded, store: {tmp_path}}}}}]"
    )

    def written():
        return {page.name: (page.stat().st_ino, page.stat().st_mtime_ns) for page in tmp_path.rglob("page-*.json")}

    locked = samples.locked_pdf([f"This is page {number}" for number in range(PAGES)], "hunter2")
    with serving(config) as (service, _):
        job = service.submit(locked, headers={"X-Document-Password": "hunter2"}, text_layer="never")
        wait_until(lambda: service.job(job)["pages_done"] >= 2)
    before = written()
    assert 2 <= len(before) < PAGES

    with serving(config) as (service, server):
        pages = service.result(job).json()["pages"]
        assert_sigterm_lets_requests_finish_or_tells_them_why_not(service, server)
    assert [page["blocks"][0]["text"] for page in pages] == [f"This is page {number}" for number in range(PAGES)]
    assert before.items() < written().items()


def test_a_wrong_setting_or_a_port_in_use_ends_the_start_with_one_line(private_home, tmp_path):
    (config := tmp_path / "config.yaml").write_text("applications: [{import_path: 'serve_app:build', args: {dip: 9}}]")
    wrong = sunray("serve", config, timeout=200)
    assert (wrong.returncode, len(wrong.stderr.splitlines()), "dip:" in wrong.stderr) == (1, 1, True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        busy = sunray("serve", "--port", str(port), env=os.environ | {"RAY_ADDRESS": "local"}, timeout=200)
    assert busy.returncode == 1
    assert busy.stderr.splitlines()[-1].startswith(f"127.0.0.1:{port} cannot be opened: Address already in use")


def test_reading_one_file_starts_a_service_prints_only_the_text_and_leaves_no_process(private_home, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('A folder of documents was run.')")
    mark = {"SUNRAY_TEST": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""}
    run = sunray("read", samples.INVOICE, cwd=tmp_path, env=os.environ | mark | {"CUDA_VISIBLE_DEVICES": ""})
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.startswith("# Invoice 2041\n") and run.stdout.endswith("| Mounting rail | 8 | 126.40 |\n")
    wait_until(
        lambda: not any(mark.items() <= (p.info["environ"] or {}).items() for p in psutil.process_iter(["environ"])), 20
    )
