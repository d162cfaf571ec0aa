"""Write the example proteins, with the helices and strands that their PDB entries record.

python scripts/build_structure_examples.py biopython/Tests/PDB
"""

import gzip
import sys
from pathlib import Path

from Bio.PDB.MMCIF2Dict import MMCIF2Dict
from Bio.SeqUtils import seq1

OUTPUT = Path(__file__).parents[1] / "assets/phylolens/assets/examples/known-structures.txt"
CHAINS = {
    "Urokinase_4ZHL": "A",
    "Papillomavirus_E2_1A7G": "A",
    "HIV_capsid_domain_1A8O": "A",
    "BAZ2B_bromodomain_4CUP": "A",
    "Unc18_2XHE": "A",
}


def rows(entry: dict[str, list[str]], table: str, *columns: str) -> list[tuple[str, ...]]:
    return list(zip(*(entry.get(f"_{table}.{it}", []) for it in columns), strict=True))


def record(folder: str, name: str, chain: str) -> str:
    path = next(Path(folder).glob(f"{name[-4:]}.cif*"))
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        entry = MMCIF2Dict(file)
    labels = {}
    for table, label in (("struct_conf", "H"), ("struct_sheet_range", "E")):
        ends = "beg_label_asym_id", "beg_label_seq_id", "end_label_seq_id"
        for own, first, last in rows(entry, table, *ends):
            if own == chain:
                labels |= dict.fromkeys(range(int(first), int(last) + 1), label)
    scheme = rows(entry, "pdbx_poly_seq_scheme", "asym_id", "seq_id", "pdb_mon_id")
    resolved = {int(at): it for own, at, it in scheme if own == chain and it != "?"}
    sequence = "".join(seq1(it, custom_map={"MSE": "M"}) for it in resolved.values())
    return f">{name}\n{sequence}\n{''.join(labels.get(at, 'C') for at in resolved)}\n"


if __name__ == "__main__":
    OUTPUT.write_text("".join(record(sys.argv[1], *it) for it in CHAINS.items()))
