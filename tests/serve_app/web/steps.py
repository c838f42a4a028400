"""What the web page's tests do again and again."""

import re

from tests.browser import choose, expect
from tests.playback import grey_pdf

STATUS = re.compile(r"/v1/jobs/[0-9a-f]{32}$")
IMAGES = "**/pages/*/image"


def start(tab, service, *greys, name="book.pdf"):
    """Opens the page and sends a file. Gives the job's path."""
    tab.goto(f"{service.url}/")
    choose(tab, name, grey_pdf(*greys))
    expect(tab.locator("#name")).to_have_text(name)
    return job_on_screen(tab)


def job_on_screen(tab):
    return f"/v1/jobs/{re.search('job=([0-9a-f]+)', tab.evaluate('location.hash'))[1]}"


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def page(tab, number):
    return tab.locator(f"section[data-number='{number}']")


def refuse(status, code, message="It says no."):
    return lambda route: route.fulfill(status=status, json={"error": {"code": code, "message": message}})


def amend(tab, service, url, change):
    """Lays `change(answer)` over the service's answers."""

    def amended(route):
        response = service.http.get(route.request.url)
        answer = response.json()
        route.fulfill(status=response.status_code, json=answer | change(answer) if response.is_success else answer)

    tab.route(url, amended)
