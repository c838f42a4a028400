"""Headless Chromium, as found on PATH."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 667}

_DISABLED_FEATURES = [
    # Parts of a window that nobody sees. They cost each test more than its page does.
    *("InitialWebUI", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIReloadButton"),
    "SpareRendererForSitePerProcess",
    # This list replaces Playwright's own, so it repeats those that call other hosts or upset its control.
    *("AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PreconnectToSearch", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"),
]
_running = []


@contextmanager
def chromium():
    """Shared by nested uses. It is not kept beyond them, since `asyncio.run` fails while Playwright runs."""
    if _running:
        yield _running[0]
        return
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        arguments = [*offline, f"--disable-features={','.join(_DISABLED_FEATURES)}"]
        _running.append(playwright.chromium.launch(executable_path=program, args=arguments))
        try:
            yield _running[0]
        finally:
            _running.clear()


@contextmanager
def printer():
    """Gives a function from HTML to a PDF, as a browser prints it. Sizes are in inches."""

    def printed(html, size=(5, 3), font="11pt Liberation Serif", language="en"):
        if not subprocess.run(["fc-list", f":lang={language}"], capture_output=True, check=True).stdout:
            pytest.skip(f"there is no font for {language}")
        page.set_content(f'<html lang="{language}"><body style="font: {font}; margin: 0">{html}')
        margins = dict.fromkeys(("top", "right", "bottom", "left"), "0.5in")
        return page.pdf(width=f"{size[0]}in", height=f"{size[1]}in", margin=margins, print_background=True)

    with chromium() as browser:
        page = browser.new_page()
        yield printed


@contextmanager
def tab():
    """Fails if a script does, or if the page asks for anything beyond this machine."""
    with chromium() as browser, browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        errors, urls = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
        yield page
        assert errors == []
        assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "data:"))] == []


def choose(page, name, data):
    page.locator("#file").set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})
