"""A kill or a full disk during a save leaves the old file whole."""

import ast
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from phylolens.core import InputError, grammar, hmm, io, mixdom, sse, training
from tests.safety import formats

resource = pytest.importorskip("resource")

ROOT = Path(__file__).parents[2]
OLD = b"the old file"
_WRITES_BY_PATH = re.compile(
    r"open|.*\.(write_text|write_bytes|tofile|to_csv|to_excel|savefig|savetxt|dump)"
    r"|np\.save.*|(zipfile\.)?ZipFile|gzip\.open|shutil\.(copy|move).*"
)


def test_nothing_but_write_whole_writes_a_file():
    """Any other writer's first argument must be a buffer in memory."""
    found = []
    for path in [*ROOT.glob("core/**/*.py"), *ROOT.glob("explorer/**/*.py")]:
        text = path.read_text()
        if path.match("io/files.py") or not re.search(
            r"\bopen\(|\.write_[tb]|\.to(file|_csv|_excel)|\.save[fzt]|np\.save|dump\(|ZipFile|shutil",
            text,
        ):
            continue
        for call in (it for it in ast.walk(ast.parse(text)) if isinstance(it, ast.Call)):
            name, arguments = ast.unparse(call.func), [*map(ast.unparse, call.args), ""]
            opens_to_write = name.endswith(".open") and re.search(
                r"'[wax]b?\+?'", ast.unparse(call)
            )
            if _WRITES_BY_PATH.fullmatch(name) or opens_to_write:
                target = arguments[0]
                if "IO(" not in target and not re.search(
                    rf"\b{re.escape(target)}\b.*=.*IO\(", text
                ):
                    found.append(f"{path.name}: {name}")
    assert not found


@pytest.mark.parametrize("moment", ["write", "fsync", "replace"])
def test_a_kill_leaves_the_old_file(moment, tmp_path):
    (path := tmp_path / "result").write_bytes(OLD)
    script = f"""
import os, signal, sys
from phylolens.core.io import write_whole

def kill(frame, event, function):
    if event == "c_call" and function.__name__ == {moment!r}:
        os.kill(os.getpid(), signal.SIGKILL)

sys.setprofile(kill)
write_whole({str(path)!r}, bytes(100_000))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert path.read_bytes() == OLD
    assert len(list(tmp_path.glob(".*.part"))) == 1  # so the kill came during the save


SAVES = {
    "MixDom": lambda: (mixdom.save, mixdom.load("dna")),
    "SSE": lambda: (sse.save, sse.load("BiSSE")),
    "Block-HMM": lambda: (hmm.save, formats.block_hmm()),
    "population": lambda: (hmm.save_population, formats.population()),
    "recipe": lambda: (grammar.save, grammar.load("tkf92")),
    "checkpoint": lambda: (training.save_checkpoint, formats.short_run()),
    "setup": lambda: (type(it := formats.small_explorer("pair")).save_setup, it),
    "text": lambda: (lambda text, path: io.write_whole(path, text), "new" * 99),
}


@pytest.mark.parametrize("kind", SAVES)
def test_a_full_disk_leaves_the_old_file_and_nothing_else(kind, tmp_path):
    (save, value), path = SAVES[kind](), tmp_path / "result"
    save(value, path)  # first, so that no module is imported and cached while files are cut short
    assert path.stat().st_size > 100
    path.write_bytes(OLD)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(InputError, match=r"result: cannot be written \(File too large\)"):
            save(value, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == OLD and list(tmp_path.iterdir()) == [path]
