import subprocess
import sys

import pytest

_EVERY_CORE_MODULE = """
import importlib, pkgutil, phylolens.core as core
for module in pkgutil.walk_packages(core.__path__, "phylolens.core."):
    if "gpu" not in module.name:
        importlib.import_module(module.name)
"""


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [
        (
            _EVERY_CORE_MODULE,
            "panel bokeh matplotlib param Bio dendropy phylolens.explorer numba.cuda",
        ),
        ("import phylolens.explorer.cli", "numba panel bokeh numpy"),
    ],
    ids=["core", "command line"],
)
def test_heavy_libraries_load_only_where_they_are_used(script, unwanted):
    script += "\nimport sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not set(loaded) & set(unwanted.split())
