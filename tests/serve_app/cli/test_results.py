"""What a later `sunray read -o` does with the results that are there."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from serve_app.cli import servers
from tests.playback import grey_pdf
from tests.serve_app.cli.test_read import contents, fill
from tests.service import wait_until

COMMAND = "in", "-o", "out"


@pytest.fixture
def folders(read, tmp_path):
    """A source of two files, and their results."""
    source = fill(tmp_path / "in", {"a.pdf": grey_pdf(10), "deep/b.pdf": grey_pdf(20)})
    assert read(*COMMAND).exit_code == 0
    return source, tmp_path / "out"


@pytest.fixture
def started(surya, monkeypatch):
    """The configs with which the command has started a service, for which `surya` stands in."""
    configs = []

    @contextmanager
    def running(name, command, *_):
        configs.append(yaml.safe_load(Path(command[command.index("serve") + 1]).read_text()))
        yield SimpleNamespace(url=surya.url)

    monkeypatch.setattr(servers, "running", running)
    return configs


def config(folder, **args):
    application = {"import_path": "serve_app:build", "args": args}
    (folder / "config.yaml").write_text(yaml.safe_dump({"applications": [application]}))
    return "--config", "config.yaml"


def test_what_another_model_read_is_read_again(read, folders, playing_back_in_process):
    with playing_back_in_process("tuned", vllm={"served_model_name": "tuned"}) as tuned:
        assert "Read 2 file(s)" in read(*COMMAND, url=tuned.url).stderr
        assert "2 done before" in read(*COMMAND, url=tuned.url).stderr


def test_the_command_starts_a_service_only_for_another_model(read, folders, started, tmp_path):
    read(*COMMAND, *config(tmp_path, engine="vllm"), url=None)
    assert started == []
    read(*COMMAND, *config(tmp_path, engine="embedded"), url=None)
    assert len(started) == 1


def test_the_command_s_own_service_has_a_store_of_its_own(read, started, tmp_path):
    fill(tmp_path, {"a.pdf": grey_pdf(10)})
    for _ in range(2):
        read("a.pdf", *config(tmp_path, store=str(tmp_path / "production"), keys={"legal": None}), url=None)
    stores = {one["applications"][0]["args"]["store"] for one in started}
    assert (len(stores), str(tmp_path / "production") in stores) == (2, False)
    assert not any(Path(store).parent.exists() for store in stores)


def test_a_corrected_result_is_replaced_only_by_force(read, folders):
    source, out = folders
    (out / "a.md").write_text("Corrected")
    assert read(*COMMAND).exit_code == 0
    other_options = read(*COMMAND, "--page-markers")
    fill(source, {"a.pdf": grey_pdf(30)})
    for run in (other_options, read(*COMMAND, "--prune")):
        assert (run.exit_code, "out/a.md was changed after it was written" in run.stderr) == (1, True)
    assert contents(out)["a.md"] == "Corrected"
    assert (read(*COMMAND, "--force").exit_code, contents(out)["a.md"]) == (0, "grey 30\n")


def test_a_partial_result_gives_way_only_to_a_better_one_and_never_if_it_was_corrected(read, script, tmp_path):
    fill(tmp_path / "in", {"a.pdf": grey_pdf(10, 20, 30)})
    for failing in ([30], [20, 30]):
        script.reset(dict.fromkeys(failing, ValueError("no good")))
        read(*COMMAND)
        assert "grey 20" in contents(tmp_path / "out")["a.incomplete.md"]
    (tmp_path / "out/a.incomplete.md").write_text("Completed by hand")
    for failing in ([30], []):
        script.reset(dict.fromkeys(failing, ValueError("no good")))
        read(*COMMAND)
    assert contents(tmp_path / "out") == {
        "a.incomplete.md": "Completed by hand",
        "a.md": "grey 10\n\ngrey 20\n\ngrey 30\n",
    }


@pytest.mark.parametrize("failing", [[], [20]])
def test_only_a_file_s_own_partial_result_gives_way(read, script, tmp_path, failing):
    source = fill(tmp_path / "in", {"a.incomplete.pdf": grey_pdf(30)})
    out = fill(tmp_path / "out", {"b.incomplete.md": b"Completed by hand, after an earlier release"})
    read(*COMMAND)
    fill(source, dict.fromkeys(["a.pdf", "b.pdf"], grey_pdf(10, 20)))
    script.reset(dict.fromkeys(failing, ValueError("no good")))
    read(*COMMAND)
    assert contents(out)["a.incomplete.md"] == "grey 30\n"
    assert contents(out)[".sunray-earlier/b.incomplete.md"].startswith("Completed by hand")


def test_a_file_that_is_put_in_a_result_s_place_during_the_run_is_kept(read, script, tmp_path):
    fill(tmp_path / "in", {"a.pdf": grey_pdf(10)})
    script.reset(held=[10])
    with ThreadPoolExecutor() as pool:
        run = pool.submit(read, *COMMAND)
        wait_until(script.greys_asked)
        out = fill(tmp_path / "out", {"a.md": b"Mine"})
        script.release()
    assert (run.result().exit_code, contents(out)) == (1, {"a.md": "Mine"})


def test_a_corrected_result_keeps_its_pictures_when_another_format_s_is_pruned(read, folders):
    source, out = folders
    read(*COMMAND, "--format", "text")
    fill(out, {"a.md": b"Corrected", "a.pictures/page-1-1.jpg": b""})
    (source / "a.pdf").unlink()
    read(*COMMAND, "--prune")
    assert set(contents(out)) == {"a.md", "a.pictures/page-1-1.jpg", "deep/b.md", "deep/b.txt"}


def test_results_out_of_date_are_listed_and_pruned(read, folders):
    source, out = folders
    fill(source, {"c.pdf": grey_pdf(30), "kept.pdf": grey_pdf(40), "corrected.pdf": grey_pdf(50)})
    read(*COMMAND)
    fill(out, {"mine.md": b"Mine", "corrected.md": b"Corrected", "deep/b.pictures/page-1-1.jpg": b""})
    (source / "a.pdf").rename(source / "new.pdf")
    (source / "deep/b.pdf").unlink()
    (source / "corrected.pdf").unlink()
    fill(source, {"c.pdf": b"Damaged"})
    before, listed = contents(out), read(*COMMAND).stderr
    assert f"out/a.md: Its source {source}/a.pdf is now {source}/new.pdf. --prune removes" in listed
    assert f"out/deep/b.md: Its source {source}/deep/b.pdf has gone." in listed
    assert f"out/c.md: Its source {source}/c.pdf has changed, and now fails." in listed
    assert contents(out) == before | {"new.md": "grey 10\n"}

    assert "1 result(s) out of date; 3 result(s) removed." in read(*COMMAND, "--prune").stderr
    assert {file.name for file in out.glob("[!.]*")} == {"new.md", "kept.md", "mine.md", "corrected.md"}


def test_a_result_is_not_pruned_for_an_outage_or_a_drive_that_is_away(read, folders, script, tmp_path):
    source, out = folders
    script.reset({10: ValueError("no good")})
    read(*COMMAND, "--prune", "--page-markers")
    source.rename(tmp_path / "away")
    (tmp_path / "other").mkdir()
    assert "outside the folders given" in read("other", "-o", "out", "--prune").stderr
    assert {"a.md", "deep/b.md"} <= contents(out).keys()


def test_results_follow_their_folder_when_it_is_moved(read, folders, tmp_path):
    source, out = folders
    moved = source.rename(tmp_path / "moved")
    assert read("moved", "-o", "out", "--prune").stderr.endswith("; 2 done before.\n")
    fill(moved, {"a.pdf": grey_pdf(30)})
    assert (read("moved", "-o", "out").exit_code, contents(out)["a.md"]) == (0, "grey 30\n")


def test_a_result_whose_hash_was_never_noted_is_set_aside_before_it_is_replaced(read, folders):
    source, out = folders
    notes = [json.loads(line) for line in (out / ".sunray.jsonl").read_text().split("\n")[1:]]
    as_released = [{name: note[name] for name in ("version", "result", "record")} for note in notes]
    fill(out, {".sunray.jsonl": "\n".join(map(json.dumps, as_released)).encode(), "a.md": b"Corrected"})
    fill(source, {"a.pdf": grey_pdf(30)})
    assert "1 done before; 1 result(s) of an earlier release kept in out/.sunray-earlier" in read(*COMMAND).stderr
    assert (contents(out)["a.md"], contents(out)[".sunray-earlier/a.md"]) == ("grey 30\n", "Corrected")
