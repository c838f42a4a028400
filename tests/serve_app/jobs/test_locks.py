"""A locked file stays locked, and its job still outlives its service."""

import asyncio
import shutil
import zipfile

import pymupdf
import pypdfium2
import pytest

from serve_app.jobs.runner import Runner
from tests import samples
from tests.deployments.native.files import paragraph, saved, word
from tests.deployments.native.test_kinds import locked
from tests.playback import div, grey_pdf
from tests.service import wait_until

PASSWORD = {"X-Document-Password": "hünter2".encode()}
LOCKED = samples.locked_pdf("Confidential", "hünter2")
ANSWER = {255: div("<p>Confidential</p>", bbox="0 0 999 999")}


@pytest.fixture
def on_machine(playing_back_in_process, tmp_path, monkeypatch):
    """Starts a service on the test's store, with that machine's home."""
    monkeypatch.setattr("serve_app.jobs.job.LEASE_S", 0)

    def start(name):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / name))
        return playing_back_in_process("locks", store=str(tmp_path / "store"))

    return start


def opens(data, password=None):
    try:
        return bool(pypdfium2.PdfDocument(data, password))
    except pypdfium2.PdfiumError:
        return False


def leaks(tmp_path):
    files = {path.name: path.read_bytes() for path in tmp_path.glob("store/jobs/*/[!.]*")}
    assert files["data"] == LOCKED
    return [name for name, data in files.items() if opens(data) or b"nter2" in data]


def assert_is_locked_and_searchable(pdf):
    assert not opens(pdf)
    assert "Confidential" in pypdfium2.PdfDocument(pdf, "hünter2")[0].get_textpage().get_text_range()


def unfinished_job(start, script):
    script.reset(ANSWER, held=[255])
    with start as service:
        job = service.submit(LOCKED, PASSWORD)
        wait_until(script.greys_asked)
    script.release()
    return job


def test_once_the_job_has_ended_nothing_stored_opens_and_its_pdf_is_locked(on_machine, script, tmp_path):
    job = unfinished_job(on_machine("one"), script)
    with on_machine("one") as service:
        assert (service.result(job, format="text").text, leaks(tmp_path)) == ("Confidential\n", [])
        assert_is_locked_and_searchable(service.result(job, format="pdf").content)
        assert service.http.get(f"{job}/pages/1/image").status_code == 200


def test_another_machine_finishes_the_job_but_needs_the_password_for_its_file(on_machine, script, tmp_path):
    job = unfinished_job(on_machine("one"), script)
    with on_machine("other") as service:
        assert (service.result(job, format="text").text, leaks(tmp_path)) == ("Confidential\n", [])
        for method, path in [("GET", "result?format=pdf"), ("GET", "pages/1/image"), ("POST", "retry")]:
            tries = ({}, {"X-Document-Password": "wrong"}, PASSWORD)
            without, wrong, right = (service.http.request(method, f"{job}/{path}", headers=each) for each in tries)
            assert "X-Document-Password" in without.json()["error"]["message"]
            assert (wrong.json()["error"]["code"], right.is_success) == ("wrong_password", True)
        assert_is_locked_and_searchable(service.result(job, format="pdf").content)
        assert leaks(tmp_path) == []


def test_with_a_shared_secret_nothing_stored_ever_opens(on_machine, script, tmp_path, monkeypatch):
    monkeypatch.setenv("SUNRAY_STORE_SECRET", "the same on each machine, and long")
    job = unfinished_job(on_machine("one"), script)
    assert leaks(tmp_path) == []
    with on_machine("other") as service:
        assert_is_locked_and_searchable(service.result(job, format="pdf").content)


def test_a_secret_that_could_be_guessed_ends_the_start(on_machine, monkeypatch):
    monkeypatch.setenv("SUNRAY_STORE_SECRET", "short")
    with pytest.raises(RuntimeError, match="SUNRAY_STORE_SECRET needs 32"):
        on_machine("one")


@pytest.mark.parametrize("second", ["one", "other"])
def test_a_locked_office_file_is_read_after_a_restart_and_stays_locked(on_machine, tmp_path, monkeypatch, second):
    data = locked(saved(word(paragraph("Confidential"))), "hünter2")
    with monkeypatch.context() as patch:
        patch.setattr(Runner, "run", lambda _: asyncio.sleep(0))
        with on_machine("one") as service:
            job = service.submit(data, PASSWORD, format="text")
    with on_machine(second) as service:
        assert service.result(job).text == "Confidential\n"
        service.http.post(f"{job}/retry", headers=PASSWORD if second == "other" else {}).raise_for_status()
        assert service.result(job).text == "Confidential\n"
    stored = list(tmp_path.glob("store/jobs/*/*"))
    assert data in [path.read_bytes() for path in stored]
    assert not any(zipfile.is_zipfile(path) or b"nter2" in path.read_bytes() for path in stored)


def test_a_job_s_id_tells_nothing_of_its_password_and_is_not_given_without_it(on_machine, script):
    key, ids = {"Idempotency-Key": "april"}, set()
    with pymupdf.open(stream=grey_pdf(10)) as pdf:
        data = pdf.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="one", owner_pw="other")
    with on_machine("one") as service:
        for password in ("one", "other"):
            ids.add(service.submit(data, key | {"X-Document-Password": password}))
        for headers, code in (({}, "password_required"), (PASSWORD, "wrong_password")):
            assert service.http.post("/v1/jobs", content=data, headers=key | headers).json()["error"]["code"] == code
    assert len(ids) == 1


@pytest.mark.parametrize("is_damaged", [False, True], ids=["never queued", "damaged"])
def test_the_copy_of_a_job_that_will_not_end_is_swept(on_machine, script, tmp_path, monkeypatch, is_damaged):
    unfinished_job(on_machine("one"), script)
    if is_damaged:
        [record] = tmp_path.glob("store/jobs/*/record.json")
        record.write_bytes(record.read_bytes()[:150])
    else:
        shutil.rmtree(tmp_path / "store/queue")
    assert leaks(tmp_path) == ["unlocked"]
    monkeypatch.setattr("serve_app.api.app._SWEEP_S", 0.01)
    with on_machine("one"):
        wait_until(lambda: not any(tmp_path.glob("store/jobs/*/unlocked")))
