"""What each release stored still opens. A folder here is named for the commit that wrote it, and never changes.

The store was copied after `kill -9` of the service, with two of one job's four pages read. `result.json` is that
release's answer for the other job. `texts` is what `sunray read /tmp/archive -o texts` made of `archive`.

In 53bdb63, the key `legal` stored a job with warnings, an `Idempotency-Key` and a webhook that found no receiver.
`batch` is what `sunray batch /tmp/archive -o batch --format jsonl` made of the same archive.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pypdfium2
import pytest

from deployments.settings import Settings
from tests import in_process
from tests.service import sunray

pytestmark = pytest.mark.slow

DONE, UNFINISHED = "/v1/jobs/d8af7480e3904aac9dcdcc795af3f927", "/v1/jobs/60c2772d51e1416f9f6d409602f0b109"
FILE = "afe56d42ebcf4259aa37c16eeaf5462d"
MODIFIED = 1798200000  # The archive's files were, when they were read. Git does not keep this.


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("8645cc4"), tmp_path / "stored"))


@pytest.fixture
def service(stored):
    settings = Settings(engine="embedded", store=str(stored / "store"), store_expiry_s=10**10)
    with in_process.running(in_process.application(settings)) as service:
        yield service


def holds(value, earlier):
    """Whether all of `earlier` is in `value`. A later release may add fields."""
    if isinstance(earlier, dict):
        return all(name in value and holds(value[name], item) for name, item in earlier.items())
    if isinstance(earlier, list):
        return len(value) == len(earlier) and all(map(holds, value, earlier))
    return value == earlier


def test_a_finished_job_gives_what_it_gave(service, stored):
    assert holds(service.result(DONE, format="json").json(), json.loads((stored / "result.json").read_bytes()))
    assert service.result(DONE).text.startswith("# Invoice 2041\n")
    data = (stored / "store" / DONE.removeprefix("/v1/") / "data").read_bytes()
    assert service.result(DONE, format="chunks").json()["sha256"] == hashlib.sha256(data).hexdigest()
    pdf = pypdfium2.PdfDocument(service.result(DONE, format="pdf").content)
    assert "Solar panel" in pdf[0].get_textpage().get_text_range()


def test_an_unfinished_job_is_finished_without_reading_its_pages_again(service, stored):
    text = service.result(UNFINISHED).text
    assert text.split("\f") == [f"This is page {number}\n" for number in (1, 2, 3, 4)]
    original = Path(__file__).parent / f"8645cc4/store{UNFINISHED.removeprefix('/v1')}/page-1.json"
    assert (stored / original.relative_to(original.parents[3])).stat().st_mtime_ns == original.stat().st_mtime_ns


def test_it_is_listed_to_the_first_key_and_to_no_named_one(stored, monkeypatch):
    monkeypatch.setenv("SUNRAY_API_KEY", "first")
    monkeypatch.setenv("SUNRAY_API_KEY_LEGAL", "second")
    settings = Settings(engine="embedded", store=str(stored / "store"), store_expiry_s=10**10, keys={"legal": None})
    with in_process.running(in_process.application(settings)) as service:
        first, legal = service.with_key("first"), service.with_key("second")
        assert {f"/v1/jobs/{job['id']}" for job in first.listed()["jobs"]} == {DONE, UNFINISHED}
        assert [file["id"] for file in first.http.get("/v1/files").json()["data"]] == [FILE]
        assert (legal.listed()["jobs"], legal.http.get(DONE).status_code) == ([], 404)


def test_an_uploaded_file_is_still_read(service):
    assert service.http.get(f"/v1/files/{FILE}").json()["filename"] == "note.pdf"
    answer = service.http.post("/v1/ocr", json={"document": {"file_id": FILE}}).json()
    assert "A stored note" in answer["pages"][0]["markdown"]


def test_the_command_skips_what_it_has_read_and_replaces_only_its_own_results(embedded, stored):
    archive, texts = stored / "archive", stored / "texts"
    journal = texts / ".sunray.jsonl"
    journal.write_text(journal.read_text().replace("/tmp/archive", str(archive.resolve())))
    os.utime(archive / "first.pdf", (MODIFIED, MODIFIED))  # The second file counts as changed.
    (texts / "letters/second.md").write_text("Out of date")

    run = sunray("read", archive, "-o", texts, "--url", embedded.url)
    assert (run.returncode, "Read 1 file(s)" in run.stderr, "1 done before" in run.stderr) == (0, True, True)
    assert (texts / "letters/second.md").read_text() == "# The second letter\n"


@pytest.fixture
def second_release(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("53bdb63"), tmp_path / "second"))


def test_a_named_key_s_job_keeps_its_blocks_its_warnings_and_its_idempotency_key(second_release, monkeypatch):
    monkeypatch.setenv("SUNRAY_API_KEY_LEGAL", "second")
    [folder], earlier = (
        (second_release / "store/jobs").iterdir(),
        json.loads((second_release / "result.json").read_bytes()),
    )
    store = str(second_release / "store")
    settings = Settings(engine="embedded", store=store, store_expiry_s=10**10, keys={"legal": None})
    with in_process.running(in_process.application(settings)) as service:
        legal = service.with_key("second")
        result = legal.result(f"/v1/jobs/{folder.name}").json()
        again = legal.http.post("/v1/jobs", content=b"Another file", headers={"Idempotency-Key": "april"})
    earlier["pages"][0]["markdown"] = f"Harbour Trust, account 5120 8834\n\n{earlier['pages'][0]['markdown']}"
    assert holds(result, earlier)
    assert [notice["code"] for page in result["pages"] for notice in page["notices"]] == ["other", "other"]
    assert again.json()["error"]["code"] == "idempotency_key_reused"


def test_a_batch_finds_its_earlier_rows(stored, second_release):
    shard = second_release / "batch/part-000001.jsonl"
    shard.write_text(shard.read_text().replace("/tmp/archive", str((stored / "archive").resolve())))
    run = sunray("batch", stored / "archive", "-o", shard.parent, "--format", "jsonl")
    assert (run.returncode, "2 done before" in run.stderr) == (0, True)
