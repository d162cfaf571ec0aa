"""The bundled pairs. Each file's first two records are the pair to open on."""

from phylolens.core import InputError, io
from phylolens.core.errors import quoted
from phylolens.core.io.files import asset

EXAMPLES = {
    "dnaj": "DnaJ chaperones, one domain apart",
    "globins": "Human haemoglobin α and β",
    "polyketide-synthases": "Plant and bacterial synthases",
    "luxc": "LuxC reductases",
    "opuntia": "Cactus introns (DNA)",
}


def example_sequences(key: str) -> dict[str, str]:
    if key not in EXAMPLES:
        raise InputError(f"the examples are {', '.join(EXAMPLES)}, not {quoted(key)}")
    return io.read_sequences(asset(f"examples/{key}.fasta"))
