"""A reader who follows a guide. Where Sunray would start Ray, the service runs in this process.

A language model's answer is played back.
"""

import io
import os
import re
import subprocess
import tempfile
from contextlib import ExitStack, nullcontext, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from serve_app.cli import servers
from serve_app.cli.commands import app
from serve_app.cli.doctor.examination import checked_settings
from tests import extractor, in_process
from tests.docs.parsing import parse, words_of

_ADDRESS = re.compile(r"(?:http://)?127\.0\.0\.1:8000")
# These install or test Sunray, or need a GPU, a cluster or a bucket.
_ONLY_PARSED = re.compile(r"^(make|uv|docker|kubectl|helm) |\.venv/bin/activate|sunray doctor|s3://")


class Terminal(ExitStack):
    url = ""  # Of the service, once one has been started.

    def run(self, command):
        """Gives what the command printed."""
        match words_of(command):
            case ["make", "run"]:
                self.url = self._serve(servers.read_config(Path("serve_config.yaml"))).url
            case ["llama-server", *_]:
                self._extractor = self.enter_context(extractor.running())
                self._extractor.play({"number": "2041", "date": None, "total": None})
            case ["sunray", "serve", config]:
                parse(command)
                self.url = self._serve(servers.read_config(Path(config))).url
            case _ if _ONLY_PARSED.search(command):
                parse(command)
            case ["sunray", *_]:
                with patch.object(servers, "sunray", lambda config: nullcontext(self._serve(config))):
                    result = CliRunner().invoke(app, words_of(self._addressed(command))[1:], catch_exceptions=False)
                assert result.exit_code == 0, result.output
                return result.stdout
            case _:
                return self._bash(command)
        return ""

    def python(self, code):
        with redirect_stdout(io.StringIO()) as printed:
            exec(self._addressed(code), {})
        return printed.getvalue()

    def _serve(self, config):
        [application] = servers.our_applications(config)
        args = application["args"] | {"engine": "embedded", "store": tempfile.mkdtemp(dir=Path.cwd())}
        if "extractor" in args:
            args["extractor"] |= self._extractor.setting
        return self.enter_context(in_process.running(in_process.application(checked_settings(args))))

    def _addressed(self, text):
        assert self.url or not _ADDRESS.search(text), f"No service has been started for: {text}"
        return _ADDRESS.sub(self.url, text)

    def _bash(self, command):
        """Variables that the command exports are kept for later ones."""
        script = f'curl() {{ command curl --fail-with-body "$@"; }}\n{self._addressed(command)}\nenv -0 > .environment'
        done = subprocess.run(["bash", "-e", "-c", script], capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        os.environ.update(entry.split("=", 1) for entry in Path(".environment").read_text().split("\0") if entry)
        return done.stdout
