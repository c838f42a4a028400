"""Checking a command that cannot be run here, with its program's own parser where we have it."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import typer
from ray.scripts.scripts import cli as ray_command

from bench.__main__ import app as bench_app
from serve_app.cli.commands import app as sunray_app
from tests.docs.pages import ROOT


def words_of(command):
    """With the program's bare name first."""
    program, *arguments = shlex.split(command, comments=True)
    return [Path(program).name or program, *arguments]


def parse(command):
    subprocess.run(["bash", "-n", "-c", command], check=True)
    for path in re.findall(r"(?<![\w/])(?:cluster|configs|docs)/[\w./-]+", command):
        assert (ROOT / path).exists(), command
    match words_of(command):
        case ["sunray", *arguments]:
            _parse_subcommand(typer.main.get_command(sunray_app), *arguments)
        case ["python", "-m", "bench", *arguments]:
            _parse_subcommand(typer.main.get_command(bench_app), *arguments)
        case ["ray", *arguments]:
            _parse_subcommand(ray_command, *arguments)
        case ["make", target, *_]:
            assert re.search(f"^{re.escape(target)}:", (ROOT / "Makefile").read_text(), re.MULTILINE), command
        case ["helm", "upgrade", "--install", *arguments] if shutil.which("helm"):
            subprocess.run(["helm", "template", *arguments], check=True, stdout=subprocess.DEVNULL)


def _parse_subcommand(program, name, *arguments):
    program.commands[name].make_context(name, list(arguments)).close()
