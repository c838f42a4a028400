import os
from contextlib import ExitStack

import fsspec
import pytest
import yaml

from deployments.errors import Refusal
from deployments.settings import Settings
from serve_app.batch.order import BatchError, Order
from serve_app.batch.rows import Outcome, Row
from serve_app.batch.run import planned
from serve_app.batch.shards import Shards
from serve_app.files.entries import Entry
from tests.playback import grey_pdf
from tests.serve_app.batch.archives import fill, rows
from tests.service import sunray, wait_until


@pytest.mark.parametrize("format", ["parquet", "jsonl", "markdown"])
def test_a_later_run_does_only_what_is_missing(batch, script, place, format):
    def asked_by(files, **options):
        script.reset()
        status = batch(fill(f"{place}/in", files), f"{place}/out", format, **options)
        return status, sorted(script.greys_asked())

    script.reset({30: ValueError("no good")})
    files = {"a.pdf": grey_pdf(10), "b.pdf": grey_pdf(20), "c.pdf": grey_pdf(30)}
    assert batch(fill(f"{place}/in", files), f"{place}/out", format) == 1
    assert asked_by({"a.pdf": files["a.pdf"]}) == (1, [])
    assert asked_by({"b.pdf": grey_pdf(21), "d.pdf": grey_pdf(40)}) == (1, [21, 40])
    assert asked_by({}, retry_failed=True) == (0, [30])
    found = rows(f"{place}/out")
    assert {name: row["error"] for name, row in found.items()} == dict.fromkeys(["a.pdf", "b.pdf", "c.pdf", "d.pdf"])
    with fsspec.open(f"{place}/out/b.pdf.md", "r") if format == "markdown" else ExitStack() as file:
        assert "grey 21" in (found["b.pdf"]["markdown"] or file.read())


def test_a_manifest_may_repeat_a_file_or_name_one_that_comes_and_goes(batch, script, tmp_path):
    source, out = fill(tmp_path / "in", {"list": b"a.pdf\n./a.pdf\nb.pdf", "a.pdf": grey_pdf(10)}), tmp_path / "out"
    assert (batch(source / "list", out), rows(out)["b.pdf"]["error"]) == (1, "There is no such file.")
    (fill(source, {"b.pdf": grey_pdf(20)}) / "a.pdf").unlink()
    assert (batch(source / "list", out), script.greys_asked()) == (0, [10, 20])
    assert "grey 10" in rows(out)["a.pdf"]["markdown"]


def test_other_options_are_refused_and_nothing_is_changed(batch, tmp_path):
    source, out = fill(tmp_path / "in", {"a.pdf": grey_pdf(10)}), tmp_path / "out"
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump({"applications": [{"import_path": "serve_app:build", "args": {"dpi": 96}}]}))
    batch(source, out)
    before = rows(out)
    fill(source, {"a.pdf": grey_pdf(20)})
    for other, change in [
        ({"format": "jsonl"}, "format was"),
        ({"links": True}, "links was"),
        ({"config": config}, "dpi in"),
    ]:
        with pytest.raises(SystemExit, match=f"other options: {change}"):
            batch(source, out, **other)
    assert rows(out) == before


def test_a_destination_or_a_source_that_is_a_mistake_is_refused(batch, place):
    source = fill(f"{place}/in", {"a.pdf": grey_pdf(10)})
    for out in (source, f"{source}/a.pdf"):
        with pytest.raises(SystemExit, match="did not write"):
            batch(source, out, "pdf")
    with pytest.raises(SystemExit, match="has no documents"):
        batch(f"{source}/*.png", f"{place}/out")


def test_a_missing_bucket_is_not_made(batch, bucket, tmp_path):
    with pytest.raises(SystemExit, match="no such bucket"):
        batch(fill(tmp_path, {"a.pdf": b""}), "s3://misspelt/out")


def test_a_damaged_shard_is_named_and_its_files_can_be_read_again(batch, tmp_path):
    source, out = fill(tmp_path / "in", {"a.pdf": grey_pdf(10)}), tmp_path / "out"
    batch(source, out)
    (shard := out / "part-000001.parquet").write_bytes(b"half")
    with pytest.raises(SystemExit, match=f"{shard} is damaged"):
        batch(source, out)
    shard.unlink()
    assert (batch(source, out), list(rows(out))) == (0, ["a.pdf"])


def test_a_run_that_ends_while_it_replaces_a_row_loses_and_doubles_nothing(batch, tmp_path, monkeypatch):
    def disk_full(*_):
        raise OSError("No space left on device")

    source, out = fill(tmp_path / "in", {"a.pdf": grey_pdf(10), "b.pdf": grey_pdf(20)}), tmp_path / "out"
    batch(source, out)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Shards, "replace_rows", disk_full)
        batch(fill(source, {"b.pdf": grey_pdf(21)}), out)
    assert {name: row["markdown"] for name, row in rows(out).items()} == {"a.pdf": "grey 10\n", "b.pdf": "grey 20\n"}
    assert (batch(source, out), "grey 21" in rows(out)["b.pdf"]["markdown"]) == (0, True)


def test_of_two_runs_at_once_the_second_to_write_stops(place):
    entry, order = Entry("/a.pdf", "a.pdf"), Order(f"{place}/out")
    outcomes = [Outcome.of(Row.of(entry))]
    with planned(order, Settings(), [entry]) as first, planned(order, Settings(), [entry]) as second:
        first.write(outcomes, print)
        with pytest.raises(BatchError, match="Another run"):
            second.write(outcomes, print)
    assert list(rows(order.destination)) == ["a.pdf"]


def test_a_row_is_written_though_no_other_follows_it(tmp_path):
    def one_then_wait():
        yield Outcome.of(Row.of(Entry("/a.pdf", "a.pdf")))
        wait_until(lambda: rows(tmp_path))

    with planned(Order(str(tmp_path)), Settings(), []) as run:
        run.write(one_then_wait(), print)


def test_an_outage_stops_the_run_before_it_fails_every_file(batch, script, tmp_path, monkeypatch):
    monkeypatch.setattr("serve_app.batch.run._MAX_OUTAGE", 2)
    script.reset({10: Refusal("unavailable", "The server is down.")})
    with pytest.raises(SystemExit, match="2 files in a row found no reader"):
        batch(fill(tmp_path / "in", dict.fromkeys(["a.pdf", "b.pdf", "c.pdf"], grey_pdf(10))), tmp_path / "out")
    assert len(rows(tmp_path / "out")) == 2


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["s3://bucket/in"], [".", "-o", "s3://bucket/out"]])
def test_read_refuses_a_url_and_points_to_batch(tmp_path, arguments):
    run = sunray("read", *arguments, cwd=tmp_path, env=os.environ | {"COLUMNS": "300"})
    assert (run.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "use `sunray batch`" in run.stderr
