"""Slow, plain versions: matrix exponentials and sums over hidden states."""

import itertools

import numpy as np
from scipy.linalg import expm

from phylolens.core.tree import parse_newick

TRIPOD, QUARTET = "(1,2,3);", "((1,2),3,4);"
EXAMPLE_8 = [100, 11, 85, 55, 56, 7, 75, 8]


def circulant(orders, vector):
    elements = list(itertools.product(*map(range, orders)))
    return np.array(
        [
            [vector[elements.index(tuple(np.subtract(h, g) % orders))] for h in elements]
            for g in elements
        ]
    )


def rate_vector(model, class_rates):
    rates = np.zeros(model.size)
    for members, rate in zip(model.classes, class_rates, strict=True):
        rates[list(members)] = rate
    rates[0] = -rates.sum()
    return rates


def leaf_probabilities(model, newick, rates, hidden):
    """Leaves are numbered from 1, and `rates` has ψ for each set of leaves, such as "1,2"."""
    tree, below, tensors = parse_newick(newick), [], []
    for node, children in enumerate(tree.children):
        leaves, tensor = [tree.names[node]], np.eye(model.size)
        if children:
            leaves, tensor = [], np.ones((model.size, 1))
            for child in children:
                name = ",".join(sorted(below[child]))
                step = expm(circulant(model.orders, rates.get(name, np.zeros(model.size))))
                tensor = (tensor[:, :, None] * (step @ tensors[child])[:, None]).reshape(
                    model.size, -1
                )
                leaves += below[child]
        below.append(leaves)
        tensors.append(tensor)
    root = np.full(model.size, 1 / model.size)
    if hidden:
        root = expm(circulant(model.orders, rates["root"]))[0]
    cube = (root @ tensors[-1]).reshape((model.size,) * len(below[-1]))
    return cube.transpose(np.argsort(below[-1])).ravel()


def random_rates(on, random, length=0.5):
    count, most = len(on.model.classes), length / (on.model.size - 1)
    return {edge: rate_vector(on.model, random.uniform(0.1, 1, count) * most) for edge in on.edges}
