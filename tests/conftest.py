import os

import pytest
from hypothesis import HealthCheck, settings

from tests import browser as driving

# Seeded, and with no deadline, because an example may have to compile a kernel.
settings.register_profile(
    "quick",
    max_examples=30,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="module")
def browser():
    if not driving.find_chromium():
        reason = "browser tests need Chromium on PATH, or its path in $CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    # Not for the whole run: while Playwright is open, its event loop counts as running.
    with driving.chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server():
    with driving.served() as address:
        yield address


@pytest.fixture
def page(browser):
    """A tab that fails the test on any script error, or any request to another host."""
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)  # the first picture may have to compile
    tab, faults = browser.new_page(viewport={"width": 1440, "height": 1000}), []
    tab.set_default_timeout(120_000)
    local = ("http://localhost", "http://127.0.0.1", "blob:", "data:", "file:")
    tab.on("request", lambda it: it.url.startswith(local) or faults.append(it.url))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    yield tab
    tab.close()
    assert not faults


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `phylolens ARGUMENTS`, and return its exit status, output and error output."""
    from phylolens.explorer.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["phylolens", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run
