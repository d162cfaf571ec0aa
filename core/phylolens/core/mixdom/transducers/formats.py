"""Machines as text for OpenFst and Graphviz."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .machine import END, START, Machine

_MOST_ARCS_ON_AN_EDGE = 3


def format_openfst(machine: Machine) -> str:
    """For `fstcompile --arc_type=log`, with both `format_symbols` tables. Weights are −ln p."""
    # OpenFst starts in the first line's source.
    arcs = machine.arcs.at(np.argsort(machine.arcs.sources, kind="stable"))
    if START not in arcs.sources[:1]:
        return ""
    inputs, outputs = ("<eps>", *machine.inputs), ("<eps>", *machine.outputs)
    columns = (column.tolist() for column in (*arcs[:4], 0.0 - np.log(arcs.weights)))
    lines = [
        f"{source}\t{target}\t{inputs[read]}\t{outputs[write]}\t{cost:.12g}\n"
        for source, target, read, write, cost in zip(*columns, strict=True)
    ]
    return "".join([*lines, f"{END}\n"])


def format_symbols(symbols: Sequence[str]) -> str:
    """An OpenFst symbol table for a machine's `inputs` or `outputs`."""
    return "".join(f"{symbol}\t{code}\n" for code, symbol in enumerate(("<eps>", *symbols)))


def format_graphviz(machine: Machine) -> str:
    """One edge for each pair of states, labelled `read:write weight` with its heaviest arcs."""
    inputs, outputs = ("ε", *machine.inputs), ("ε", *machine.outputs)
    arcs, edges = machine.arcs.at(np.argsort(-machine.arcs.weights)), defaultdict(list)
    for source, target, *arc in zip(*(column.tolist() for column in arcs), strict=True):
        edges[source, target].append(arc)
    lines = ["digraph machine {", "  rankdir=LR;"]
    for state, name in enumerate(machine.states):
        lines.append(f"  {state} [label={_quoted([name])}, peripheries={1 + (state == END)}];")
    for (source, target), found in sorted(edges.items()):
        shown, rest = found[:_MOST_ARCS_ON_AN_EDGE], len(found) - _MOST_ARCS_ON_AN_EDGE
        label = [f"{inputs[read]}:{outputs[write]} {weight:.3g}" for read, write, weight in shown]
        label += [f"and {rest} more"] * (rest > 0)
        lines.append(f"  {source} -> {target} [label={_quoted(label)}];")
    return "\n".join([*lines, "}\n"])


def _quoted(lines: list[str]) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return '"' + "\\n".join(escaped) + '"'
