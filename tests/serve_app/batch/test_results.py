import hashlib
import json
import os

import duckdb
import pandas as pd
import pymupdf
import pytest

from deployments.inference.engines.engine import Answer
from serve_app.batch.destination import contained
from tests import samples
from tests.deployments.native import files as office
from tests.playback import div, grey_pdf
from tests.serve_app.batch.archives import fill, results, rows


def test_a_row_holds_what_the_service_answers(batch, surya, script, tmp_path, capsys):
    script.reset({20: Answer(div("<p>Größe\u2028价格</p>"), cut_off=True), 40: ValueError("no good")})
    files = {
        "a.pdf": grey_pdf(10, 20),
        "b.pdf": grey_pdf(30, 40),
        "c.docx": office.saved(office.word(office.paragraph("Hello"))),
    }
    source = fill(tmp_path / "in", files | {"bad.pdf": b"words", "notes.zip": b""})
    assert batch(source, tmp_path / "out", page_markers=True) == 1
    found = rows(tmp_path / "out")
    for name, data in files.items():
        row, served = found[name], surya.post(data).json()
        assert (row["path"], row["size"]) == (f"{source}/{name}", len(data))
        assert (row["sha256"], row["page_count"]) == (hashlib.sha256(data).hexdigest(), served["page_count"])
        assert row["markdown"] == surya.post(data, format="markdown", page_markers=True).text
        blocks = [block for page in served["pages"] for block in page["blocks"]]
        assert [(one["id"], one["bbox"], one["html"]) for one in row["blocks"]] == [
            (one["id"], one["bbox"], one["html"]) for one in blocks
        ]
    assert any(warning.startswith("Warning on page 2") for warning in found["a.pdf"]["warnings"])
    assert (found["a.pdf"]["error"], found["b.pdf"]["error"]) == (None, "Page 2 could not be read: no good")
    assert found["bad.pdf"]["error"].startswith("The file is neither")
    counts = (
        f"Read 2 file(s) into {tmp_path}/out, 1 with warnings; 2 failed; 5 page(s); 1 not read (their rows say why)."
    )
    assert capsys.readouterr().err.splitlines()[-1] == counts


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_pandas_and_duckdb_open_the_shards_as_they_are(batch, tmp_path, format):
    source, out = tmp_path / "in", tmp_path / "out"
    # The first shard ends up empty, and the second has only a failure.
    for files in ({"a.pdf": b"words"}, {"bad.pdf": b""}, {"a.pdf": grey_pdf(10)}):
        batch(fill(source, files), out, format)
    if format == "parquet":
        frame = pd.read_parquet(out)
    else:
        frame = pd.concat(pd.read_json(shard, lines=True) for shard in out.glob("*.jsonl"))
    assert sorted(frame["name"]) == ["a.pdf", "bad.pdf"]
    query = f"SELECT name, blocks[1].text, error IS NULL FROM '{out}/*.{format}' ORDER BY name"
    assert duckdb.sql(query).fetchall() == [("a.pdf", "grey 10", True), ("bad.pdf", None, False)]


@pytest.mark.parametrize(("format", "suffix"), [("markdown", ".md"), ("chunks", ".jsonl")])
def test_a_file_for_each_is_what_the_service_answers(batch, surya, script, tmp_path, format, suffix):
    script.reset({30: ValueError("no good")})
    source = fill(tmp_path / "in", {"deep/a.pdf": grey_pdf(10), "b.pdf": grey_pdf(20, 30), "bad.pdf": b"words"})
    out = tmp_path / "out"
    assert batch(source, out, format) == 1
    assert results(out) == {f"deep/a.pdf{suffix}", f"b.pdf.incomplete{suffix}"}
    assert (out / f"deep/a.pdf{suffix}").read_bytes() == surya.post(
        (source / "deep/a.pdf").read_bytes(), format=format
    ).content
    assert rows(out)["bad.pdf"]["error"]
    script.reset()
    batch(source, out, format, retry_failed=True)
    assert results(out) == {f"deep/a.pdf{suffix}", f"b.pdf{suffix}"}


@pytest.mark.slow
def test_a_pdf_is_made_searchable(batch, script, tmp_path):
    script.reset({255: div("<p>Harbour dues</p>", bbox="50 300 400 450")})
    source = fill(tmp_path / "in", {"a.png": samples.saved(samples.scan(samples.pdf("Harbour dues")))})
    assert batch(source, tmp_path / "out", "pdf") == 0
    assert "Harbour dues" in pymupdf.open(tmp_path / "out/a.png.pdf")[0].get_text()


def test_odd_names_stay_within_the_destination(batch, tmp_path, capsys):
    names = "../outside.pdf", "_sunray/options.pdf", f"{'n' * 250}.pdf", "esc\x1b[2J.pdf"
    source = tmp_path / "deep/in"
    source.mkdir(parents=True)
    fill(source, dict.fromkeys(names[:3], grey_pdf(10)) | {names[3]: b"", "list": "\n".join(names).encode()})
    assert batch(source / "list", out := tmp_path / "out", "markdown") == 1
    assert results(out) == {f"{tmp_path}/deep/outside.pdf.md"[1:], "%5Fsunray/options.pdf.md"}
    assert "cannot be written under its name" in rows(out)[names[2]]["error"]
    assert "\x1b" not in capsys.readouterr().err
    assert contained("../a//./b") == "%2E%2E/a/%/%2E/b"


def test_a_name_that_is_not_utf8_is_escaped(batch, tmp_path):
    source = fill(tmp_path / "in", {os.fsdecode(b"caf\xe9.pdf"): grey_pdf(10)})
    assert (batch(source, tmp_path / "out"), batch(source, tmp_path / "out")) == (0, 0)
    assert list(rows(tmp_path / "out")) == ["caf\\xe9.pdf"]


def test_one_result_never_replaces_that_of_another_file(batch, tmp_path):
    out = tmp_path / "out"
    batch(fill(tmp_path / "one", {"a.pdf": grey_pdf(10)}), out, "markdown")
    assert batch(fill(tmp_path / "two", {"a.pdf": grey_pdf(20)}), out, "markdown") == 1
    assert "grey 10" in (out / "a.pdf.md").read_text()
    assert json.loads((out / "_sunray/options.json").read_text())["format"] == "markdown"
