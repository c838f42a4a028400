import json

import pytest
from typer.testing import CliRunner

from bench.__main__ import app
from bench.transcripts import Reading, score
from tests import samples


def test_each_measure_counts_what_it_says(tmp_path):
    (tmp_path / "no transcript.png").touch()
    (tmp_path / "till.png").touch()
    (tmp_path / "till.txt").write_text("Tea 1.75\nBun 2,40\nJam 3.10\nTotal 7.25")
    (tmp_path / "till.tsv").write_text("Bun\t2,40\nJam\t3.10\nTotal\t7.25\n")
    reading = Reading("Tea 1.7<sup>5</sup>\n\n| Bun | $2.40 |\n\n3.10 Jam\n\nTotal 7.26", quoted="7.26 3.10")
    [row] = score([tmp_path], {"a": lambda scan: reading})
    expected = {"words": 20 / 25, "numbers": 2 / 4, "pairs": 1 / 2, "marks": 1, "caught": 1, "alarms": 1 / 2}
    assert row == {"folder": str(tmp_path), "reader": "a", "files": 1} | expected


@pytest.mark.slow
def test_a_folder_is_scored_for_a_service_and_for_rapidocr(embedded, tmp_path):
    (tmp_path / "fare.pdf").write_bytes(samples.pdf("The fare is 12.50", size=(300, 100)))
    (tmp_path / "fare.txt").write_text("The fare is 12.50")
    result = CliRunner().invoke(app, ["scans", embedded.url, str(tmp_path), "--out", str(out := tmp_path / "out.json")])
    assert result.exit_code == 0, result.output
    rows = json.loads(out.read_bytes())["results"]
    assert [(row["reader"], row["words"], row["numbers"], row["pairs"]) for row in rows] == [
        ("sunray", 1, 1, None),
        ("rapidocr", 1, 1, None),
    ]
