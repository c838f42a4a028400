import json
import shutil
import time

import pypdfium2
import pytest

from tests import samples
from tests.playback import div, grey_pdf
from tests.service import wait_until

pytestmark = pytest.mark.ray


@pytest.fixture
def stored(private_home):
    """The files that a job has in the default store."""
    folder = private_home / ".local/share/sunray/surya"
    return lambda job: [file for file in folder.rglob("*") if job.rpartition("/")[2] in str(file) and file.is_file()]


def test_a_job_counts_its_pages_and_gives_what_a_request_would(surya, script):
    script.reset(held=[20])
    data = grey_pdf(10, 20, 30, 40)
    job = surya.submit(data, pages="1-3")
    wait_until(lambda: surya.job(job)["pages_done"] == 2)  # The third does not wait for the second.
    assert surya.job(job).items() >= {"status": "running", "pages_total": 3, "page_count": 4}.items()
    assert surya.http.get(f"{job}/result").json()["error"]["code"] == "not_ready"
    assert [surya.http.get(f"{job}/pages/{number}").status_code for number in (1, 2, 3, 4)] == [200, 409, 200, 404]

    script.release()
    for format in ("json", "ndjson", "markdown", "html", "text"):
        assert surya.result(job, format=format).text == surya.post(data, pages="1-3", format=format).text
    assert surya.job(job)["expires_at"] == pytest.approx(time.time() + 24 * 3600, abs=600)


def test_the_format_that_a_job_was_given_is_its_default(surya, script):
    assert surya.result(surya.submit(grey_pdf(10), format="markdown")).text == "grey 10\n"


def test_serve_s_own_host_and_prefix_reach_azure_s_api(surya, script):
    sent = surya.http.post("/documentintelligence/documentModels/prebuilt-read:analyze", content=samples.pdf(""))
    location = sent.headers["operation-location"]
    assert location.startswith(f"{surya.url}/documentintelligence/")
    assert f"/analyzeResults/{surya.listed(limit=1)['jobs'][0]['id']}" in location
    wait_until(lambda: surya.http.get(location).json()["status"] == "succeeded")


def test_a_bad_file_is_refused_at_once(surya):
    assert surya.http.post("/v1/jobs", content=b"words").json()["error"]["code"] == "unknown_format"


@pytest.mark.parametrize("id", ["0" * 32, "..", "%2e%2e%2fjobs", "*"])
def test_an_unknown_job_is_not_found(surya, id):
    assert [surya.http.request(method, f"/v1/jobs/{id}").status_code for method in ("GET", "DELETE")] == [404, 404]


def test_a_job_fails_only_if_every_page_does(surya, script):
    script.reset({10: ValueError("no good")})
    partly, wholly = surya.submit(grey_pdf(10, 20)), surya.submit(grey_pdf(10))
    assert [page["error"] for page in surya.result(partly).json()["pages"]] == ["no good", None]
    assert surya.result(partly).headers["x-pages-failed"] == "1"
    assert surya.result(wholly).json()["error"] == {"code": "job_failed", "message": "No page could be read: no good"}
    assert surya.job(wholly)["status"] == "failed"


def test_deleting_stops_the_pages_and_erases_everything(surya, script, stored):
    script.reset(held=[20])
    job = surya.submit(grey_pdf(10, 20))
    wait_until(lambda: surya.job(job)["pages_done"] == 1 and 20 in script.greys_asked())
    assert len(stored(job)) >= 4

    assert surya.http.delete(job).status_code == 204
    wait_until(lambda: script.seen("aborted") == [20])
    assert (surya.http.get(job).status_code, stored(job)) == (404, [])


def test_a_password_is_never_stored(surya, script, stored):
    script.reset({255: div("<p>Confidential</p>", bbox="0 0 999 999")})
    job = surya.submit(samples.locked_pdf("Confidential", "hunter2"), headers={"X-Document-Password": "hunter2"})
    assert surya.result(job, format="text").text == "Confidential\n"
    assert len(stored(job)) == 5
    assert not any(b"hunter2" in file.read_bytes() for file in stored(job))
    assert stored(job)[0].parent.stat().st_mode & 0o077 == 0


def test_a_pdf_has_the_model_s_words_though_it_was_not_asked_for_at_first(surya, script):
    script.reset({255: div("<p>Паром уходит в девять</p>", bbox="0 0 999 999")})
    job = surya.submit(samples.saved(samples.scan(samples.pdf("The ferry leaves at nine"))))
    pdf = pypdfium2.PdfDocument(surya.result(job, format="pdf").content)
    text = pdf[0].get_textpage()
    assert text.get_text_range() == "Паром уходит в девять"
    assert text.get_charbox(0)[:2] == pytest.approx((20, 86), abs=5)
    assert len(script.seen("asked")) == 1
    assert "lines" not in surya.result(job).json()["pages"][0]


# As the first release writes it. Every later one must open this.
VERSION_1 = {
    "record.json": {
        "version": 1,
        "id": "1" * 32,
        "created_at": 1798200000.5,
        "options": {"pages": None, "dpi": None, "mode": "page", "table_geometry": False, "lines": False}
        | {"pictures": False, "text_layer": "never", "auto_rotate": False},
        "format": "markdown",
        "model": "datalab-to/surya-ocr-2",
        "page_count": 2,
    },
    "page-1.json": {"number": 1, "width": 384, "height": 384, "model": "datalab-to/surya-ocr-2", "source": "ocr"}
    | {"markdown": "Read before", "warnings": [], "error": None}
    | {
        "blocks": [
            {
                "label": "Text",
                "bbox": [1, 2, 3, 4],
                "html": "<p>Read before</p>",
                "text": "Read before",
                "confidence": 1,
            }
        ]
    },
}


def put(store, id, **changes):
    (folder := store / "jobs" / id).mkdir(parents=True)
    (folder / "data").write_bytes(grey_pdf(10, 20))
    (folder / "page-1.json").write_text(json.dumps(VERSION_1["page-1.json"]))
    (folder / "record.json").write_text(json.dumps(VERSION_1["record.json"] | {"id": id} | changes))
    (store / "queue").mkdir(exist_ok=True)
    (store / f"queue/001798200000500-{id}").write_text('{"owner": "an ingress that died", "at": 1000.5}')
    return f"/v1/jobs/{id}"


def test_a_stored_job_is_finished_without_reading_its_pages_again_and_a_newer_one_is_left(surya, script, private_home):
    store = private_home / ".local/share/sunray/surya"
    newer, job = put(store, "0f" * 16, version=2), put(store, "1" * 32)
    assert surya.result(job).text == "Read before\n\ngrey 20\n"
    assert script.greys_asked() == [20]
    assert surya.http.get(newer).json()["error"]["code"] == "newer_format"
    assert len(list(store.rglob(f"*{'0f' * 16}"))) == 2


def test_what_a_power_cut_has_emptied_is_read_again(surya, script, private_home, tmp_path):
    job, broken = put(tmp_path, "2" * 32), put(tmp_path, "0e" * 16)
    for name in (f"jobs/{'2' * 32}/page-1.json", f"queue/001798200000500-{'2' * 32}", f"jobs/{'0e' * 16}/record.json"):
        (tmp_path / name).write_text("{")
    for part in ("jobs", "queue"):
        shutil.copytree(tmp_path / part, private_home / ".local/share/sunray/surya" / part, dirs_exist_ok=True)
    assert surya.result(job).text == "grey 10\n\ngrey 20\n"
    assert "record is damaged" in surya.job(broken)["error"]
    surya.http.delete(broken).raise_for_status()
