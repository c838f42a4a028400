"""The `sunray` command with a Ray of its own."""

import os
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
    server = psutil.Popen([SUNRAY, "serve", config, "--port", str(port)], env=environment, stdin=subprocess.DEVNULL)
    try:
        wait_until(lambda: server.poll() is not None or service.health() == 200, seconds=300)
        yield service
    finally:
        processes = [server, *server.children(recursive=True)]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def test_a_job_is_finished_after_kill_9_without_reading_its_finished_pages_again(private_home, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(
        f"applications: [{{name: ocr, import_path: 'serve_app:build', args: {{engine: embedded, store: {tmp_path}}}}}]"
    )

    def written():
        return {page.name: (page.stat().st_ino, page.stat().st_mtime_ns) for page in tmp_path.rglob("page-*.json")}

    locked = samples.locked_pdf([f"This is page {number}" for number in range(PAGES)], "hunter2")
    with serving(config) as service:
        job = service.submit(locked, headers={"X-Document-Password": "hunter2"}, text_layer="never")
        wait_until(lambda: service.job(job)["pages_done"] >= 2)
    before = written()
    assert 2 <= len(before) < PAGES

    with serving(config) as service:
        pages = service.result(job).json()["pages"]
    assert [page["blocks"][0]["text"] for page in pages] == [f"This is page {number}" for number in range(PAGES)]
    assert before.items() < written().items()


def test_reading_one_file_starts_a_service_prints_only_the_text_and_leaves_no_process(private_home, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('A folder of documents was run.')")
    mark = {"SUNRAY_TEST": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""}
    run = sunray("read", samples.INVOICE, cwd=tmp_path, env=os.environ | mark | {"CUDA_VISIBLE_DEVICES": ""})
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.startswith("# Invoice 2041\n") and run.stdout.endswith("| Mounting rail | 8 | 126.40 |\n")
    wait_until(
        lambda: not any(mark.items() <= (p.info["environ"] or {}).items() for p in psutil.process_iter(["environ"])), 20
    )
