import json

from typer.testing import CliRunner

from bench import __main__ as commands
from bench.compare.contenders import Comparison
from bench.targets import TARGETS, verdict


def test_the_report_says_which_targets_are_met(monkeypatch, tmp_path):
    comparisons = [
        Comparison("scaling_4", [4], [1], "pages/s"),
        Comparison("front_end", [1], [100], "pages/s"),
        Comparison("memory_10x", [100], [100], "MB"),
        Comparison("words_10x", [100], [1], "CPU s"),
        Comparison("scans_vs_rapidocr", [100], [1], "pages/s", void=True),
        Comparison("without_a_target", [1], [1], "pages/s"),
    ]
    monkeypatch.setattr(commands, "GROUPS", {"given": lambda rounds: comparisons})
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(commands.app, ["compare"], catch_exceptions=False).exit_code == 0
    rows = json.loads((tmp_path / "bench-results/compare.json").read_text())["results"]
    assert [row["met"] for row in rows] == [True, False, True, False, False, None]
    assert [row["target"] for row in rows[1:3]] == ["≥ 0.5", "≤ 1.25"]


def test_every_target_has_a_bound():
    assert all(verdict(name, 1)["target"] for name in TARGETS)
