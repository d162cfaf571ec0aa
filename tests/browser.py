"""A real server and a real Chromium, for page tests and page benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def find_chromium():
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        yield browser
        browser.close()


@contextmanager
def served(*arguments, **options):
    """Run `python ARGUMENTS --port N` and yield its address. The default is `phylolens serve`."""
    with server_process(*arguments, **options) as (address, _):
        yield address


@contextmanager
def server_process(*arguments, **options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    arguments = arguments or ("-m", "phylolens.explorer", "serve", "--no-browser")
    command = [sys.executable, *arguments, "--port", str(port)]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    try:
        for _ in range(3000):
            assert server.poll() is None, "the server did not start"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.02)
        yield f"http://localhost:{port}", server
    finally:
        server.kill()
        server.wait()


def type_value(page, label, text):
    """Type into the box beside a slider."""
    box = page.get_by_label(f"{label} value", exact=True)
    box.fill(str(text))
    box.press("Enter")


def unfold(page, title):
    page.get_by_role("heading", name=title, exact=True).click()


def upload(page, label, name, content):
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label(label, exact=True).set_input_files(file)


def download(page, label):
    """Press a button, and return the bytes that it downloads."""
    with page.expect_download() as started:
        page.get_by_role("button", name=label, exact=True).click()
    return started.value.path().read_bytes()


def fact(page, label):
    """A headline figure with its note."""
    return page.locator(".figures > div", has=page.get_by_text(label, exact=True)).locator("dd")


def settle(page, quiet=1.5):
    """Wait until no job is shown and nothing has been drawn for so many seconds."""
    page.locator(".figures dd, td").first.wait_for(timeout=300_000)
    watch = "Bokeh.documents[0].on_change(() => window.changedAt = performance.now())"
    page.evaluate(f"window.changedAt ?? {watch}; window.changedAt = performance.now()")
    while page.locator(".job").first.is_visible() or page.evaluate(
        f"performance.now() - changedAt < {1000 * quiet}"
    ):
        page.wait_for_timeout(100)
