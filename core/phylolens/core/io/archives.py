"""What zip files hold. Workbooks and NumPy's .npz files are zip files too."""

import zipfile
from io import BytesIO

import numpy as np

from ..errors import InputError, quoted
from .files import MAX_BYTES

MAX_MEMBERS = 100_000


def unzipped(content: bytes, damaged: str) -> dict[str, bytes]:
    """Each member's content, by name. `damaged` is what to say if they cannot be read."""
    if content.count(b"PK\x01\x02") > MAX_MEMBERS:
        raise InputError(f"it is past the limit of {MAX_MEMBERS:,} files in one zip file")
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            entries = archive.infolist()
            if sum(entry.file_size for entry in entries) > max(MAX_BYTES, len(content)):
                raise InputError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
            # A false size bounds what zipfile unpacks only for Deflate, and only in a sized read.
            if {it.compress_type for it in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise InputError("it is packed by another method than zip's usual Deflate")
            return {it.filename: archive.open(it).read(it.file_size + 1) for it in entries}
    except InputError:
        raise
    except Exception as error:  # zipfile lets many kinds through
        raise InputError(f"{damaged} ({quoted(error)})") from None


def zipped(members: dict[str, bytes]) -> BytesIO:
    """Uncompressed, for a library that opens a zip file itself."""
    content = BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content


def npy_array(name: str, content: bytes) -> np.ndarray:
    """The real numbers in one member of an .npz file. Nothing is unpickled."""
    try:
        array = np.lib.format.read_array(BytesIO(content), allow_pickle=False)
    except Exception as error:  # its header goes through Python's own parser
        raise InputError(f"the array {quoted(name)} is damaged ({quoted(error)})") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"the array {quoted(name)} must hold real numbers")
    return array
