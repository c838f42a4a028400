import pytest
from typer.testing import CliRunner

from serve_app.cli.commands import app


@pytest.fixture
def read(surya, script, tmp_path, monkeypatch):
    """`sunray read` in this process, from `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, url=surya.url):
        return CliRunner().invoke(app, ["read", *arguments, *(["--url", url] if url else [])], catch_exceptions=False)

    return run
