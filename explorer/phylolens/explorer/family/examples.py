"""The bundled families."""

from phylolens.core import InputError, io
from phylolens.core.errors import quoted
from phylolens.core.io.files import asset

EXAMPLES = {
    "globin-family": "Myoglobins and haemoglobins",
    "permeases": "ArsP permeases, with a loose loop",
    "cyclins": "95 cyclin boxes",
    "luxc": "LuxC reductases",
    "opuntia": "Cactus introns (DNA)",
}
DEFAULT_EXAMPLE = next(iter(EXAMPLES))


def example_sequences(key: str) -> dict[str, str]:
    if key not in EXAMPLES:
        raise InputError(f"the examples are {', '.join(EXAMPLES)}, not {quoted(key)}")
    return io.read_sequences(asset(f"examples/{key}.fasta"))
