"""Several files at once, and dropped folders."""

from tests import samples
from tests.browser import expect
from tests.playback import grey_pdf
from tests.serve_app.web.steps import button, refuse


def drop(tab, folder, files):
    """Makes the folder, and drops it as a file manager does."""
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    devtools = tab.context.new_cdp_session(tab)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 200, "data": data})


def choose_all(tab, files):
    chosen = [{"name": name, "mimeType": "application/pdf", "buffer": data} for name, data in files.items()]
    tab.locator("#file").set_input_files(chosen)


def test_a_dropped_folder_has_its_documents_read_and_says_what_it_left_out(surya, script, tab, tmp_path):
    tab.goto(f"{surya.url}/")
    others = {"music.mp3": b"ID3", ".hidden.pdf": grey_pdf(30), "~$open.docx": b"lock"}
    drop(tab, tmp_path / "bills", {"a.PDF": grey_pdf(10), "may/b.pdf": grey_pdf(20), **others})
    expect(tab.locator("#recent a")).to_have_text(["bills/may/b.pdf", "bills/a.PDF"])
    expect(tab.get_by_role("alert").locator("span")).to_have_text("Left out, as of no known kind: bills/music.mp3.")

    tab.get_by_role("link", name="b.pdf").click()
    expect(tab.locator(".block")).to_have_text("grey 20")
    tab.get_by_text("Download").click()
    with tab.expect_download() as download:
        button(tab, "Markdown").click()
    assert download.value.suggested_filename == "b.md"


def test_a_folder_with_no_document_or_too_many_says_so_and_sends_nothing(surya, tab, tmp_path):
    tab.goto(f"{surya.url}/")
    drop(tab, tmp_path / "empty", {})
    expect(tab.get_by_role("alert")).to_contain_text("no document")
    drop(tab, tmp_path / "archive", {f"{number}.pdf": b"%PDF" for number in range(201)})
    expect(tab.get_by_role("alert").first).to_contain_text("over 200 files")
    expect(tab.locator(".upload, #recent:visible")).to_have_count(0)


def test_a_file_that_is_refused_or_stays_locked_does_not_stop_the_others(surya, script, tab):
    tab.goto(f"{surya.url}/")
    locked = samples.locked_pdf("Confidential", "secret")
    choose_all(tab, {"1.pdf": b"", "2.pdf": b"", "3.pdf": b"", "locked.pdf": locked, "good.pdf": grey_pdf(10)})
    button(tab.locator("dialog"), "Cancel").click()
    expect(tab.locator("#recent a")).to_have_text(["good.pdf"])
    expect(tab.get_by_role("alert")).to_have_count(3)
    button(tab, "Dismiss all").click()
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_an_outage_stops_the_rest_which_can_be_sent_again(surya, script, tab):
    tab.route("**/v1/jobs?name=b.pdf*", refuse(503, "unavailable"), times=1)
    tab.goto(f"{surya.url}/")
    choose_all(tab, {f"{name}.pdf": grey_pdf(10) for name in "abc"})
    expect(tab.get_by_role("alert")).to_contain_text("b.pdf and 1 more were not read.")
    button(tab, "Send them again").click()
    expect(tab.locator("#recent a")).to_have_text(["c.pdf", "b.pdf", "a.pdf"])


def test_cancel_stops_the_files_that_are_still_to_go(surya, script, tab):
    tab.route("**/v1/jobs?name=b.pdf*", lambda _: None)
    tab.goto(f"{surya.url}/")
    choose_all(tab, {f"{name}.pdf": grey_pdf(10) for name in "abc"})
    expect(tab.locator(".upload")).to_contain_text("2 of 3: b.pdf")
    button(tab.locator(".upload"), "Cancel").click()
    choose_all(tab, {"d.pdf": grey_pdf(20)})
    expect(tab.locator(".block")).to_have_text("grey 20")
    expect(tab.locator("#recent a")).to_have_text(["d.pdf", "a.pdf"])
