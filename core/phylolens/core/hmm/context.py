"""Context-dependent emissions: a factor for each label at each position, from the symbols around.

This makes the model a hidden neural network (Krogh and Riis 1999). The factors belong to labels
and not to states, so they still apply after the blocks have been edited.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, read_only, whole_number
from ..compute.narrow import Singles
from ..compute.threads import parallel_map
from ..errors import InputError
from .chains import Chains, alphabet_for

MAX_CHANNELS, MAX_LAYERS = 256, 32
MAX_LOG_FACTOR = 20.0

_REACHES = (1, 2, 4, 8)  # of the layers in turn
GAP = max(_REACHES)  # empty rows keep the chains of a batch from seeing each other


class Weights(NamedTuple):
    embedding: Singles  # (residues, channels)
    kernels: Singles  # (layers, 3 × channels, channels): for the left, own and right positions
    biases: Singles  # (layers, channels)
    pooling: Singles  # (channels, channels): from the chain's mean, added at the middle layer
    output: Singles  # (channels, labels)


@dataclass(frozen=True, eq=False)
class Context:
    """A residual network of dilated convolutions: each layer adds `taps(relu(h)) @ kernel`."""

    weights: Weights

    def __post_init__(self) -> None:
        try:
            with np.errstate(over="ignore"):
                weights = Weights(*(read_only(np.array(it, np.float32)) for it in self.weights))
            (residues, size), layers = weights.embedding.shape, len(weights.kernels)
            labels = weights.output.shape[1]
        except (TypeError, ValueError, IndexError, OverflowError):
            raise InputError("the context's weights must be tables of numbers") from None
        shapes = (residues, size), (layers, 3 * size, size), (layers, size), (size, size)
        for name, found, shape in zip(
            weights._fields, weights, (*shapes, (size, labels)), strict=True
        ):
            if found.shape != shape or not np.isfinite(found).all():
                sizes = " × ".join(map(str, shape))
                raise InputError(f"the context's {name} must be {sizes} finite numbers")
        check_size(size, layers)
        object.__setattr__(self, "weights", weights)

    def log_factors(self, chains: Chains) -> Floats:
        """(symbols, labels)."""

        def one(batch: tuple[int, int]) -> Floats:
            return run_network(self.weights, chains.subset(range(*batch)))[0]

        batches = chains.batches(4096)
        return np.concatenate(parallel_map(one, batches)) if batches[1:] else one(batches[0])


def check_size(channels: int, layers: int) -> None:
    whole_number("a context's number of channels", channels, 1, MAX_CHANNELS)
    whole_number("a context's number of layers", layers, 1, MAX_LAYERS)


def random_weights(
    residues: int, labels: int, channels: int, layers: int, random: np.random.Generator
) -> Weights:
    """A start for training, at which every factor is 1."""
    check_size(channels, layers)
    return Weights(
        random.standard_normal((residues, channels), np.float32),
        random.standard_normal((layers, 3 * channels, channels), np.float32)
        / (3 * channels * layers) ** 0.5,
        np.zeros((layers, channels), np.float32),
        np.zeros((channels, channels), np.float32),
        np.zeros((channels, labels), np.float32),
    )


def _taps(rows: Singles, layer: int) -> Singles:
    """Each row between its two neighbours. Rows in the outer gaps are left out."""
    reach, stop = _REACHES[layer % len(_REACHES)], len(rows) - GAP
    return np.hstack([rows[GAP + shift : stop + shift] for shift in (-reach, 0, reach)])


def run_network(
    weights: Weights, chains: Chains, dropout: Callable[[int], Singles] | None = None
) -> tuple[Floats, Callable[[Floats], Weights]]:
    """The log factors, and a function that turns their gradient into that of the weights.

    The gradient needs `dropout`, which gives that many rows of factors for the activations.
    """
    lengths = np.diff(chains.bounds)
    rows = np.arange(len(chains.codes)) + GAP * np.repeat(np.arange(len(chains)) + 1, lengths)
    starts, size = rows[chains.bounds[:-1]], rows[-1] + 1 + GAP
    gaps = (np.append(starts, size)[:, None] - np.arange(1, GAP + 1)).ravel()
    allowed = alphabet_for(chains.alphabet).allowed
    letters = np.zeros((size, allowed.shape[1]), np.float32)
    letters[rows] = (allowed / allowed.sum(axis=1, keepdims=True))[chains.codes]
    counts, middle = lengths[:, None].astype(np.float32), len(weights.kernels) // 2

    def add_to_chains(values: Singles, one_each: np.ndarray) -> None:
        for start, length, added in zip(starts, lengths, one_each, strict=True):
            values[start : start + length] += added

    hidden, kept, masks = letters @ weights.embedding, [], []
    for layer, (kernel, bias) in enumerate(zip(weights.kernels, weights.biases, strict=True)):
        active = np.maximum(hidden, 0)
        if dropout:
            masks.append(dropout(size))
            active *= masks[-1]
            kept.append(active)
        hidden[GAP:-GAP] += _taps(active, layer) @ kernel
        hidden += bias
        hidden[gaps] = 0
        if layer == middle:
            means = np.add.reduceat(active, starts) / counts
            add_to_chains(hidden, means @ weights.pooling)
    np.maximum(hidden, 0, out=hidden)

    def gradient(of_factors: Floats) -> Weights:
        outer = np.zeros((size, of_factors.shape[1]), np.float32)
        outer[rows] = of_factors
        flow = (outer @ weights.output.T) * (hidden > 0)
        kernels, biases = np.empty_like(weights.kernels), np.empty_like(weights.biases)
        pooling: np.ndarray
        channels, ones = flow.shape[1], np.ones(size, np.float32)
        for layer in reversed(range(len(kernels))):
            # What a row took from its left is owed to the left, so the taps are read in reverse.
            active, taps = kept[layer][GAP:-GAP], _taps(flow, layer)
            flipped = weights.kernels[layer].reshape(3, channels, channels)[::-1].swapaxes(1, 2)
            found = (taps.T @ active).reshape(3, channels, channels)
            kernels[layer] = found[::-1].swapaxes(1, 2).reshape(-1, channels)
            biases[layer] = ones @ flow
            back = np.zeros_like(flow)
            np.matmul(taps, flipped.reshape(-1, channels), out=back[GAP:-GAP])
            if layer == middle:
                totals = np.add.reduceat(flow, starts)
                pooling = means.T @ totals
                add_to_chains(back, totals @ weights.pooling.T / counts)
            back *= kept[layer] > 0
            back *= masks[layer]
            flow += back
        return Weights(letters.T @ flow, kernels, biases, pooling, hidden.T @ outer)

    logs = np.nan_to_num((hidden @ weights.output)[rows].astype(np.float64))
    return logs.clip(-MAX_LOG_FACTOR, MAX_LOG_FACTOR), gradient
