"""The style sheets and scripts in `web/`."""

from functools import cache
from importlib import resources


@cache
def web(name: str) -> str:
    return (resources.files(__package__) / "web" / name).read_text(encoding="utf-8")
