"""Every file of a folder gets a row, whether or not it is read."""

from email.message import EmailMessage

import pytest
from typer.testing import CliRunner

from serve_app.cli.commands import app
from tests.playback import grey_pdf
from tests.serve_app.batch.archives import fill, results, rows
from tests.serve_app.cli.test_folders import DOCX, NO_DOCUMENT


def not_read(out):
    return {name for name, row in rows(out).items() if (row["error"] or "").startswith("Not read: ")}


def test_a_file_is_read_whatever_its_name_and_every_other_is_named(batch, tmp_path, capsys):
    files = {"scan": grey_pdf(10), "Mr. Smith": DOCX, "tool": NO_DOCUMENT, "a.zip": b"PK", "empty.txt": b""}
    source, out = fill(tmp_path / "in", files), tmp_path / "out"
    (source / "link").symlink_to(tmp_path)
    others = {"tool", "a.zip", "empty.txt", "link"}
    assert (batch(source, out, "markdown"), not_read(out)) == (0, others)
    assert results(out) == {"scan.md", "Mr. Smith.md"}
    said = capsys.readouterr().err
    assert all(f"{source}/{name}: Not read: " in said for name in others)
    assert batch(source, out, "markdown") == 0
    assert capsys.readouterr().err.endswith("0 failed; 0 page(s); 2 done before; 4 not read (their rows say why).\n")


def test_a_file_that_a_manifest_names_must_be_a_document_and_a_lone_one_needs_no_suffix(batch, tmp_path):
    source = fill(tmp_path / "in", {"scan": grey_pdf(10), "letter": DOCX, "a.zip": NO_DOCUMENT, "list": b"a.zip"})
    statuses = [batch(source / name, tmp_path / "out") for name in ("scan", "letter", "list")]
    assert (statuses, rows(tmp_path / "out").keys()) == ([0, 0, 1], {"scan", "letter", "a.zip"})


def test_what_is_not_drawn_gives_no_searchable_pdf_and_no_failure(batch, tmp_path):
    files = {"a.docx": DOCX, "letter": DOCX, "notes.txt": b"Words", "old.doc": b"\xd0\xcf"}
    assert batch(fill(tmp_path / "in", files), tmp_path / "out", "pdf") == 0
    assert (not_read(tmp_path / "out"), results(tmp_path / "out")) == (files.keys(), set())


@pytest.mark.parametrize("source", ["in", "in/list.txt"])
def test_excluded_files_get_no_row(batch, tmp_path, monkeypatch, source):
    monkeypatch.setattr("serve_app.cli.batch.prepare_environment", lambda _: None)
    names = "a.pdf", "old/b.pdf", "deep/c.zip"
    fill(tmp_path / "in", dict.fromkeys(names, grey_pdf(10)) | {"list.txt": "\n".join(names).encode()})
    exclusions = [f"--exclude={glob}" for glob in ("old", "*.zip", "*.txt")]
    run = CliRunner().invoke(app, ["batch", f"{tmp_path}/{source}", "-o", f"{tmp_path}/out", *exclusions])
    assert (run.exit_code, list(rows(tmp_path / "out"))) == (0, ["a.pdf"])


def test_no_run_reads_results_as_sources(batch, tmp_path):
    source = fill(tmp_path / "in", {"a.pdf": grey_pdf(10)})
    for out in (source / "texts", source / "texts", source / "more"):
        assert (batch(source, out, "markdown"), results(out)) == (0, {"a.pdf.md"})
    for own in (source / "texts", fill(tmp_path, {"list": b"in/texts/a.pdf.md"}) / "list"):
        with pytest.raises(SystemExit, match="lies within the destination"):
            batch(own, source / "texts", "markdown")


def test_a_text_file_is_known_by_its_name_and_a_page_has_its_attachment_s(batch, tmp_path):
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["To"] = "Invoice", "ada@example.com", "bo@example.com"
    mail.set_content("It is attached.")
    mail.add_attachment(grey_pdf(10), "application", "pdf", filename="invoice.pdf")
    source = fill(tmp_path / "in", {"dues.csv": b"Ship,Dues\nAda,40\n", "a.eml": bytes(mail)})
    assert batch(source, out := tmp_path / "out") == 0
    assert [block["label"] for block in rows(out)["dues.csv"]["blocks"]] == ["Table"]
    assert [page["attachment"] for page in rows(out)["a.eml"]["pages"]] == [None, "invoice.pdf"]
