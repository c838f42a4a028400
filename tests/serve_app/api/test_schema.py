"""No request that our OpenAPI document describes, or nearly describes, is a server error."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_schemathesis_finds_no_server_error(surya, script, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{surya.url}/openapi.json", "--url", surya.url]
    options = ["--checks", "not_a_server_error", "--max-examples", "15", "--seed", "1", "--request-timeout", "120"]
    run = subprocess.run(
        [*command, *options, "--phases", "examples,coverage,fuzzing"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout[-6000:]
    operations = sum(map(len, surya.http.get("/openapi.json").json()["paths"].values()))
    assert f"Tested: {operations}\n" in run.stdout
