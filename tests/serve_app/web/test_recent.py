"""The list of this browser's jobs."""

import pytest

from tests.browser import choose, expect
from tests.playback import grey_pdf
from tests.serve_app.web.steps import button, job_on_screen, start

BLOCK_STORAGE = """
for (const name of ["localStorage", "sessionStorage"]) {
  Object.defineProperty(window, name, { get() { throw new DOMException("Access is denied.", "SecurityError") } });
}
"""
FILL_STORAGE = 'Storage.prototype.setItem = () => { throw new DOMException("It is full.", "QuotaExceededError") }'


@pytest.fixture(scope="module")
def two_keys(playing_back_in_process):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUNRAY_API_KEY", "first")
        patch.setenv("SUNRAY_API_KEY_OTHER", "second")
        with playing_back_in_process("two-keys", keys={"other": {}}) as service:
            patch.undo()
            yield service


def enter(tab, key):
    tab.locator("dialog input").fill(key)
    tab.keyboard.press("Enter")


def test_a_status_follows_its_job_and_leaves_the_focus_where_it_is(surya, script, tab):
    script.reset(held=[20])
    start(tab, surya, 10, 20)
    tab.locator("#to-recent").click()
    expect(tab.locator("#recent li")).to_contain_text("1 of 2 pages read")
    tab.locator("#recent a").focus()
    script.release()
    expect(tab.locator("#recent li")).to_contain_text("2 pages ·")
    expect(tab.locator("#recent a")).to_be_focused()


def test_another_key_leaves_the_first_key_s_jobs_listed_and_they_open_with_it(two_keys, script, tab):
    for name, grey, key in [("first.pdf", 10, "first"), ("second.pdf", 20, "second")]:
        tab.goto(f"{two_keys.url}/")
        choose(tab, name, grey_pdf(grey))
        enter(tab, key)
        expect(tab.locator(".block")).to_have_text(f"grey {grey}")
        tab.evaluate("sessionStorage.clear()")  # As in a new tab.

    tab.locator("#to-recent").click()
    expect(tab.locator("#recent li")).to_contain_text(["1 page", "sent with another key"])
    tab.get_by_role("link", name="first.pdf").click()
    button(tab, "Enter another key").click()
    enter(tab, "first")
    expect(tab.locator(".block")).to_have_text("grey 10")

    tab.locator("#to-recent").click()
    expect(tab.locator("#recent li")).to_contain_text(["sent with another key", "1 page"])
    button(tab, "Forget").click()
    expect(tab.locator("#recent a")).to_have_text(["first.pdf"])


@pytest.mark.parametrize("trouble", [BLOCK_STORAGE, FILL_STORAGE], ids=["blocked", "full"])
def test_without_storage_the_page_works_and_a_job_keeps_its_name(two_keys, script, tab, trouble):
    tab.add_init_script(trouble)
    tab.goto(f"{two_keys.url}/")
    expect(tab.locator("#welcome")).to_be_visible()
    choose(tab, "book.pdf", grey_pdf(10))
    enter(tab, "first")
    expect(tab.locator(".block")).to_have_text("grey 10")
    expect(tab.locator("#to-recent")).to_have_text("Recent (1)")
    assert two_keys.with_key("first").job(job_on_screen(tab))["name"] == "book.pdf"

    tab.reload()
    enter(tab, "first")
    expect(tab.locator("#name")).to_have_text("book.pdf")
