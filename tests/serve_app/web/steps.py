"""What the web page's tests do again and again."""

import re

from tests.browser import choose, expect
from tests.playback import div, grey_pdf

STATUS = re.compile(r"/v1/jobs/[0-9a-f]{32}$")
IMAGES = "**/pages/*/image"
# Its text is far higher than a screen.
LONG_PAGE = "".join(
    div(f"<p>Line {n}<br>goes<br>on<br>and<br>on<br>here</p>", bbox=f"100 {100 * n} 900 {100 * n + 90}")
    for n in range(10)
)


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


def expect_uncovered(part):
    """It is on screen, and under neither the bar nor an image."""
    expect(part).to_be_in_viewport(ratio=0.9)
    assert part.evaluate(
        """(part) => {
          const { x, y, width, height } = part.getBoundingClientRect();
          return part.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


def refuse(status, code, message="It says no."):
    return lambda route: route.fulfill(status=status, json={"error": {"code": code, "message": message}})


def amend(tab, service, url, change):
    """Lays `change(answer)` over the service's answers."""

    def amended(route):
        response = service.http.get(route.request.url)
        answer = response.json()
        route.fulfill(status=response.status_code, json=answer | change(answer) if response.is_success else answer)

    tab.route(url, amended)
