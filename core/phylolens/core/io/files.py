"""Bytes and text in, whole files out."""

import gzip
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from io import BufferedIOBase, BufferedReader, BytesIO, FileIO
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError

MAX_BYTES = 256 << 20  # of a file, and of what it unpacks to
MAX_LINES = 10_000_000

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]


class Upload(NamedTuple):
    """A file that is already in memory. Its name serves only in messages."""

    name: str
    content: bytes


Source = str | os.PathLike[str] | Upload


def asset(path: str) -> Upload:
    """A bundled file, such as "models/dna.json"."""
    return Upload(Path(path).name, (resources.files("phylolens.assets") / path).read_bytes())


def name_of(source: Source) -> str:
    return source.name if isinstance(source, Upload) else Path(source).name


@contextmanager
def about(source: Source) -> Iterator[None]:
    """Begin each InputError's message with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name_of(source)}: {error}") from None


@contextmanager
def opened(source: Source) -> Iterator[BufferedIOBase]:
    """A stream of the content, unpacked if it is gzip. A failure to read it is an InputError."""
    try:
        raw: Any = BytesIO(source.content) if isinstance(source, Upload) else FileIO(source)
        with BufferedReader(raw) as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged ({error})") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None


def read_bytes(source: Source, most: int | None = None) -> bytes:
    """The content, unpacked if it is gzip."""
    most = most or MAX_BYTES
    with opened(source) as file:
        content = file.read(most + 1)
    if len(content) > most:
        raise InputError(f"the content is past the limit of {most >> 20:,} MiB")
    return content


def decode(content: bytes) -> str:
    """Text that is not blank, with newlines as \\n."""
    from charset_normalizer import from_bytes

    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise InputError(f"the file is past the limit of {MAX_LINES:,} lines")
    found = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100, language_threshold=1).best()
    text = "\0" if found is None else str(found)
    if "\0" in text:
        raise InputError("this is not a text file")
    if not text.strip():
        raise InputError("the file is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(source: Source) -> str:
    return decode(read_bytes(source))


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file in one step, so that a crash or a full disk leaves the old one whole."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a pipe or a device must not be replaced
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None
