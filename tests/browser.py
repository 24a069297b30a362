"""Headless Chromium, and the waits that tests of the review page share."""

import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def new_page(browser):
    """Yield a page of its own. An error in its scripts fails the test."""
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
        assert errors == []


def sees(page, selector, text=""):
    page.locator(selector).filter(has_text=text).first.wait_for()


def shows(page, key=""):
    """Wait until the page takes input for this file."""
    sees(page, "body[data-state=shown] h1", key)
