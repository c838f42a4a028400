"""`Client.extract`, and `sunray extract` on top of it."""

import csv
import json
from datetime import date
from decimal import Decimal

import pytest
from pydantic import BaseModel
from typer.testing import CliRunner

from deployments.errors import Refusal
from serve_app.cli.commands import app
from serve_app.cli.service import Unusable
from serve_app.client import Client
from tests.answers import div
from tests.extractor import Response
from tests.playback import grey_pdf
from tests.serve_app.extract.calls import fields

SCHEMA = fields(total="number", buyer="object", fax="string")


class Invoice(BaseModel):
    day: date
    total: Decimal


def test_the_client_takes_a_pydantic_model_or_a_dict(service, model, script):
    script.reset({60: div("<p>6. Oktober 2013: 1.256,70 €</p>")})
    model.play({"day": "6. Oktober 2013", "total": "1256.70"}, {"day": "2013-10-06", "total": "1256.70"})
    with Client(service.url) as client:
        typed = client.extract(grey_pdf(60), Invoice)
        plain = client.extract(grey_pdf(50, 60), Invoice.model_json_schema(), pages="2")
    assert Invoice(**typed.data) == Invoice(day=date(2013, 10, 6), total=Decimal("1256.70"))
    assert [(citation.text, citation.page) for citation in plain.citations] == [("6. Oktober 2013", 2), ("1.256,70", 2)]


@pytest.fixture
def run(service, model, script, tmp_path, monkeypatch):
    """On a folder of two files, whose totals are their greys."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.pdf").write_bytes(grey_pdf(60))
    (tmp_path / "in/b.pdf").write_bytes(grey_pdf(70, 80))
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA), encoding="utf-16")
    model.play(lambda text: {"total": int(text.split()[1])})

    def run(*more, out="out.csv"):
        model.requests.clear()
        arguments = ["extract", "in", "--schema", "schema.json", "-o", out, "--url", service.url, *more]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def test_each_file_gets_a_row_that_lists_the_values_to_check(run, model, tmp_path):
    (tmp_path / "in/damaged.pdf").write_bytes(b"%PDF-1.7 and no more")
    (tmp_path / "in/notes.bin").write_bytes(bytes(100))
    model.play({"total": 60, "buyer": {"name": "=1+1", "tags": ["grey"], "owes": -1}, "file": "Größe"})
    assert run().exit_code == 1
    first, second, damaged = rows(tmp_path / "out.csv")
    assert list(first.items()) == [
        ("file", "in/a.pdf"),
        ("total", "60"),
        ("buyer.name", "'=1+1"),
        ("buyer.tags", '["grey"]'),
        ("buyer.owes", "-1"),
        ("fax", ""),
        ("data.file", "Größe"),
        ("to_check", "buyer.name (not_found); buyer.owes (not_found); file (not_found)"),
        ("warnings", ""),
        ("error", ""),
    ]
    assert second["to_check"].startswith("total (not_found)")
    assert (damaged["file"], damaged["total"], bool(damaged["error"])) == ("in/damaged.pdf", "", True)


def test_json_lines_have_the_citations(run, tmp_path):
    assert run(out="out.jsonl").exit_code == 0
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(line["file"], line["data"], line["citations"][0]["text"], line["to_check"]) for line in lines] == [
        ("in/a.pdf", {"total": 60}, "60", []),
        ("in/b.pdf", {"total": 70}, "70", []),
    ]


def test_a_second_run_does_only_what_failed_or_changed(run, model, script, tmp_path):
    script.reset({80: RuntimeError("out of memory")})
    assert run(out="in/out.csv").exit_code == 1
    script.reset()
    assert (run(out="in/out.csv").exit_code, len(model.requests)) == (0, 1)
    assert (run(out="in/out.csv").exit_code, len(model.requests)) == (0, 0)
    (tmp_path / "in/a.pdf").write_bytes(grey_pdf(90))
    assert (run(out="in/out.csv").exit_code, len(model.requests)) == (0, 1)
    assert [row["total"] for row in rows(tmp_path / "in/out.csv")] == ["90", "70"]
    assert (run("--instructions", "In euros.", out="in/out.csv").exit_code, len(model.requests)) == (0, 2)


def test_a_table_that_a_person_has_changed_is_kept(run, tmp_path):
    run()
    (tmp_path / "out.csv").write_text("corrected")
    with pytest.raises(FileExistsError, match="is kept"):
        run()
    assert (tmp_path / "out.csv").read_text() == "corrected"
    assert run("--force").exit_code == 0


def test_a_run_ends_when_the_extractor_is_away_and_keeps_what_it_has(run, model, tmp_path):
    model.play({"total": 60}, Response(503, {}))
    with pytest.raises(Unusable, match="503"):
        run("--at-once", "1")
    model.play({"total": 70})
    assert (run().exit_code, len(model.requests)) == (0, 1)
    assert [row["total"] for row in rows(tmp_path / "out.csv")] == ["60", "70"]


def test_a_file_that_the_reader_refuses_does_not_end_the_run(run, script, tmp_path):
    script.reset({60: Refusal("invalid_request", "The model cannot take this input.")})
    assert run().exit_code == 1
    assert [(row["total"], "cannot take" in row["error"]) for row in rows(tmp_path / "out.csv")] == [
        ("", True),
        ("70", False),
    ]


def test_a_bad_schema_is_named_before_anything_is_sent(run, script, tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "object",}')
    result = run()
    assert (result.exit_code, "not JSON" in result.output, script.seen("asked")) == (2, True, [])
