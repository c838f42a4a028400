"""The Serve configs that the chart renders, on local Ray. Only the address and the store's folder are changed."""

import json
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

import httpx
import yaml

from bench.servers import free_port
from serve_app.cli.servers import running
from tests import samples
from tests.cluster.chart.helm import CHART, groups, rendered, serve_config
from tests.playback import grey_pdf
from tests.service import Service, outcome, sunray, wait_until

SECRET = {"api-key": "for-everyone", "api-key-legal": "for-legal"}


def environment_of(group):
    """What KubeRay would give to `ray start` in such a pod."""
    [container] = group["template"]["spec"]["containers"]
    variables = {
        variable["name"]: variable.get("value") or SECRET[variable["valueFrom"]["secretKeyRef"]["key"]]
        for variable in container["env"]
        if not variable.get("valueFrom", {}).get("secretKeyRef", {}).get("optional")
    }
    [own] = shlex.split(group["rayStartParams"]["resources"])
    resources = json.loads(own) | {"CPU": int(container["resources"]["limits"]["cpu"]), "GPU": 0}
    return variables | {
        "RAY_OVERRIDE_RESOURCES": json.dumps(resources),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": "t",
    }


def test_on_cpus_the_head_alone_reads_for_each_key_is_scraped_and_passes_the_doctor(tmp_path, private_home):
    values = {"card": "none", "keys": {"named": {"legal": {}}}, "monitoring": {"enabled": True}}
    manifest = rendered(values)["RayService", "sunray"]
    config = serve_config(manifest) | {"http_options": {"host": "127.0.0.1", "port": (port := free_port())}}
    config["applications"][0]["args"]["store"] = str(tmp_path / "store")
    (path := tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "serve_app.cli", "serve", str(path), "--drain", "0"]

    with tempfile.TemporaryDirectory() as ray_folder:  # A socket's path under `tmp_path` would be too long.
        environment = environment_of(groups(manifest)["head"]) | {"RAY_ADDRESS": "local", "RAY_TMPDIR": ray_folder}
        with running("The service", command, port, environment) as server:
            service, document = Service("ocr", server.url), samples.pdf("The ferry leaves at noon")
            assert service.post(document).status_code == 401
            for key in SECRET.values():
                caller = service.with_key(key)
                assert "The ferry leaves at noon" in caller.result(caller.submit(document)).text

            doctor = sunray("doctor", path, env=os.environ | environment)
            assert (doctor.returncode, "is healthy" in doctor.stdout) == (0, True), doctor.stdout

            wait_until((listing := Path(ray_folder, "ray/prom_metrics_service_discovery.json")).exists)
            node = json.loads(listing.read_text())[0]["targets"][0]
            wait_until(lambda: 'key="legal"' in httpx.get(f"http://{node}", trust_env=False).raise_for_status().text)


def test_on_a_card_the_default_config_reads_and_exports_what_the_alerts_ask_for(cluster, script, tmp_path):
    """The model's answers are played back. One page at a time is let in, so that a second job has to wait."""
    config = serve_config(rendered({"settings": {"pages_in_flight": 1}})["RayService", "sunray"])
    [application] = config["applications"]
    application["import_path"], application["args"]["store"] = "tests.playback:application", str(tmp_path)

    def value(name, **labels):
        labels |= {"application": "ocr", "replica": service.replicas("Ingress")[0]["replica_id"]}
        return next((s.value for s in cluster.samples()[name] if s.labels.items() >= labels.items()), None)

    with cluster.deploying({"applications": [application]}) as service:
        assert outcome().status == "RUNNING"
        script.reset({20: ValueError()}, held=[10])
        jobs = service.submit(grey_pdf(10, 20, 30)), service.submit(grey_pdf(40))
        # After 20 s, Ray has dropped any gauge that was set only when the pages came.
        wait_until(lambda: (value("ray_sunray_job_wait_seconds") or 0) > 25)
        wait_until(lambda: value("ray_sunray_queue_pages", state="waiting") == 2, seconds=30)
        wait_until(lambda: value("ray_sunray_queue_jobs") == 2, seconds=30)

        script.release()
        assert "grey 40" in service.result(jobs[1]).text
        wait_until(lambda: value("ray_sunray_pages_total", outcome="failed") == 1)
        wait_until(lambda: value("ray_sunray_job_wait_seconds") == 0)
        asked_for = set(re.findall(r"ray_sunray_\w+", (CHART / "alerts.yaml").read_text()))
        wait_until(lambda: asked_for <= cluster.samples().keys(), seconds=30)
