"""Saved JSON files. Each names its format and the version of that format."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import InputError, quoted
from .files import decode

MAX_VALUES = 20_000_000


def parse(content: bytes) -> object:
    if sum(map(content.count, b",[{")) > MAX_VALUES:
        raise InputError(f"the file is past the limit of {MAX_VALUES:,} JSON values")
    try:
        document = json.loads(text := decode(content))
        if re.search(r"\\u[dD][89a-fA-F]", text):  # half a character could never be shown or saved
            json.dumps(document, ensure_ascii=False).encode()
        return document
    except UnicodeEncodeError:
        raise InputError("the file is damaged: a text in it holds half a character") from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.lower()} at line {error.lineno}"
        raise InputError(f"the file is damaged, or is not JSON ({cause})") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError("the file is damaged: it nests too deeply or has a huge number") from None


def checked(document: object, kind: str, version: int, keys: Iterable[str]) -> dict[str, Any]:
    """The document, if it has this format, a version that can be read, and all these keys."""
    found = document.get("format") if isinstance(document, dict) else None
    if found != kind or not isinstance(document, dict):
        actual = f"its format is {quoted(found)}" if found else 'it has no "format"'
        raise InputError(f"not a {kind} file: {actual}")
    if document.get("version") not in range(1, version + 1):
        raise InputError(
            f"this phylolens reads {kind} files up to version {version}, "
            f"not version {quoted(document.get('version'))}"
        )
    missing = [key for key in keys if key not in document]
    if missing:
        raise InputError(f"the file lacks {', '.join(missing)}")
    return document


def render(document: Mapping[str, Any]) -> str:
    """JSON with one top-level key to a line."""
    lines = (f" {json.dumps(k)}: {json.dumps(v, allow_nan=False)}" for k, v in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
