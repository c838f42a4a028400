"""Sending a file costs the user nothing that they already have."""

import asyncio
import threading

import pytest

from deployments.settings import Settings
from tests import in_process, samples
from tests.browser import choose, expect
from tests.playback import grey_pdf
from tests.serve_app.web.steps import STATUS, button, job_on_screen, refuse, start


@pytest.fixture
def slow_to_answer(private_home, local_director):
    """A service that makes a job at once, and holds back its first answer until `answer` is set."""
    settings = Settings(engine="vllm", gpus_per_replica=0)
    app = in_process.application(settings, local_director.make_engine(), name="slow-to-answer")

    @app.middleware("http")
    async def hold(request, call_next):
        response = await call_next(request)
        if request.method == "POST" and not service.has_job.is_set():
            service.has_job.set()
            await asyncio.to_thread(service.answer.wait)
        return response

    with in_process.running(app) as service:
        service.has_job, service.answer = threading.Event(), threading.Event()
        yield service
        service.answer.set()


def send_whole(tab, service, name):
    tab.goto(f"{service.url}/")
    choose(tab, name, grey_pdf(10))
    expect(tab.locator(".upload progress")).to_have_js_property("value", 1)
    assert service.has_job.wait(60)


def test_a_refused_file_says_why_on_screen_and_leaves_the_result(surya, script, tab):
    job = start(tab, surya, 10, 20, 30)
    expect(tab.locator(".block")).to_have_count(3)
    tab.evaluate("scrollTo(0, document.body.scrollHeight)")
    files = tab.evaluate_handle(
        "() => { const t = new DataTransfer(); t.items.add(new File(['\\0\\1'], 'a.bin')); return t }"
    )
    tab.dispatch_event("#pages", "drop", {"dataTransfer": files})
    expect(tab.get_by_role("alert")).to_contain_text("a.bin was not read.")
    expect(tab.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(tab.locator(".block")).to_have_count(3)
    assert surya.http.get(job).status_code == 200


def test_an_upload_that_is_cut_says_so_and_can_be_sent_again(surya, script, tab):
    tab.route("**/v1/jobs?*", lambda route: route.abort("connectionreset"), times=1)
    tab.goto(f"{surya.url}/")
    choose(tab, "book.pdf", grey_pdf(10))
    expect(tab.get_by_role("alert")).to_contain_text("book.pdf was not read. The upload was cut off.")
    button(tab, "Send it again").click()
    expect(tab.locator(".block")).to_have_text("grey 10")


def test_an_error_of_the_service_is_not_called_a_broken_connection(surya, tab):
    tab.route("**/v1/jobs?*", lambda route: route.fulfill(status=500, body="Internal Server Error"))
    tab.goto(f"{surya.url}/")
    choose(tab, "book.pdf", grey_pdf(10))
    expect(tab.get_by_role("alert")).to_contain_text("book.pdf was not read. The service answered 500.")


def test_a_file_that_is_sent_again_gets_the_job_whose_answer_was_lost(surya, script, tab):
    made = []

    def lose_the_answer(route):
        request = route.request
        key = {"Idempotency-Key": request.headers["idempotency-key"]}
        made.append(surya.http.post(request.url, files={"file": data}, headers=key).json()["id"])
        route.abort("connectionreset")

    data = grey_pdf(10)
    tab.route("**/v1/jobs?*", lose_the_answer, times=1)
    tab.goto(f"{surya.url}/")
    choose(tab, "März & more.pdf", data)
    tab.locator("#pictures").check()
    button(tab, "Send it again").click()
    expect(tab.locator(".block")).to_have_text("grey 10")
    assert job_on_screen(tab) == f"/v1/jobs/{made[0]}"
    assert surya.job(job_on_screen(tab))["name"] == "März & more.pdf"


def test_an_upload_s_error_stays_through_the_next_upload(surya, script, tab):
    tab.goto(f"{surya.url}/")
    choose(tab, "empty.pdf", b"")
    expect(tab.get_by_role("alert")).to_contain_text("empty.pdf was not read.")
    choose(tab, "book.pdf", grey_pdf(10))
    expect(tab.locator(".block")).to_have_text("grey 10")
    expect(tab.get_by_role("alert")).to_contain_text("empty.pdf was not read.")
    button(tab, "Dismiss").click()
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_the_question_for_a_password_names_its_file(surya, tab):
    tab.goto(f"{surya.url}/")
    choose(tab, "payslip.pdf", samples.locked_pdf("Confidential", "secret"))
    expect(tab.get_by_role("dialog")).to_contain_text("payslip.pdf")


def test_an_upload_is_cancelled_midway(surya, tab):
    tab.route("**/v1/jobs?*", lambda _: None)
    tab.goto(f"{surya.url}/")
    with tab.expect_request("**/v1/jobs?*"):
        choose(tab, "book.pdf", grey_pdf(10))
    with tab.expect_event("requestfailed"):
        button(tab.locator(".upload"), "Cancel").click()
    expect(tab.locator("#notices p:visible")).to_have_count(0)


def test_an_upload_that_is_cancelled_after_its_last_byte_goes_and_has_its_job_erased(slow_to_answer, script, tab):
    send_whole(tab, slow_to_answer, "book.pdf")
    button(tab.locator(".upload"), "Cancel").click()
    expect(tab.locator(".upload")).to_have_count(0)
    with tab.expect_response(lambda response: response.request.method == "DELETE") as erased:
        slow_to_answer.answer.set()
    assert erased.value.status == 204
    expect(tab.locator("#notices p:visible, #recent:visible")).to_have_count(0)


def test_a_second_file_does_not_lose_the_job_of_one_that_is_being_sent(slow_to_answer, script, tab):
    send_whole(tab, slow_to_answer, "first.pdf")
    choose(tab, "second.pdf", grey_pdf(20))
    expect(tab.locator(".block")).to_have_text("grey 20")
    slow_to_answer.answer.set()
    expect(tab.locator("#to-recent")).to_have_text("Recent (2)")
    expect(tab.locator("#name")).to_have_text("second.pdf")

    tab.locator("#to-recent").click()
    tab.get_by_role("link", name="first.pdf").click()
    expect(tab.locator(".block")).to_have_text("grey 10")


def test_closing_the_question_for_a_key_or_a_password_is_no_error(surya, script, tab):
    tab.route("**/v1/jobs/none", refuse(401, "invalid_api_key"), times=1)
    tab.goto(f"{surya.url}/")
    for question in ("its key", "needs a password"):
        choose(tab, "locked.pdf", samples.locked_pdf("Confidential", "secret"))
        expect(tab.get_by_label(question)).to_be_visible()
        button(tab.locator("dialog"), "Cancel").click()
        expect(tab.locator("#notices p:visible")).to_have_count(0)


def test_a_job_whose_key_was_not_given_can_ask_again(surya, script, tab):
    def guard(route):
        has_key = route.request.headers.get("x-api-key") == "sesame"
        return route.fallback() if has_key else refuse(401, "invalid_api_key")(route)

    tab.route(STATUS, guard)
    start(tab, surya, 10)
    button(tab.locator("dialog"), "Cancel").click()
    button(tab, "Enter the key").click()
    expect(tab.get_by_role("alert")).to_be_hidden()
    tab.get_by_label("its key").fill("sesame")
    tab.keyboard.press("Enter")
    expect(tab.locator(".block")).to_have_text("grey 10")
