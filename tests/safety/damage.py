"""Ways to spoil a file: its bytes, its JSON values, or what its zip container holds."""

import json
import math
import re
from io import BytesIO

import numpy as np

from tests.safety.formats import members_of, npy, zipped

PIECES = [
    *(bytes([it]) for it in b"\0\t\n\r \"#'()*,-./0:;=>?[\\]_{}\xff"),
    *(it.encode() for it in ("²", "٣", "ß", "İ", "\u2028", "\ufeff", "//\n", "\n\n", "NA", "")),
    *(b"-1", b"1e999", b"nan", b"99999999999", b"9" * 5000, b"(" * 3000, b"1_0"),
]
VALUES = [
    *(None, True, False, 0, 1, -1, 2, 0.5, 1e-320, 1e308, 10**9, 10**400, math.nan, math.inf),
    *("", "x", "1", "\ud800", "a\nb", "\0", "*", [], [[]], [None], ["x"], [1, 2], {}, {"x": 1}),
]
ARRAYS = [0.0, -1, "x", [], [[]], [np.nan], 1j, np.zeros(2, "i4,i4"), np.ones((2, 2, 2, 2)), None]


def spoil_bytes(content, random):
    for _ in range(random.randint(1, 3)):
        words = [found.span() for found in re.finditer(rb"[\w.]+|.+", content)]
        lines = [found.span() for found in re.finditer(rb".*\n", content)]
        at = random.randint(0, len(content))
        spans = [[(at, at)], [(at, at + 1)], [(at, len(content))], [(0, at)], words, words, lines]
        start, end = random.choice(random.choice(spans) or [(0, 0)])
        pieces = [PIECES, PIECES, [b"", content[start:end] * 2], [bytes([random.randint(0, 255)])]]
        content = content[:start] + random.choice(random.choice(pieces)) + content[end:]
    return content


def spoil_value(value, random):
    """Walk some way down, then replace, drop, repeat or swap what is there."""
    if not value or not isinstance(value, (list, dict)):
        return random.choice(VALUES)
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key, spoilt, way = random.choice(keys), value.copy(), random.randint(0, 11)
    if way == 0:
        del spoilt[key]
    elif way == 1 and isinstance(value, dict):
        spoilt[str(random.choice(VALUES))] = spoilt.pop(key)
    elif way == 1:
        spoilt.append(value[key])
    elif way == 2:
        spoilt[key] = value[random.choice(keys)]
    elif way == 3:
        spoilt[key] = random.choice(VALUES)
    else:
        spoilt[key] = spoil_value(value[key], random)
    return spoilt


def spoil_member(content, random):
    members = members_of(content)
    name = random.choice([*members, *(it for it in members if re.search("sheet1|header", it))])
    if random.randint(0, 9) == 0:
        del members[name]
    elif not name.endswith(".npy") or random.randint(0, 2) == 0:
        members[name] = spoil_bytes(members[name], random)
    elif name == "header.npy":
        return with_document(content, spoil_value(document_of(content), random))
    else:
        array = np.atleast_1d(np.load(BytesIO(members[name])))
        members[name] = npy(
            random.choice([*ARRAYS, array[1:], array[None], np.zeros_like(array), -array])
        )
    return zipped(members)


def document_of(content):
    """The JSON of a saved file, which a checkpoint keeps as an array."""
    is_zip = content.startswith(b"PK")
    return json.loads(np.load(BytesIO(content))["header"].tobytes() if is_zip else content)


def with_document(content, document):
    text = json.dumps(document).encode()
    if not content.startswith(b"PK"):
        return text
    return zipped(members_of(content) | {"header.npy": npy(np.frombuffer(text, np.uint8))})


def spoil(content, random):
    if content.startswith(b"PK") and random.randint(0, 2):
        return spoil_member(content, random)
    if content.startswith(b"{") and random.randint(0, 5):
        return with_document(content, spoil_value(document_of(content), random))
    return spoil_bytes(content, random)
