"""Expected counts beside a textbook Forward kernel, and training's use of cores and memory.

Run it from the repository's root: python -m benchmarks.training_core FAMILIES [MODEL]
"""

import itertools
import os
import subprocess
import sys
import time
from functools import partial

import numpy as np

from benchmarks.pair_core import related_pair, textbook
from benchmarks.timing import best_seconds, in_new_process
from phylolens.core import mixdom, training
from phylolens.core.training.scoring import Scorer

COUNTS_TARGET, CORES_TARGET = 2, 1.8
E_STEPS = "300-residue", "unaligned", "aligned"


def e_steps(families, name):
    """Print the size and the seconds of each of the E_STEPS."""
    corpus, model = training.read_corpus(families, seed=1), mixdom.load(name)
    long = [related_pair(model, 300)] * 192
    print(len(long), best_seconds(partial(mixdom.summed_counts, model, long, 0.5, device="cpu"), 3))
    for fixed, stride in ((False, len(corpus) // 400), (True, 1)):
        scorer, pairs = Scorer(corpus, fixed), np.arange(len(corpus))[::stride]
        times = scorer.guessed_times(model)[pairs]
        # A new model each time, as in training, so that no table is reused.
        models = (mixdom.with_values(model, indel_scale=1 + k / 100) for k in itertools.count(1))
        print(len(pairs), best_seconds(partial(_e_step, scorer, models, pairs, times), 3))


def _e_step(scorer, models, pairs, times):
    scorer.counts(next(models), pairs, times)


def on_cores(count, families, name):
    cores = sorted(os.sched_getaffinity(0))[:count]
    script = f"import os; os.sched_setaffinity(0, {cores})\n"
    script += f"from benchmarks.training_core import *; e_steps({families!r}, {name!r})"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    return np.array(printed.split(), float).reshape(-1, 2)


def main(families, name="protein"):
    model, short = mixdom.load(name), []
    x, y = related_pair(model, 300)
    base, times = best_seconds(textbook(model, x, y, 0.5), 3), itertools.count(0.5, 1e-4)
    print(f"{model}\n300 residues: textbook Forward {base * 1e3:.1f} ms")
    for label, other in (("related", y), ("unrelated", y[::-1])):
        seconds = best_seconds(
            lambda it=other: mixdom.expected_counts(model, x, it, next(times)), 15
        )
        print(f"  expected counts, {label}: {seconds * 1e3:.2f} ms, {base / seconds:.1f}x")
        short += [f"{label} counts"] * (base / seconds < COUNTS_TARGET)

    both = on_cores(1, families, name), on_cores(2, families, name)
    for label, (pairs, one), (_, two) in zip(E_STEPS, *both, strict=True):
        taken = f"{one:.3f} s on one core, {two:.3f} s on two, {one / two:.2f}x"
        print(f"E-step, {pairs:,.0f} {label} pairs: {taken}")
        short += [f"{label} on two cores"] * bool(one / two < CORES_TARGET)

    corpus = training.read_corpus(families, seed=1)
    start = training.starting_model(corpus.alphabet, (3, 2, 8), corpus.mean_length, seed=1)
    for method, rounds in (("baum-welch", 10), ("stochastic", 5), ("maraschino", 2)):
        runs = training.train(corpus, start, training.Plan(method, rounds=rounds, seed=1))
        next(runs)
        began = time.perf_counter()
        *_, run = runs
        seconds, score = (time.perf_counter() - began) / rounds, run.history["held_out"][-1]
        print(f"{method}: {seconds:.2f} s a round; held out {score:.4f} after {rounds}")

    for copies in (1, 8):
        script = "from phylolens.core import mixdom, training\n"
        script += f"corpus = training.read_corpus(*[{families!r}] * {copies}, seed=1)\n"
        script += f"training.fit(corpus, mixdom.load({name!r}), training.Plan(rounds=1))"
        seconds, peak = in_new_process(script)
        print(f"reading {copies * len(corpus):,} pairs and a round: {seconds:.1f} s, {peak:.0f} MB")
    return f"short of target: {', '.join(short)}" if short else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
