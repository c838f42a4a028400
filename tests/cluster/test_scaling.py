"""Replicas come and go under a document, whose every page takes the engine some time."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from ray import serve

from tests.cluster.conftest import config
from tests.playback import Crash, Endless, div, grey_pdf
from tests.service import dashboard_metrics, outcome, submit, wait_until

GREYS = range(10, 250)
SMALL = {"vllm": {"max_num_seqs": 2}}
QUICK = {"upscale_delay_s": 0, "downscale_delay_s": 2, "look_back_period_s": 2, "metrics_interval_s": 0.5}
FROM_ZERO = {"min_replicas": 0, "max_replicas": 4} | QUICK


def inference():
    return serve.status().applications["ocr"].deployments["Inference"]


def pids(service):
    return {replica["pid"] for replica in service.replicas("Inference")}


@contextmanager
def a_long_document(service, script):
    """Its pages are slow until the body is over, and then every one must arrive, once and in order."""
    script.set_seconds(3)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(service.post, grey_pdf(*GREYS), format="ndjson")
        try:
            yield
            assert not reading.done()
        finally:
            script.set_seconds(0)
        pages = [json.loads(line) for line in reading.result().text.splitlines()]
    assert [(page["markdown"], page["error"]) for page in pages] == [(f"grey {grey}", None) for grey in GREYS]


def working(script):
    """The replicas that have been given more than their warm-up."""
    asked = script.seen("pids")
    return {pid for pid in asked if asked.count(pid) > 1}


def test_one_document_takes_the_service_from_zero_to_four_replicas_and_back(serving, script):
    with serving(replicas=FROM_ZERO, **SMALL) as service:
        for _ in range(20):  # Over several of the autoscaler's periods.
            assert (service.health(), service.http.get("/v1/models").status_code) == (200, 200)
            time.sleep(0.2)
        assert (inference().replica_states, script.seen("gpus")) == ({}, [])

        with a_long_document(service, script):
            wait_until(lambda: len(working(script)) == 4 and service.health() == 200)
            assert sorted(script.seen("gpus")) == ["0", "1", "2", "3"]
        wait_until(lambda: not inference().replica_states)
        assert (service.health(), service.http.get("/health").json()["model_loaded"]) == (200, False)


def test_a_service_that_can_sleep_is_still_unhealthy_when_its_engine_has_died(serving, script):
    with serving(replicas={"min_replicas": 0, "initial_replicas": 1, "max_replicas": 1}) as service:
        script.reset(held=[255])
        script.set_dead(True)
        wait_until(lambda: service.health() == 503)
        script.set_dead(False)
        script.release()
        wait_until(lambda: service.health() == 200)


def test_a_redeploy_to_fewer_replicas_drains_without_reading_a_page_twice(serving, script):
    with serving(replicas=3, **SMALL) as service:
        before = pids(service)
        with a_long_document(service, script):
            wait_until(lambda: working(script) == before)
            assert service.health() == 200
            submit(config(replicas=2, vllm={"max_num_seqs": 3}))
            healths = set()
            wait_until(
                lambda: healths.add(service.health()) or (len(pids(service)) == 2 and not pids(service) & before)
            )
            assert 500 not in healths
        assert sorted(grey for grey in script.greys_asked() if grey != 255) == list(GREYS)
        assert outcome().status == "RUNNING"


def test_user_config_changes_the_batches_without_reloading_the_model(serving, script):
    with serving(replicas=1) as service:
        before = pids(service)
        submit(config(replicas=1, user_config={"max_batch_size": 5, "batch_wait_timeout_s": 2}))

        def next_batches():
            script.reset()
            service.pages(grey_pdf(10, 20, 30, 40, 50))
            return script.seen("batches")

        wait_until(lambda: next_batches() == [[10, 20, 30, 40, 50]])
        assert pids(service) == before


def test_every_metric_of_ours_on_the_dashboard_is_in_a_scrape(serving, script, cluster):
    with serving(replicas=1) as service:
        script.reset({10: [Crash(), div("back")], 20: [Endless("and on "), div("sound")], 30: ValueError()})
        service.pages(grey_pdf(10, 20, 30))
        wanted = {name for name in dashboard_metrics() if not name.startswith("ray_vllm")}
        assert len(wanted) >= 9
        script.reset({20: [Endless("and on "), div("sound")]})
        service.pages(grey_pdf(20))

        def ours(metric, label):
            replica = service.replicas("Ingress")[0]["replica_id"]
            return {s.labels[label]: s.value for s in cluster.samples()[metric] if s.labels["replica"] == replica}

        wait_until(lambda: wanted <= set(cluster.samples()), seconds=40)
        wait_until(lambda: sum(ours("ray_sunray_pages_total", "outcome").values()) == 4, seconds=40)
        assert ours("ray_sunray_pages_total", "outcome")["failed"] == 1
        assert ours("ray_sunray_queue_pages", "state") == {"waiting": 0, "in_flight": 0}


def test_a_lost_node_loses_no_page(serving, script, nodes):
    with serving(replicas=4, rasterizers=3, cpu_node_resource=None, **SMALL) as service:
        with a_long_document(service, script):
            wait_until(lambda: len(working(script)) == 4)
            nodes.kill("2,3")
        nodes.add("2,3", "H100")
        wait_until(lambda: len(pids(service)) == 4)
