import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests import browser as driving
from tests import simulator

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the test workers fill the cores

# numba reads this once, as it is imported. Device "auto" never takes the simulator.
if not (
    shutil.which("nvidia-smi") and subprocess.run("nvidia-smi", capture_output=True).returncode == 0
):
    os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")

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
# Hypothesis also draws the constants of whichever modules are loaded, so a test's examples would
# depend on what its worker ran before. It has no setting for this.
providers.is_local_module_file = lambda path: False


@pytest.fixture
def gpu(monkeypatch):
    """The GPU, or else the simulator with blocks so small that tiny cases cross their edges."""
    if not os.environ.get("CI"):
        pytest.importorskip("numba_cuda", reason='CUDA tests need the "cuda" extra')
    from numba import config

    from phylolens.core.compute import gpu

    interval = sys.getswitchinterval()
    if config.ENABLE_CUDASIM:
        simulator.mend(monkeypatch)
        monkeypatch.setattr(gpu, "WARP", 4)
        monkeypatch.setattr(gpu, "BLOCK", 8)
        sys.setswitchinterval(1e-4)  # the simulator spins while its threads wait for the GIL
    yield gpu
    sys.setswitchinterval(interval)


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
