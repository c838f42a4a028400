"""Two ingresses on one store."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from deployments.options import Options
from serve_app.jobs.job import Job
from serve_app.jobs.records import Records
from serve_app.jobs.store import Store
from tests.playback import grey_pdf
from tests.service import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def ingresses(store, playing_back_in_process):
    settings = {"store": store, "max_jobs": 3, "list_without_key": True}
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


def test_jobs_are_listed_newest_first_by_status_and_a_page_at_a_time(ingresses, script):
    one, other = ingresses
    script.reset({20: ValueError("no good")}, held=[40])
    for grey in (10, 20, 30):
        one.result(one.submit(grey_pdf(grey), name=f"Größe {grey}"))
    running = one.submit(grey_pdf(40))
    wait_until(lambda: other.job(running)["status"] == "running")

    def names(**query):
        return [job["name"] for job in other.listed(**query)["jobs"]]

    assert names() == [None, "Größe 30", "Größe 20", "Größe 10"]
    assert [names(status=state) for state in ("queued", "running", "failed")] == [[], [None], ["Größe 20"]]
    first = other.listed(status="done", limit=1)
    assert first["jobs"] == [one.job(f"/v1/jobs/{first['jobs'][0]['id']}")]
    one.http.delete(f"/v1/jobs/{first['jobs'][0]['id']}")  # A cursor outlives its job.
    last = one.listed(status="done", limit=1, after=first["next"])
    assert ([job["name"] for job in last["jobs"]], last["next"]) == (["Größe 10"], None)
    assert names() == [None, "Größe 20", "Größe 10"]


def test_one_idempotency_key_gives_one_job_on_any_ingress_even_at_once_and_when_the_queue_is_full(ingresses, script):
    script.reset(held=[10])
    data, key = grey_pdf(10), {"Idempotency-Key": "invoice 7"}
    with ThreadPoolExecutor(6) as pool:
        [job] = set(pool.map(lambda ingress: ingress.submit(data, key), ingresses * 3))
    one, other = ingresses
    for _ in range(2):
        one.submit(data)
    assert (other.http.post("/v1/jobs", content=data).status_code, other.submit(data, key)) == (429, job)
    for changed in ({"content": grey_pdf(20)}, {"content": data, "params": {"dpi": 72}}):
        assert one.http.post("/v1/jobs", headers=key, **changed).json()["error"]["code"] == "idempotency_key_reused"

    script.release()
    assert one.result(job, format="markdown").text == "grey 10\n"
    assert (other.submit(data, key), len(other.listed()["jobs"])) == (job, 3)
    one.http.delete(job)
    assert other.result(other.submit(grey_pdf(20), key), format="markdown").text == "grey 20\n"


def test_a_retry_that_comes_just_after_the_end_is_not_lost(playing_back_in_process, tmp_path, script, monkeypatch):
    dequeue = Records.dequeue

    async def dequeue_late(self, entry):
        await asyncio.sleep(0.3)
        await dequeue(self, entry)

    monkeypatch.setattr(Records, "dequeue", dequeue_late)
    script.reset({10: ValueError("no good")})
    with playing_back_in_process("one", store=str(tmp_path)) as service:
        service.result(job := service.submit(grey_pdf(10)))
        script.reset()
        service.http.post(f"{job}/retry").raise_for_status()
        assert service.result(job, format="markdown").text == "grey 10\n"


def test_a_job_is_read_though_its_twin_was_cut_off_after_writing_its_record(playing_back_in_process, tmp_path, script):
    records = Records(Store(str(tmp_path), 60))
    job = Job(options=Options(), format="markdown", model="any", page_count=1)
    twin = job.model_copy(update={"created_at": job.created_at + 1})
    asyncio.run(records.add(job, grey_pdf(10)))
    asyncio.run(records.store.create("jobs", twin, grey_pdf(10)))
    with playing_back_in_process("one", store=str(tmp_path)) as service:
        assert service.result(f"/v1/jobs/{job.id}").text == "grey 10\n"
