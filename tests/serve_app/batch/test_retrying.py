"""A later run never leaves less than it found, and tries again what was not the file's fault."""

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from serve_app.batch.reading import FileReader
from serve_app.batch.rows import SCHEMA
from serve_app.files.entries import Entry
from tests.playback import grey_pdf
from tests.serve_app.batch.archives import fill, results, rows

FORMATS = "parquet", "jsonl", "markdown"


def failing(*greys):
    return dict.fromkeys(greys, ValueError("no good"))


def text(out):
    [row] = rows(out).values()
    return row["markdown"] or "".join(file.read_text() for file in out.glob("*.md"))


@pytest.mark.parametrize("format", FORMATS)
def test_a_partial_result_gives_way_only_to_a_better_one(batch, script, tmp_path, monkeypatch, format, capsys):
    def interrupted(*_):
        raise KeyboardInterrupt

    source, out = fill(tmp_path / "in", {"a.pdf": grey_pdf(10, 20, 30)}), tmp_path / "out"
    script.reset(failing(20, 30))
    batch(source, out, format)
    before = rows(out), text(out)
    assert "grey 10" in text(out)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FileReader, "read", interrupted)
        batch(source, out, format, retry_failed=True)
    script.reset(failing(10, 20, 30))
    assert (batch(source, out, format, retry_failed=True), (rows(out), text(out))) == (1, before)
    assert "Its earlier result is kept." in capsys.readouterr().err

    script.reset(failing(30))
    assert (batch(source, out, format, retry_failed=True), "grey 20" in text(out)) == (1, True)
    script.reset()
    assert (batch(source, out, format, retry_failed=True), text(out)) == (0, "grey 10\n\ngrey 20\n\ngrey 30\n")


def test_a_partial_result_outlasts_its_file(batch, script, tmp_path):
    source, out = fill(tmp_path / "in", {"a.pdf": grey_pdf(10, 20), "list": b"a.pdf"}), tmp_path / "out"
    script.reset(failing(20))
    batch(source / "list", out)
    (source / "a.pdf").unlink()
    assert (batch(source / "list", out, retry_failed=True), "grey 10" in text(out)) == (1, True)


@pytest.mark.parametrize("format", ["parquet", "markdown"])
def test_a_source_s_outage_loses_nothing_and_is_made_up_for(batch, tmp_path, monkeypatch, format):
    def away(*_):
        raise ConnectionError("Could not connect")

    source, out = fill(tmp_path / "in", {"a.pdf": grey_pdf(10)}), tmp_path / "out"
    batch(source, out, format)
    before = rows(out)["a.pdf"], results(out)
    fill(source, {"a.pdf": grey_pdf(20), "b.pdf": grey_pdf(30)})
    with monkeypatch.context() as patch:
        patch.setattr(Entry, "sha256", away)
        assert batch(source, out, format) == 1
        assert (
            rows(out)["b.pdf"]["error"] == "It could not be fetched, so the next run tries it again: Could not connect"
        )
        assert (rows(out)["a.pdf"], before[1] <= results(out)) == (before[0], True)
        patch.setattr("serve_app.batch.run._MAX_OUTAGE", 2)
        with pytest.raises(SystemExit, match="2 files in a row could not be fetched"):
            batch(source, out, format)
    assert batch(source, out, format) == 0
    assert (rows(out)["a.pdf"]["sha256"] != before[0]["sha256"], rows(out)["b.pdf"]["error"]) == (True, None)


def test_shards_of_an_earlier_release_open_beside_new_ones_after_a_row_is_replaced(batch, tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    page = pa.struct([field for field in SCHEMA.field("pages").type.value_type if field.name != "attachment"])
    released = SCHEMA.set(SCHEMA.get_field_index("pages"), pa.field("pages", pa.list_(page)))
    for name in ("a.pdf", "b.pdf"):
        batch(fill(source, {name: grey_pdf(10)}), out)
    for shard in out.glob("*.parquet"):
        pq.write_table(pa.Table.from_pylist(pq.read_table(shard).to_pylist(), released), shard)
    assert batch(fill(source, {"a.pdf": grey_pdf(20), "c.pdf": grey_pdf(30)}), out) == 0
    texts = ["grey 20\n", "grey 10\n", "grey 30\n"]
    assert list(pd.read_parquet(out).sort_values("name")["markdown"]) == texts
    assert list(duckdb.sql(f"SELECT * FROM '{out}/*.parquet' ORDER BY name").df()["markdown"]) == texts
