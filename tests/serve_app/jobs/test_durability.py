"""An accepted job is on disk, and is never erased for damage."""

import asyncio
import os
import stat

import pytest

from tests.playback import grey_pdf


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
