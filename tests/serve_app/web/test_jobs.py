"""A job outlasts the page that shows it, and an outage of the service."""

import re

from tests.browser import choose, expect
from tests.playback import div, grey_pdf
from tests.serve_app.web.steps import IMAGES, STATUS, amend, button, job_on_screen, page, refuse, start


def test_a_job_goes_on_through_a_reload_and_a_visit_to_another_page(surya, script, tab):
    script.reset(held=[20])
    job = start(tab, surya, 10, 20)
    expect(tab.locator(".block")).to_have_text("grey 10")
    tab.reload()
    expect(tab.locator(".block")).to_have_text("grey 10")
    tab.route("**/docs", lambda route: route.fulfill(content_type="text/html", body="The API"))
    tab.get_by_role("link", name="API").click()
    expect(tab.locator("body")).to_have_text("The API")
    tab.go_back()
    expect(tab.locator("#title")).to_have_text("book.pdf 1 of 2 pages read")

    script.release()
    expect(tab.locator(".block")).to_have_text(["grey 10", "grey 20"])
    assert job_on_screen(tab) == job


def test_any_job_opens_by_its_address(surya, script, tab):
    job = surya.submit(grey_pdf(10, 20, 30), pages="2")
    tab.goto(f"{surya.url}/#job={job.rpartition('/')[2]}")
    expect(tab.locator(".reading")).to_have_text([re.compile("grey 20")])


def test_recent_jobs_are_listed_until_they_are_deleted_or_gone(surya, script, tab):
    jobs = [start(tab, surya, grey, name=f"{grey}.pdf") for grey in (10, 20, 30)]
    surya.http.delete(jobs[1])
    tab.get_by_role("link", name="Recent").click()
    expect(tab.locator("#recent a")).to_have_text(["30.pdf", "10.pdf"])

    tab.once("dialog", lambda dialog: dialog.accept())
    button(tab.locator("#recent li").first, "Delete").click()
    expect(tab.locator("#recent a")).to_have_text(["10.pdf"])
    assert surya.http.get(jobs[2]).status_code == 404
    tab.get_by_role("link", name="10.pdf").click()
    expect(tab.locator(".block")).to_have_text("grey 10")


def test_cancel_asks_and_then_erases_the_job(surya, script, tab):
    script.reset(held=[10])
    job = start(tab, surya, 10)
    tab.once("dialog", lambda dialog: dialog.dismiss())
    button(tab.locator("#bar"), "Cancel").click()
    assert surya.http.get(job).status_code == 200

    tab.once("dialog", lambda dialog: dialog.accept())
    button(tab.locator("#bar"), "Cancel").click()
    expect(tab.locator("#welcome")).to_be_visible()
    expect(tab.locator("#problem:visible, #recent:visible")).to_have_count(0)
    assert surya.http.get(job).status_code == 404


def test_a_restart_is_shown_and_the_job_and_its_images_come_back(surya, script, tab):
    script.reset(held=[20])
    tab.clock.install()
    tab.route(IMAGES, lambda route: route.abort())
    start(tab, surya, 10, 20)
    expect(tab.locator(".no-image")).to_contain_text("will follow")
    tab.route(STATUS, lambda route: route.abort())
    expect(tab.locator("#waiting")).to_contain_text("cannot be reached")
    tab.route(STATUS, lambda route: route.fulfill(status=404, body="Path not found."))  # As Ray, while it starts.
    expect(tab.locator("#waiting")).to_contain_text("answered 404")

    script.release()
    tab.unroute_all()
    tab.clock.fast_forward(5000)
    expect(tab.locator(".block")).to_have_count(2)
    expect(page(tab, 1).locator("img")).to_have_js_property("naturalWidth", 288)
    expect(tab.locator("#notices p:visible, .no-image")).to_have_count(0)


def test_images_that_hang_leave_connections_for_the_rest(surya, script, tab):
    hanging = []
    tab.route(IMAGES, lambda route: hanging.append(route))
    tab.set_viewport_size({"width": 1280, "height": 2000})
    start(tab, surya, 10, 10, 10, 10)
    expect(tab.locator(".block")).to_have_count(4)
    expect(tab.locator("#downloads")).to_be_visible()
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert len(hanging) <= 2

    tab.unroute_all()
    expect(tab.locator(".preview img[src]")).to_have_count(4)


def test_a_job_that_waits_says_for_what(surya, script, tab):
    script.reset(held=[10])
    amend(tab, surya, STATUS, lambda job: {"waiting_for": None if job["pages_done"] else "The model is starting."})
    start(tab, surya, 10)
    expect(tab.locator("#waiting")).to_contain_text("The model is starting.")
    script.release()
    expect(tab.locator("#waiting")).to_be_hidden()


def test_failed_pages_are_read_again(surya, script, tab):
    retried = []
    amend(tab, surya, STATUS, lambda _: {"pages_failed": 0 if retried else 1})
    amend(tab, surya, "**/pages/2", lambda _: {} if retried else {"error": "It broke.", "blocks": []})
    tab.route("**/retry", lambda route: (retried.append(route.request.method), route.fulfill(status=202, json={})))
    start(tab, surya, 10, 20)
    expect(tab.locator(".error")).to_contain_text("It broke.")
    button(tab, "Retry 1 failed").click()
    expect(tab.locator(".block")).to_have_text(["grey 10", "grey 20"])
    expect(tab.locator(".error, #retry:visible")).to_have_count(0)
    assert retried == ["POST"]


def test_a_job_that_failed_says_why(surya, script, tab):
    script.reset({10: ValueError("no good")})
    start(tab, surya, 10)
    expect(tab.get_by_role("alert")).to_contain_text("The job failed. No page could be read")
    expect(tab.locator("#downloads")).to_be_hidden()


def test_a_failed_download_can_be_tried_again(surya, script, tab):
    tab.route("**/result?*", refuse(503, "unavailable"), times=1)
    start(tab, surya, 10)
    tab.get_by_text("Download").click()
    button(tab, "Markdown").click()
    expect(tab.get_by_role("alert")).to_contain_text("The download failed. It says no.")
    with tab.expect_download() as download:
        button(tab, "Try again").click()
    assert b"grey 10" in download.value.path().read_bytes()


def test_a_job_that_expires_keeps_its_text_loses_its_buttons_and_offers_the_way_on(surya, script, tab):
    script.reset({10: div("<p>Still here</p>")})
    tab.clock.install()
    job = start(tab, surya, 10)
    expect(tab.locator("#downloads")).to_be_visible()
    expect(tab.locator(".preview img")).to_be_visible()
    surya.http.delete(job)
    tab.clock.fast_forward(60_000)
    expect(tab.get_by_role("alert")).to_contain_text("expired")
    expect(tab.locator("#downloads:visible, #delete:visible")).to_have_count(0)
    expect(tab.locator(".block")).to_have_text("Still here")

    with tab.expect_file_chooser():
        button(tab.get_by_role("alert"), "Choose a file").click()
    choose(tab, "again.pdf", grey_pdf(20))
    expect(tab.locator(".block")).to_have_text("grey 20")
    expect(tab.get_by_role("alert")).to_be_hidden()
