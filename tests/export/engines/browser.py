"""Headless Chromium."""

from contextlib import contextmanager

from tests import needs


@contextmanager
def browser_session():
    program = needs.program("chromium", "chromium-browser", "google-chrome")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with needs.package("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)
