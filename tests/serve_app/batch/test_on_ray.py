import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
import ray
import yaml

from deployments.settings import Settings
from serve_app.batch.order import Order
from serve_app.batch.run import planned
from serve_app.batch.sources import Listing
from serve_app.cli.batch_report import BatchReport
from serve_app.cli.batch_run import read_on_ray
from tests import samples
from tests.conftest import ROOT
from tests.playback import grey_pdf
from tests.serve_app.batch.archives import fill, rows
from tests.serve_app.batch.fragile import TOO_BIG
from tests.service import SUNRAY, sunray, wait_until

pytestmark = pytest.mark.ray


def title(process):
    with suppress(psutil.NoSuchProcess):
        return "".join(process.cmdline()[:1])
    return ""


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_slow_file_holds_up_no_other_and_killed_workers_lose_and_double_nothing(cluster, script, tmp_path):
    short = {f"{grey}.pdf": grey_pdf(grey) for grey in range(20, 50)}
    source, out = fill(tmp_path / "in", {"long.pdf": grey_pdf(10, 11, 12)} | short), tmp_path / "out"
    order, settings, report = Order(str(out)), Settings(gpus_per_replica=0, pages_in_flight=4), BatchReport()
    long_first = sorted(Listing(str(source), str(out), report.warn), key=lambda entry: entry.name != "long.pdf")

    def read():
        with planned(order, settings, long_first) as run:
            read_on_ray(run, order, settings, lambda _: script.make_engine(), report)

    def kill_and_wait_for_another_try(pid):
        tries = script.greys_asked().count(10)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: reading.done() or script.greys_asked().count(10) > tries)

    script.reset(held=[10])
    with ThreadPoolExecutor() as threads:
        reading = threads.submit(read)
        try:
            wait_until(lambda: reading.done() or rows(out).keys() == short.keys())
            assert not reading.done(), reading.result()
            assert {10, 11, 12} <= set(script.greys_asked())  # Its later pages do not wait for its first.
            kill_and_wait_for_another_try(script.seen("pids")[-1])
            [file_worker] = [one for one in psutil.Process().children(recursive=True) if "Map(_ReadFile)" in title(one)]
            kill_and_wait_for_another_try(file_worker.pid)
        finally:
            script.release()
        reading.result()
    found = rows(out)
    assert (found.keys(), report.read, report.failed) == ({"long.pdf", *short}, 31, 0)
    assert [block["text"] for block in found["long.pdf"]["blocks"]] == ["grey 10", "grey 11", "grey 12"]
    assert sorted(grey for grey in script.greys_asked() if 20 <= grey < 50) == list(range(20, 50))


def test_a_killed_driver_ends_its_ray_and_a_run_on_a_cluster_does_the_rest(cluster, bucket, tmp_path):
    files = {f"{number}.pdf": samples.pdf(f"Letter {number} of the harbour") for number in range(24)}
    source, out, config = fill(f"{bucket}/in", files), f"{bucket}/out", tmp_path / "config.yaml"
    credentials = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    application = {"import_path": "serve_app:build", "args": {"engine": "embedded", "replicas": 1}}
    config.write_text(yaml.safe_dump({"applications": [application | {"runtime_env": {"env_vars": credentials}}]}))
    command = "batch", source, "-o", out, "--config", config

    with psutil.Popen([SUNRAY, *command], stdin=subprocess.DEVNULL) as driver:
        try:
            wait_until(lambda: driver.poll() is not None or rows(out))
            its_ray = driver.children(recursive=True)
            agents = [process for process in its_ray if "Agent" in title(process)]
        finally:
            driver.kill()
    wait_until(lambda: not any(is_running(process) for process in its_ray if process not in agents))
    for agent in filter(is_running, agents):  # Ray's two agents spend a minute trying to report the death.
        agent.kill()
    before = rows(out)
    assert 0 < len(before) < len(files)

    run = sunray(*command, "--address", ray.get_runtime_context().gcs_address)
    assert run.returncode == 0, run.stderr
    assert f"Read {len(files) - len(before)} file(s)" in run.stderr
    found = rows(out)
    assert {name: row["markdown"].strip("#\n ") for name, row in found.items()} == {
        f"{number}.pdf": f"Letter {number} of the harbour" for number in range(24)
    }


def test_a_file_that_kills_its_worker_fails_alone_and_no_process_outlives_the_run(private_home, tmp_path):
    files = {name: samples.pdf("A letter") for name in ("a.pdf", TOO_BIG, "b.pdf")}
    source = fill(tmp_path / "in", files | {"list": "\n".join(files).encode()})
    application = {"import_path": "serve_app:build", "args": {"engine": "embedded", "replicas": 1, "rasterizers": 1}}
    application["runtime_env"] = {"worker_process_setup_hook": "tests.serve_app.batch.fragile.set_up"}
    (config := tmp_path / "config.yaml").write_text(yaml.safe_dump({"applications": [application]}))
    command = SUNRAY, "batch", source / "list", "-o", tmp_path / "out", "--config", config
    seen = set()

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            seen.update(driver.children(recursive=True))
        return driver.poll() is not None

    with psutil.Popen(command, stdin=subprocess.DEVNULL, env=os.environ | {"PYTHONPATH": str(ROOT)}) as driver:
        try:
            wait_until(has_ended, 400)
            left = [title(process) for process in seen if is_running(process)]
        finally:
            for process in filter(is_running, [driver, *seen]):
                process.kill()
    errors = {name: row["error"] for name, row in rows(tmp_path / "out").items()}
    assert "lack of memory" in errors.pop(TOO_BIG)
    assert (driver.returncode, errors, left) == (1, {"a.pdf": None, "b.pdf": None}, [])
