import json
import os
import pty
import subprocess
import tomllib
from urllib.parse import unquote

import pypdfium2
import pytest
from PIL import Image

from bench.servers import free_port
from deployments.inference.engines.engine import Answer
from tests import samples
from tests.conftest import ROOT
from tests.playback import div, grey_pdf
from tests.service import SUNRAY, sunray

pytestmark = pytest.mark.slow


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def contents(folder):
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("[!.]*") if file.is_file()}


def test_one_file_is_printed_whatever_it_says(surya, script, tmp_path):
    script.reset({10: div("<p>Größe\u2028价格&#27;[2J\x07</p>")})
    fill(tmp_path, {"scan": (scan := grey_pdf(10, 20))})
    run = sunray("read", tmp_path / "scan", "--url", surya.url, "--pages", "1", "--format", "json")
    assert (run.returncode, run.stderr) == (0, "")
    assert json.loads(run.stdout) == surya.post(scan, pages="1").json()
    assert json.loads(run.stdout)["pages"][0]["blocks"][0]["text"] == "Größe\u2028价格[2J"


def test_the_command_and_the_service_show_one_version(surya):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert sunray("--version").stdout == f"sunray {version}\n"
    assert (
        surya.http.get("/health").json()["version"]
        == surya.http.get("/openapi.json").json()["info"]["version"]
        == version
    )
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text()


def test_a_folder_goes_on_past_a_bad_file_and_is_resumed(surya, script, tmp_path):
    script.reset({20: Answer(div("<p>Half</p>"), cut_off=True), 40: ValueError("no good")})
    files = {"a.pdf": grey_pdf(10), "bad [red]\x1b.pdf": b"words", "deep/er/b.PDF": grey_pdf(20)}
    files |= {"c.pdf": grey_pdf(30, 40), "notes.zip": b"words", "._a.pdf": b"a Mac's"}
    source, out = fill(tmp_path / "in", files), tmp_path / "in/out"
    command = "read", source, "-o", out, "--url", surya.url

    first = sunray(*command)
    assert (first.returncode, first.stdout) == (1, "")
    assert set(contents(out)) == {"a.md", "deep/er/b.md", "c.incomplete.md"}
    warning, other, bad, failed, summary = first.stderr.splitlines()
    assert other == f"{source}/notes.zip: Not read: A .zip file is an archive, which Sunray does not read."
    assert warning.startswith(f"{source}/deep/er/b.PDF: Warning on page 1")
    assert bad.startswith(f"{source}/bad [red]?.pdf: The file is neither")
    assert failed == f"{source}/c.pdf: Page 2 could not be read: no good"
    assert summary.endswith("2 failed; 1 with warnings; 1 not read.")

    script.reset()
    fill(source, {"bad [red]\x1b.pdf": grey_pdf(50)})
    second = sunray(*command)
    assert (second.returncode, sorted(script.greys_asked())) == (0, [30, 40, 50])
    assert set(contents(out)) == {"a.md", "deep/er/b.md", "c.md", "bad [red]\x1b.md"}
    assert contents(out)["c.md"] == "grey 30\n\ngrey 40\n"

    third = sunray(*command[:-1], f"127.0.0.1:{free_port()}")  # With nothing to do, it needs no service.
    assert (third.returncode, "4 done before" in third.stderr) == (0, True)


def test_a_result_is_made_again_when_its_file_or_the_options_change(surya, script, tmp_path):
    source = fill(tmp_path / "in", {"a.pdf": grey_pdf(10, 20), "a.png": samples.saved(samples.scan(grey_pdf(30)))})

    def results(*options):
        sunray("read", source, "--url", surya.url, *options, cwd=tmp_path, check=True)
        return contents(tmp_path / "sunray-output")

    assert results("--pages", "1") == {"a.pdf.md": "grey 10\n", "a.png.md": "grey 30\n"}
    assert results()["a.pdf.md"] == "grey 10\n\ngrey 20\n"
    script.reset()
    os.utime(source / "a.pdf", (5, 5))
    assert (results()["a.pdf.md"], list(script.greys_asked())) == ("grey 10\n\ngrey 20\n", [])
    os.utime(fill(source, {"a.pdf": grey_pdf(40)}) / "a.pdf", (0, 0))
    assert results()["a.pdf.md"] == "grey 40\n"


def test_nothing_is_replaced_but_a_file_s_own_result(surya, script, tmp_path):
    fill(tmp_path, {"a/scan.pdf": grey_pdf(10), "b/scan.pdf": grey_pdf(20), "b/mine.pdf": grey_pdf(30)})
    fill(tmp_path, {"out/mine.md": b"My own words"})
    first, second = (sunray("read", name, "-o", "out", "--url", surya.url, cwd=tmp_path) for name in "ab")
    assert (first.returncode, second.returncode, second.stderr.count("--force")) == (0, 1, 2)
    assert contents(tmp_path / "out") == {"scan.md": "grey 10\n", "mine.md": "My own words"}


def test_odd_names_stop_no_other_file(surya, script, tmp_path):
    source = fill(tmp_path / "in", {"字" * 82 + ".pdf": grey_pdf(10), os.fsdecode(b"caf\xe9.pdf"): grey_pdf(20)})
    (source / "loop.pdf").symlink_to("loop.pdf")
    run = sunray("read", source, "-o", tmp_path / "out", "--url", surya.url)
    assert (run.returncode, "1 failed" in run.stderr) == (1, True)
    assert sorted(contents(tmp_path / "out").values()) == ["grey 10\n", "grey 20\n"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["one", "-o", "one", "--format", "pdf"], "originals"),
        (["one/a.pdf", "two/a.pdf"], "two folders"),
        (["one", "--pages", "3-1"], "backwards"),
        (["one", "--config", "one/a.pdf"], "YAML"),
        (["one", "--url", "127.0.0.1:{port}", "--wait", "0"], "not ready"),
    ],
)
def test_what_cannot_work_is_refused_in_a_sentence(tmp_path, arguments, cause):
    fill(tmp_path, {"one/a.pdf": grey_pdf(10), "two/a.pdf": grey_pdf(20)})
    run = sunray("read", *(argument.format(port=free_port()) for argument in arguments), cwd=tmp_path)
    assert (run.returncode > 0, cause in run.stderr, "Traceback" in run.stderr) == (True, True, False)


def test_a_terminal_gets_a_bar_in_pages(surya, script, tmp_path):
    fill(tmp_path, {"a.pdf": grey_pdf(10, 20), "b.pdf": grey_pdf(30)})
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
    subprocess.run([SUNRAY, "read", ".", "--url", surya.url], cwd=tmp_path, stderr=terminal, env=environment)
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(screen, 2**16)
    assert b"3/3 pages" in shown


def test_pictures_are_saved_where_the_markdown_links_and_a_pdf_is_searchable(embedded, tmp_path):
    fill(tmp_path, {"my (first) page.png": samples.saved(samples.scan(samples.illustrated()))})
    for more in (["--pictures"], ["--format", "pdf"]):
        sunray("read", ".", "-o", "out", "--url", embedded.url, *more, cwd=tmp_path, check=True)
    link = (tmp_path / "out/my (first) page.md").read_text().partition("![Picture](")[2].partition(")")[0]
    assert Image.open(tmp_path / "out" / unquote(link)).size == pytest.approx((500, 333), abs=12)
    assert (
        "north quay" in pypdfium2.PdfDocument(tmp_path / "out/my (first) page.pdf")[0].get_textpage().get_text_range()
    )
