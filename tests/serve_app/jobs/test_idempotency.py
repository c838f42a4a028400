"""One `Idempotency-Key` gives one job: at once, after a crash, and on every route that starts a job."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from serve_app.jobs.filesystem import Filesystem
from tests.playback import grey_pdf
from tests.serve_app.api.compat.docling.calls import convert, source

KEY = {"Idempotency-Key": "invoice 7"}
ANALYZE = "/documentintelligence/documentModels/prebuilt-read:analyze"


@pytest.fixture
def service(playing_back_in_process, script, tmp_path):
    with playing_back_in_process("once", store=str(tmp_path), list_without_key=True) as service:
        yield service


@pytest.mark.parametrize("greys", [range(10, 18), [10, 20] * 4], ids=["eight files", "two files"])
def test_of_different_files_at_once_only_one_is_accepted(playing_back_in_process, script, store, greys):
    files, ready = {grey: grey_pdf(grey) for grey in greys}, threading.Barrier(len(greys))

    def send(ingress, grey):
        ready.wait()
        return grey, ingress.http.post("/v1/jobs?format=text", content=files[grey], headers=KEY)

    settings = {"store": store, "list_without_key": True}
    with playing_back_in_process("one", **settings) as one, playing_back_in_process("other", **settings) as other:
        for _ in range(2):  # The second time, the key is that of a deleted job.
            with ThreadPoolExecutor(len(greys)) as pool:
                answers = list(pool.map(send, [one, one, other, other] * 2, greys))
            [(winner, id)] = {(grey, answer.json()["id"]) for grey, answer in answers if answer.is_success}
            assert [answer.status_code for _, answer in answers] == [202 if g == winner else 422 for g in greys]
            assert other.result(f"/v1/jobs/{id}").text == f"grey {winner}\n"
            assert [job["id"] for job in one.listed()["jobs"]] == [id]
            one.http.delete(f"/v1/jobs/{id}").raise_for_status()


@pytest.mark.parametrize("cut_at", ["/data", "idempotency/", "queue/"])
@pytest.mark.parametrize("second", [10, 20], ids=["the same file", "another"])
def test_a_submission_that_is_cut_off_leaves_no_job_without_its_key(service, monkeypatch, cut_at, second):
    def cut(write):
        def write_until_the_cut(files, path, data):
            if cut_at in path:
                raise OSError("The process ends here.")
            return write(files, path, data)

        return write_until_the_cut

    files = {grey: grey_pdf(grey) for grey in (10, 20)}
    with monkeypatch.context() as patch:
        for name in ("write", "write_once"):
            patch.setattr(Filesystem, name, cut(getattr(Filesystem, name)))
        assert service.http.post("/v1/jobs?format=text", content=files[10], headers=KEY).status_code == 503
    answers = {
        g: service.http.post("/v1/jobs?format=text", content=files[g], headers=KEY) for g in (second, 30 - second)
    }
    [(grey, id)] = [(grey, answer.json()["id"]) for grey, answer in answers.items() if answer.is_success]
    assert service.result(f"/v1/jobs/{id}").text == f"grey {grey}\n"
    assert [job["id"] for job in service.listed()["jobs"]] == [id]


def azure(service, data, is_changed):
    query = {"outputContentFormat": "markdown"} if is_changed else {}
    answer = service.http.post(ANALYZE, content=data, params=query, headers=KEY)
    return answer.headers.get("operation-location") or answer.json()["error"]["message"]


def docling_file(service, data, is_changed):
    answer = convert(service, data, route="/v1/convert/file/async", headers=KEY, to_formats=["md", "html"][is_changed])
    return f"/v1/status/poll/{answer.json()['task_id']}" if answer.is_success else answer.json()["detail"]


def docling_source(service, data, is_changed):
    request = {"sources": [source(data)], "options": {"abort_on_error": is_changed}}
    answer = service.http.post("/v1/convert/source/async", json=request, headers=KEY)
    return f"/v1/status/poll/{answer.json()['task_id']}" if answer.is_success else answer.json()["detail"]


@pytest.mark.parametrize("start", [azure, docling_file, docling_source])
def test_a_foreign_api_takes_the_key_too(service, start):
    data = grey_pdf(10)
    [location] = {start(service, data, False) for _ in range(2)}
    assert (service.http.get(location).status_code, len(service.listed()["jobs"])) == (200, 1)
    assert all("was used for another" in start(service, *other) for other in ((grey_pdf(20), False), (data, True)))
