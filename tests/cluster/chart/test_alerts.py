import shutil
import subprocess
from pathlib import Path

import yaml

from tests.cluster.chart.helm import program, rendered


def test_each_alert_fires_when_it_should_and_only_then(tmp_path):
    rules = rendered({"monitoring": {"enabled": True}})["PrometheusRule", "sunray"]["spec"]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    cases = shutil.copy(Path(__file__).with_name("alert_cases.yaml"), tmp_path)
    done = subprocess.run([program("promtool"), "test", "rules", cases], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
