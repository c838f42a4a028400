"""Processes die and hang in the middle of a document."""

import json

import psutil
import pytest

import serve_app.app
from tests.playback import Crash, grey_pdf
from tests.serve_app.pipeline.fragile import CRASHES, HANGS, FragileRasterizer
from tests.service import wait_until

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def fragile(cluster, playing_back):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serve_app.app, "Rasterizer", FragileRasterizer)
        application = playing_back(gpus_per_replica=0, pages_in_flight=4, page_timeout_s=3)
    with cluster.running(application, "fragile") as service:
        yield service


@pytest.mark.parametrize("deployment", ["Inference", "Rasterizer"])
def test_every_page_arrives_once_and_in_order_when_a_replica_is_killed(surya, script, deployment):
    greys = range(10, 50)
    script.reset(held=[15])
    victim = psutil.Process(surya.replicas(deployment)[0]["pid"])
    with surya.http.stream("POST", "/v1/read?format=ndjson", content=grey_pdf(*greys)) as response:
        lines = response.iter_lines()
        first = next(lines)
        wait_until(lambda: 15 in script.greys_asked())
        victim.kill()
        script.release()
        pages = [json.loads(line) for line in (first, *lines)]
    assert [(page["markdown"], page["error"]) for page in pages] == [(f"grey {grey}", None) for grey in greys]
    assert not victim.is_running()


def assert_page_2_fails_alone(pages, cause):
    assert [page["markdown"] for page in pages] == ["grey 10", "", "grey 30", "grey 40", "grey 50"]
    assert cause in pages[1]["error"]


def test_a_page_that_kills_its_engine_fails_alone(fragile, script):
    script.reset({20: Crash()})
    assert_page_2_fails_alone(fragile.pages(grey_pdf(10, 20, 30, 40, 50)), "crashed or hung")
    assert script.greys_asked().count(20) == 4


@pytest.mark.parametrize("dpi", [CRASHES, HANGS], ids=["crashes", "hangs"])
def test_a_page_that_takes_down_its_rasterizer_fails_alone(fragile, script, dpi):
    assert_page_2_fails_alone(fragile.pages(grey_pdf(10, 20, 30, 40, 50, size=(612, 792)), dpi=dpi), "crashed or hung")


def test_a_page_past_its_deadline_is_aborted_and_fails_alone(fragile, script):
    script.reset(held=[20])
    assert_page_2_fails_alone(fragile.pages(grey_pdf(10, 20, 30, 40, 50)), "did not finish within 3 s")
    assert script.seen("aborted") == [20]
    assert min(script.seen("priority")) == (0, 255)  # The probe of the engine, which no page may overtake.


def test_an_engine_that_hangs_is_replaced_and_loses_no_page(fragile, script):
    warm_up = 255
    script.reset(held=[10, warm_up])
    reading = fragile.handle.read.remote(grey_pdf(10))
    wait_until(lambda: script.greys_asked() == [10, warm_up, warm_up])  # A probe, and then a new replica.
    assert fragile.health() == 503
    script.release()
    assert reading.result().pages[0].markdown == "grey 10"
