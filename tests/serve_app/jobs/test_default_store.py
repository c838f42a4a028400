"""Services on one machine, whose configs name no store."""

import shutil
from pathlib import Path

from serve_app.jobs.default_store import claim_folder, folder_of
from tests.playback import grey_pdf

RELEASED = Path(__file__).parents[2] / "released/8645cc4/store"
STORED_JOB = "/v1/jobs/d8af7480e3904aac9dcdcc795af3f927"


def test_each_port_has_its_own_and_the_first_keeps_what_an_earlier_release_stored(
    playing_back_in_process, script, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    shutil.copytree(RELEASED, tmp_path / "sunray/ocr", ignore=shutil.ignore_patterns("queue"))

    def service(port):
        return playing_back_in_process("ocr", store=claim_folder("ocr", port), store_expiry_s=10**10)

    with service(5002) as first, service(8000) as second:
        second.result(job := second.submit(grey_pdf(10)))
    with service(8000) as second, service(5002) as first:
        assert [first.http.get(path).status_code for path in (STORED_JOB, job)] == [200, 404]
        assert [second.http.get(path).status_code for path in (STORED_JOB, job)] == [404, 200]


def test_a_look_claims_nothing_and_a_home_that_cannot_be_written_stops_no_start(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert (folder_of("ocr", 8001), list(tmp_path.iterdir())) == (str(tmp_path / "sunray/ocr"), [])
    (tmp_path / "sunray").touch()
    assert claim_folder("ocr", 8001) == str(tmp_path / "sunray/ocr")
