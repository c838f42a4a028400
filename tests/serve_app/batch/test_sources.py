import os
import tracemalloc

import pytest

from deployments.errors import Refusal
from serve_app.batch.order import BatchError
from serve_app.batch.sources import Listing
from tests.serve_app.batch.archives import fill

FILES = "a.pdf", "Größe, final.pdf", "deep/b c.PNG"


def listed(source, out="/out"):
    return list(Listing(str(source), out, lambda *problem: pytest.fail(str(problem))))


def names(source, **options):
    return sorted(entry.name for entry in listed(source, **options))


def test_a_folder_a_glob_a_file_or_a_manifest_is_a_source(place):
    others = "notes.zip", ".git/x.pdf", "~$a.docx", "out/a.pdf.pdf", "deep/er/z.pdf"
    source = fill(f"{place}/in", dict.fromkeys(FILES + others, b"12") | {"list": b"a.pdf\n"})
    assert names(source, out=f"{source}/out") == sorted([*FILES, "deep/er/z.pdf", "notes.zip", "list"])
    assert names(f"{source}/*.pdf") == sorted(FILES[:2])
    assert names(f"{source}/d*/*") == ["deep/b c.PNG"]
    assert names(f"{source}/**/z.pdf") == ["deep/er/z.pdf"]
    [entry] = listed(f"{source}/a.pdf")
    assert (entry.location, entry.size, bool(entry.version)) == (f"{source}/a.pdf", 2, True)
    assert listed(f"{source}/list") == listed(f"{source}/a.*") == [entry]
    with pytest.raises(BatchError, match="There is no folder or file"):
        listed(f"{source}/nowhere")


def test_any_fsspec_filesystem_is_a_source(tmp_path):
    assert names(fill(f"memory://{tmp_path.name}", dict.fromkeys(FILES, b"12"))) == sorted(FILES)


def test_a_url_with_a_password_is_refused():
    with pytest.raises(Refusal, match="must hold no password"):
        listed("memory://me:secret@scans")


def test_a_folder_with_brackets_in_its_name_is_no_glob(tmp_path):
    assert names(fill(tmp_path / "scans [old]", {"a[1].pdf": b""})) == ["a[1].pdf"]


def test_a_bucket_is_listed_past_its_first_page(bucket, monkeypatch):
    monkeypatch.setattr("serve_app.files.walk._PAGE", 2)
    assert names(fill(bucket, dict.fromkeys(FILES, b"12"))) == sorted(FILES)


def test_a_folder_is_not_held_in_memory(tmp_path):
    for number in range(3000):
        (tmp_path / f"{number:0200}.pdf").touch()
    listing = iter(Listing(str(tmp_path), "/out", print))
    next(listing)
    tracemalloc.start()
    count = sum(1 for _ in listing)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 2999
    assert peak < 3000 * 200


def test_what_is_no_file_has_its_problem(tmp_path):
    os.mkfifo(tmp_path / "pipe.pdf")
    fill(tmp_path, {"list": b"gone.pdf\npipe.pdf\n"})
    gone, pipe = listed(tmp_path / "list")
    assert (gone.problem, "not a file" in pipe.problem) == ("There is no such file.", True)
