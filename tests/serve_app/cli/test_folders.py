"""Which of a folder's files `sunray read` reads, and what it says of the others."""

import os

import pytest

from bench.servers import free_port
from serve_app.files.exclusions import Exclusions
from tests.deployments.native import files as office
from tests.playback import grey_pdf
from tests.serve_app.cli.test_read import contents, fill

DOCX = office.saved(office.word(office.paragraph("Hello")))
NO_DOCUMENT = b"\x7fELF\2\1\1\0" * 9


def not_read(run):
    return {line.partition(": Not read: ")[0] for line in run.stderr.splitlines() if ": Not read: " in line}


def test_a_file_is_read_whatever_its_name_and_every_other_is_named(read, tmp_path):
    files = {"scan": grey_pdf(10), "scan.pdf": grey_pdf(20), "Mr. Smith": DOCX, "tool": NO_DOCUMENT, "a.zip": b"PK"}
    source = fill(tmp_path / "in", files | {"empty.txt": b""})
    os.mkfifo(source / "pipe")
    (source / "link").symlink_to(tmp_path)
    others = {f"in/{name}" for name in ("tool", "a.zip", "empty.txt", "pipe", "link")}
    first = read("in", "-o", "out")
    assert (first.exit_code, not_read(first)) == (0, others)
    assert contents(tmp_path / "out") == {
        "scan.md": "grey 20\n",
        "scan.file.md": "grey 10\n",
        "Mr. Smith.md": "Hello\n",
    }

    second = read("in", "-o", "out", url=f"127.0.0.1:{free_port()}")  # It sends none of them again.
    assert (second.exit_code, not_read(second)) == (0, others)
    fill(source, {"tool": grey_pdf(30)})
    assert not_read(read("in", "-o", "out")) == others - {"in/tool"}


def test_a_file_that_is_given_by_name_or_named_as_a_document_must_be_one(read, tmp_path):
    fill(tmp_path, {"in/login.pdf": b"<html>Sign in</html>", "tool": NO_DOCUMENT})
    run = read("in", "tool", "-o", "out")
    assert (run.exit_code, not_read(run), "2 failed" in run.stderr) == (1, set(), True)


def test_a_file_too_large_to_send_is_only_named_unless_it_is_named_as_a_document(
    read, playing_back_in_process, tmp_path
):
    fill(tmp_path / "in", dict.fromkeys(["backup.bak", "book.pdf"], bytes(2**22)))
    with playing_back_in_process("small", max_upload_mb=1) as service:
        run = read("in", "-o", "out", url=service.url)
    assert (not_read(run), "1 failed" in run.stderr) == ({"in/backup.bak"}, True)


def test_what_is_not_drawn_gives_no_searchable_pdf_and_no_failure(read, tmp_path):
    files = {"a.docx": DOCX, "letter": DOCX, "misnamed.pdf": DOCX, "notes.txt": b"Words", "old.doc": b"\xd0\xcf"}
    fill(tmp_path / "in", files)
    run = read("in", "-o", "out", "--format", "pdf")
    assert (run.exit_code, not_read(run)) == (0, {f"in/{name}" for name in files})
    assert read("in/a.docx", "--format", "pdf").exit_code == 1


def test_excluded_files_are_neither_read_nor_named_and_their_results_stay(read, tmp_path):
    fill(tmp_path / "in", dict.fromkeys(["a.pdf", "old/b.pdf", "deep/c.pdf", "deep/d.zip"], grey_pdf(10)))
    run = read("in", "-o", "out", "--exclude", "old", "--exclude", "*.zip")
    assert (run.exit_code, not_read(run), set(contents(tmp_path / "out"))) == (0, set(), {"a.md", "deep/c.md"})
    read("in", "-o", "out", "--exclude", "*", "--prune")
    assert set(contents(tmp_path / "out")) == {"a.md", "deep/c.md"}


@pytest.mark.parametrize(
    ("glob", "excluded"),
    [
        ("*.log", "a.log old/b.log x/old/c.log"),
        ("**.log", "a.log old/b.log x/old/c.log"),
        ("**/*.log", "a.log old/b.log x/old/c.log"),
        ("old", "old/b.log x/old/c.log"),
        ("old/", "old/b.log x/old/c.log"),
        ("old/*", "old/b.log"),
        ("./old", "old/b.log"),
        ("x/**", "x/old/c.log"),
        ("", ""),
    ],
)
def test_a_glob_fits_as_in_gitignore(glob, excluded):
    names = "a.log", "old/b.log", "x/old/c.log", "older.pdf"
    assert [name for name in names if name in Exclusions([glob])] == excluded.split()


def test_no_run_reads_the_results_of_an_earlier_one(read, script, tmp_path):
    script.reset({20: ValueError("no good")})
    source = fill(tmp_path / "in", {"a.pdf": grey_pdf(10), "deep/b.pdf": grey_pdf(20)})
    for more in (["in"], ["in", "--format", "html"], ["in/texts"], ["in/texts"], ["in"]):
        read("in", "-o", *more)
    read(*(f"in/{file.name}" for file in source.glob("a.*")), "-o", "in")
    made = {"a.md", "deep/b.incomplete.md"}
    names = {str(file.relative_to(source)) for file in source.rglob("[!.]*.*")}
    assert names == {"a.pdf", "deep/b.pdf", "a.html", "deep/b.incomplete.html", *made, *(f"texts/{n}" for n in made)}
    assert "not read" not in (last := read("in", "-o", "elsewhere").stderr)
    assert "Read 2 file(s)" in last


def test_no_result_takes_the_place_of_a_source_even_by_force(read, tmp_path):
    source = fill(tmp_path / "in", {"a.pdf": grey_pdf(10), "a.md": b"My own words\n"})
    for _ in range(2):
        read("in", "-o", "in", "--force")
        assert ((source / "a.md").read_text(), (source / "a.pdf.md").read_text()) == ("My own words\n", "grey 10\n")


def test_a_result_keeps_its_name_when_a_file_joins_its_source(read, tmp_path):
    source = fill(tmp_path / "in", {"a.pdf": grey_pdf(10), "a.txt": b""})
    read("in", "-o", "out")
    fill(source, {"a.docx": DOCX})
    assert read("in", "-o", "out").exit_code == 0
    assert contents(tmp_path / "out") == {"a.md": "grey 10\n", "a.docx.md": "Hello\n"}


def test_a_file_with_the_name_of_a_pruned_result_is_a_source(read, tmp_path):
    source = fill(tmp_path / "in", {"a.pdf": grey_pdf(10), "a.txt": b"Words"})
    read("in", "-o", "in")
    (source / "a.pdf").unlink()
    read("in", "-o", "in", "--prune")
    fill(source, {"a.md": b"My own words"})
    read("in", "-o", "in")
    assert contents(source) == {
        "a.txt": "Words",
        "a.txt.md": "Words\n",
        "a.md": "My own words",
        "a.md.md": "My own words\n",
    }
