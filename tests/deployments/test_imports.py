"""`make lint` holds the direction of imports. This holds what they cost."""

import re
import subprocess
import sys

import pytest

HEAVY = {"ray", "pymupdf", "vllm", "torch", "onnxruntime", "rapidocr", "cv2", "numpy", "PIL"}


def loaded_by(modules):
    code = f"import sys, {modules}; print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split())


def test_the_four_public_files_load_only_markup_of_ours_and_nothing_heavy():
    public = {f"deployments.{name}" for name in ("errors", "options", "results", "settings")}
    loaded = loaded_by(", ".join(public))
    assert {name for name in loaded if re.match(r"deployments\.(?!markup)", name)} == public
    assert not loaded & HEAVY


@pytest.mark.parametrize("module", ["deployments.export", "serve_app.cli.commands", "serve_app.client"])
def test_the_formats_the_command_and_the_client_load_nothing_heavy(module):
    assert not loaded_by(module) & HEAVY
