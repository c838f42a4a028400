import os
import re
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.docs.pages import GUIDES, REFERENCE, ROOT, code_blocks, commands, name_of
from tests.docs.parsing import parse
from tests.docs.terminal import Terminal
from tests.serve_app.batch.conftest import batch  # noqa: F401


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """The current folder, with the files that the docs name, and a home of its own."""
    for name in ("cluster", "configs", "docs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "serve_config.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("SUNRAY_", "XDG_"))}
    with patch.dict(os.environ, kept | {"HOME": str(tmp_path), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}, True):
        yield


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("openssl")), reason="needs curl and openssl")
@pytest.mark.usefixtures("batch", "clone")
@pytest.mark.parametrize("page", GUIDES, ids=name_of)
def test_a_guide_works_from_top_to_bottom_and_prints_what_it_shows(page):
    printed = None
    with Terminal() as terminal:
        if "Start the service with `make run`" in page.read_text():
            terminal.run("make run")
        for language, text in code_blocks(page):
            if language == "sh":
                printed = "".join(terminal.run(command) for command in commands(text))
            elif language == "python":
                printed = terminal.python(text)
            elif language == "yaml":
                Path(re.match(r"# (\S+)\n", text)[1]).write_text(text)
            else:
                assert printed.strip() == text.strip()
    assert printed is not None


@pytest.mark.usefixtures("clone")
def test_the_commands_of_the_reference_pages_are_parsed():
    Path("invoices").mkdir()  # The reader's own, in extraction.md.
    blocks = [text for page in REFERENCE for language, text in code_blocks(page) if language == "sh"]
    assert blocks
    for block in blocks:
        for command in commands(block):
            parse(command)
