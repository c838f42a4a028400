"""Two ingresses on one store."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.playback import grey_pdf
from tests.service import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(params=["folder", "s3"])
def ingresses(request, tmp_path, playing_back_in_process):
    settings = {"store": request.getfixturevalue("bucket") if request.param == "s3" else str(tmp_path), "max_jobs": 3}
    with playing_back_in_process("one", **settings) as one, playing_back_in_process("other", **settings) as other:
        yield one, other


def test_a_job_keeps_every_page_while_it_is_watched_from_elsewhere(ingresses, script):
    (one, other), greys = ingresses, range(10, 40)
    job = one.submit(grey_pdf(*greys, size=(72, 72)))
    wait_until(lambda: one.job(job) and other.job(job)["status"] == "done")
    assert other.result(job, format="markdown").text.split("\n\n") == [*(f"grey {g}" for g in greys[:-1]), "grey 39\n"]
    assert other.http.delete(job).status_code == 204
    assert one.http.get(job).status_code == 404


def test_jobs_that_are_submitted_together_do_not_pass_max_jobs(ingresses, script):
    script.reset(held=[10])
    one, _ = ingresses
    data = grey_pdf(10)
    with ThreadPoolExecutor(10) as pool:
        statuses = pool.map(lambda _: one.http.post("/v1/jobs", content=data).status_code, range(10))
    assert sorted(statuses) == [202] * 3 + [429] * 7


def test_failed_pages_are_counted_and_can_be_read_again(ingresses, script):
    one, other = ingresses
    script.reset({20: ValueError("no good")}, held=[30])
    job = one.submit(grey_pdf(10, 20, 30))
    assert other.http.post(f"{job}/retry").json()["error"]["code"] == "not_ready"
    script.release()
    assert one.result(job).headers["x-pages-failed"] == "1"
    assert other.job(job).items() >= {"status": "done", "pages_done": 3, "pages_failed": 1}.items()

    script.reset()
    assert other.http.post(f"{job}/retry").status_code == 202
    assert one.result(job, format="markdown").text == "grey 10\n\ngrey 20\n\ngrey 30\n"
    assert (one.job(job)["pages_failed"], set(script.greys_asked())) == (0, {20})
