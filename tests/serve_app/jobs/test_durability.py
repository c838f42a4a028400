"""An accepted job is on disk, and is never erased for damage."""

import asyncio
import os
import stat
from functools import partial

import pytest

from serve_app.jobs.records import Records
from serve_app.jobs.store import Store
from tests.playback import grey_pdf
from tests.service import wait_until


@pytest.fixture
def synced(monkeypatch):
    """What a power cut would leave: the inodes of the files that were synced, and each folder's names as they were."""
    files, folders, fsync = set(), {}, os.fsync

    def note(descriptor):
        if stat.S_ISDIR((status := os.fstat(descriptor)).st_mode):
            folders.setdefault(status.st_ino, set()).update(entry.name for entry in os.scandir(descriptor))
        else:
            files.add(status.st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", note)
    return lambda path: (
        path.name in folders.get(path.parent.stat().st_ino, ()) and (path.is_dir() or path.stat().st_ino in files)
    )


def test_a_202_means_that_every_file_and_every_folder_above_it_is_synced(
    playing_back_in_process, script, tmp_path, synced, monkeypatch
):
    monkeypatch.setattr("serve_app.jobs.runner.Runner.run", lambda _: asyncio.sleep(0))  # It would write more.
    with playing_back_in_process("synced", store=str(tmp_path / "new/store")) as service:
        service.submit(grey_pdf(10), {"Idempotency-Key": "1"})
        paths = list(tmp_path.rglob("*"))
        assert [path for path in paths if not synced(path)] == []
    assert {"data", "record.json", "queue", "idempotency"} < {path.name for path in paths}


@pytest.fixture
def stopped(playing_back_in_process, script, tmp_path, monkeypatch):
    """Starts a service on a store in which the key `legal` has a job with one of its two pages read."""
    monkeypatch.setenv("SUNRAY_API_KEY", "first")
    monkeypatch.setenv("SUNRAY_API_KEY_LEGAL", "second")
    monkeypatch.setattr("serve_app.jobs.job.LEASE_S", 0)
    monkeypatch.setattr("serve_app.jobs.runner._POLL_S", 0.05)
    start = partial(playing_back_in_process, "damage", store=str(tmp_path), keys={"legal": None})
    script.reset(held=[20])
    with start() as service:
        job = (legal := service.with_key("second")).submit(grey_pdf(10, 20), format="markdown")
        wait_until(lambda: legal.job(job)["pages_done"])
    script.release()
    return start, job, tmp_path / job.removeprefix("/v1/")


@pytest.mark.parametrize(("kept", "others_see"), [(0, 200), (0.5, 404)], ids=["emptied", "cut short"])
def test_a_job_whose_record_is_damaged_is_kept_and_says_so(stopped, monkeypatch, kept, others_see):
    start, job, folder = stopped
    record = (folder / "record.json").read_bytes()
    (folder / "record.json").write_bytes(record[: int(len(record) * kept)])
    sweeps, sweep_parts = [], Store.sweep_parts
    monkeypatch.setattr(Store, "sweep_parts", lambda store: sweeps.append(1) or sweep_parts(store))
    with start(store_expiry_s=0.01) as service:
        wait_until(lambda: len(sweeps) > 3)
        first, legal = service.with_key("first"), service.with_key("second")
        status = legal.job(job)
        assert (status["status"], status["expires_at"], "record is damaged" in status["error"]) == (
            "failed",
            None,
            True,
        )
        assert (legal if kept else first).listed()["jobs"] == [status]
        assert (legal.result(job).status_code, legal.http.post(f"{job}/retry").status_code) == (409, 409)
        assert (first.http.get(job).status_code, first.http.get(f"{job}/pages/1").status_code) == (others_see, 404)

    (folder / "record.json").write_bytes(record)
    with start() as service:
        assert service.with_key("second").result(job).text == "grey 10\n\ngrey 20\n"


def test_a_damaged_job_can_be_deleted(stopped, tmp_path):
    start, job, folder = stopped
    (folder / "record.json").write_bytes(bytes(400))
    with start() as service:
        assert service.with_key("second").http.delete(job).status_code == 204
        wait_until(lambda: not any(path.is_file() for path in tmp_path.rglob("*")))


def test_a_job_whose_end_is_damaged_says_so_and_can_be_ended_again(stopped, script, tmp_path):
    start, job, folder = stopped
    with start() as service:
        (legal := service.with_key("second")).result(job)
        wait_until(lambda: not any(tmp_path.glob("queue/*")))
        (folder / "end.json").write_bytes(b"")
        assert "`retry`" in legal.job(job)["error"]
        script.reset()
        legal.http.post(f"{job}/retry").raise_for_status()
        assert (legal.result(job).text, script.greys_asked()) == ("grey 10\n\ngrey 20\n", [])


def test_a_job_is_given_up_after_unexpected_errors_and_others_go_on(
    playing_back_in_process, script, tmp_path, monkeypatch
):
    tries, save = [], Records.save

    async def save_badly(records, job, page):
        if job.name == "cursed":
            tries.append(page.number)
            raise KeyError("no such thing")
        await save(records, job, page)

    monkeypatch.setattr("serve_app.jobs.runner._FAULT_PAUSE_S", 0)
    monkeypatch.setattr(Records, "save", save_badly)
    with playing_back_in_process("faults", store=str(tmp_path)) as service:
        cursed, other = (service.submit(grey_pdf(10), name=name, format="text") for name in ("cursed", "other"))
        assert "KeyError: 'no such thing'" in service.result(cursed).json()["error"]["message"]
        assert (len(tries), service.job(cursed)["status"], service.result(other).text) == (3, "failed", "grey 10\n")

        monkeypatch.setattr(Records, "save", save)
        service.http.post(f"{cursed}/retry").raise_for_status()
        assert service.result(cursed).text == "grey 10\n"
