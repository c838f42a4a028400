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
    assert names(source, out=f"{source}/out") == sorted([*FILES, "deep/er/z.pdf"])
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


PLAIN = "a.pdf\nGröße, final.pdf\ndeep/b c.PNG\n"
TABLE = 'id,Path,note\n1,a.pdf,x.pdf\n,,\n2,"Größe, final.pdf",\n3,deep/b c.PNG,"two\nlines"\n'
MANIFESTS = {
    "plain.txt": PLAIN.encode(),
    "bom.txt": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell.txt": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "big-endian.txt": PLAIN.encode("utf-16-be"),
    "old-mac.txt": PLAIN.replace("\n", "\r").encode(),
    "typed.txt": "# To read\n\n  ./a.pdf \n\"Größe, final.pdf\"\n\n'deep\\b c.PNG'".encode(),
    "one-column.csv": 'File name\na.pdf\n"Größe, final.pdf"\ndeep/b c.PNG\n'.encode(),
    "table.csv": TABLE.encode("utf-8-sig"),
    "excel.csv": "sep=;\nOur scans;\nNr;Datei\n1;a.pdf\n2;Größe, final.pdf\n3;deep/b c.PNG\n".encode("cp1252"),
    "unicode-text.txt": "url\tsize\na.pdf\t1\nGröße, final.pdf\t2\ndeep/b c.PNG\t3\n".encode("utf-16"),
    "no-header.csv": 'a.pdf,1\n"Größe, final.pdf",2\ndeep/b c.PNG,3\n'.encode(),
}


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_is_read_as_users_save_it(tmp_path, name):
    fill(tmp_path, dict.fromkeys(FILES, b"12") | {name: MANIFESTS[name]})
    assert [(entry.name, entry.problem) for entry in listed(tmp_path / name)] == [(file, None) for file in FILES]


@pytest.mark.parametrize(
    ("data", "message"), [(b"a.pdf,b.pdf\n", "Give it the heading `path`"), (b"PK\3\4\0\0\0", "neither named as")]
)
def test_a_manifest_that_is_unclear_is_refused(tmp_path, data, message):
    with pytest.raises(BatchError, match=message):
        listed(fill(tmp_path, {"list.csv": data}) / "list.csv")


def test_what_is_no_file_has_its_problem(tmp_path):
    os.mkfifo(tmp_path / "pipe.pdf")
    fill(tmp_path, {"list": b"gone.pdf\npipe.pdf\n"})
    gone, pipe = listed(tmp_path / "list")
    assert (gone.problem, "not a file" in pipe.problem) == ("There is no such file.", True)
