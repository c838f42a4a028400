"""Headless Chromium, as found on PATH."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@contextmanager
def tab():
    """Fails if a script does, or if the page asks for anything beyond this machine."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=chromium, args=offline).new_page()
        errors, urls = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
        yield page
        assert errors == []
        assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "data:"))] == []


def choose(page, name, data):
    page.locator("#file").set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})
