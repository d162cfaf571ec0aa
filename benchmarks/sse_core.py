"""SSE likelihoods and fits beside castor, on freshly simulated trees; then the hard cases.

Run it from the repository's root: python -m benchmarks.sse_core
RSCRIPT names an Rscript that has castor (conda-forge's r-castor). Without it only our times show.
"""

import os
import subprocess
import sys
import tempfile
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.timing import best_seconds
from phylolens.core import sse
from phylolens.core.tree import format_newick, parse_newick

EVALUATION_TARGET, FIT_TARGET, HARD_CASE_LIMIT = 20, 10, 10

BISSE = sse.bisse(lambda0=0.2, lambda1=0.4, mu0=0.05, mu1=0.1, q01=0.05, q10=0.08)

_CASTOR = """
suppressMessages(library(castor)); fits <- list(list()); is_fit <- commandArgs(TRUE)[1] == "fit"
tree <- read_tree(file = "tree.nwk"); D <- as.matrix(read.table("tips.txt"))
D <- D[as.integer(substring(tree$tip.label, 2)), ]  # tips are t1, t2, ...
rates <- as.matrix(read.table("rates.txt")); k <- nrow(rates)
given <- list(birth_rates = rates[, 1], death_rates = rates[, 2],
  transition_matrix = rates[, -1:-2])
run <- function() do.call(fit_musse, c(if (is_fit) list(first_guess = given) else given, list(
  tree = tree, Nstates = k, tip_priors = D, verbose = FALSE, root_prior = "flat",
  root_conditioning = "madfitz")))$loglikelihood
calls <- if (is_fit) 1 else 5
timed <- function() system.time(for (i in 1:calls) value <<- run())[["elapsed"]]
times <- replicate(if (is_fit) 2 else 4, timed())
cat(format(value, digits = 14), min(times) / calls)
"""


def castor(model, data, job):
    """Its log-likelihood and seconds. It has no cladogenesis, so it takes each state's total λ."""
    tips = np.equal.outer([data.traits[name] for name in data.tree.tip_names], model.observed)
    rates = [model.speciation_rates, model.extinction_rates, model.transition_matrix]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tree.nwk").write_text(format_newick(data.tree))
        Path(folder, "job.R").write_text(_CASTOR)
        np.savetxt(Path(folder, "tips.txt"), tips, "%d")
        np.savetxt(Path(folder, "rates.txt"), np.column_stack(rates))
        printed = subprocess.check_output([os.environ["RSCRIPT"], "job.R", job], cwd=folder)
    return tuple(map(float, printed.split()))


def beside_castor(label, model, data, job, target):
    likelihood = sse.Likelihood(model, data.tree, data.traits, root="equal")
    work = likelihood if job == "value" else lambda: likelihood.fit().log_likelihood
    ours, line = best_seconds(work, 200 if job == "value" else 5), f"{label:34}"
    if "RSCRIPT" not in os.environ:
        print(f"{line}{ours * 1e3:9.3f} ms")
        return True
    value, theirs = castor(model, data, job)
    gap = f"its lnL less ours {value - work():+.1e}" if target else "without the cladogenesis"
    wanted = f" (target {target}x)" if target else ""
    line += f"{ours * 1e3:9.3f} ms; castor {theirs * 1e3:.1f} ms"
    print(f"{line}, {theirs / ours:.0f}x{wanted}; {gap}")
    return theirs / ours >= target and (not target or abs(value - work()) < 2)


def hidden_classe():
    """Eight states and two labels, with all 288 kinds of split."""
    model, random = sse.classe(8), np.random.default_rng(0)
    values = {name: value * random.uniform(0.5, 1.5) for name, value in model.parameters.items()}
    values |= {name: value / 5 for name, value in values.items() if name.startswith("q")}
    return sse.Model(model.states, tuple("00001111"), values, model.rates)


def sparse_model():
    """32 regimes in a ring, and a binary trait."""
    states = [f"r{k}_{trait}" for trait in "01" for k in range(32)]
    steps = [(a, b) for a, b in permutations(range(64), 2) if a % 32 == b % 32]
    steps += [(a, a // 32 * 32 + (a + side) % 32) for a in range(64) for side in (1, -1)]
    splits = [[state] * 3 + [0.1 + 0.005 * k] for k, state in enumerate(states)]
    moves = [[states[a], states[b], 0.05] for a, b in steps]
    return sse.Model.from_rows(
        states, [it[-1] for it in states], {}, splits, dict.fromkeys(states, 0.05), moves
    )


def hard_cases(model, data):
    likelihood = sse.Likelihood(model, data.tree, data.traits)
    usual, top = best_seconds(likelihood, 200), model.speciation_rates.max()
    roles = model.roles.items()
    cases = {
        "q 100 times λ": {name: 100 * top for name, role in roles if role == "transition"},
        "μ = λ": {name: top for name, role in roles if role != "transition"},
        "no extinction": {name: 0.0 for name, role in roles if role == "extinction"},
        "all rates × 10": {name: 10 * value for name, value in model.parameters.items()},
    }
    ratios = {
        label: best_seconds(likelihood.with_model(model.with_values(**values)), 50) / usual
        for label, values in cases.items()
    }
    listed = ", ".join(f"{label} {ratio:.1f}x" for label, ratio in ratios.items())
    print(f"{model.name} on {len(data.traits):,} tips, over its usual time: {listed}")
    return max(ratios.values()) <= HARD_CASE_LIMIT


def main():
    hisse, classe = sse.hisse(), hidden_classe()
    small, large = (sse.simulate(BISSE, tips, seed=1) for tips in (1000, 10_000))
    hidden = sse.simulate(hisse, 1000, seed=1)
    met = [
        beside_castor("BiSSE, 1,000 tips", BISSE, small, "value", EVALUATION_TARGET),
        beside_castor("BiSSE, 10,000 tips", BISSE, large, "value", EVALUATION_TARGET),
        beside_castor("HiSSE, 1,000 tips", hisse, hidden, "value", EVALUATION_TARGET),
        beside_castor(
            "8-state ClaSSE, 1,000 tips", classe, sse.simulate(classe, 1000, seed=1), "value", 0
        ),
        beside_castor("whole BiSSE fit, 1,000 tips", sse.bisse(), small, "fit", FIT_TARGET),
        hard_cases(BISSE, small),
        hard_cases(hisse, hidden),
        hard_cases(BISSE, sse.simulate(BISSE, 100, seed=1)),
        hard_cases(hisse, sse.simulate(hisse, 100, seed=1)),
    ]
    rungs = "".join(f",t{k}:{k / 100}):0.01" for k in range(1, 5001)).removesuffix(":0.01")
    ladder = parse_newick("(" * 5000 + "t0:0.01" + rungs)
    balanced, huge = (sse.simulate(BISSE, tips, seed=1) for tips in (5001, 100_000))
    times = [best_seconds(sse.Likelihood(BISSE, it), 50) for it in (ladder, balanced.tree)]
    print(f"a 5,000-deep ladder takes {times[0] / times[1]:.1f}x a simulated tree of its size")
    surface = sse.Likelihood(BISSE, small.tree, small.traits).surface
    for label, work in {
        "BiSSE, 100,000 tips": sse.Likelihood(BISSE, huge.tree, huge.traits),
        "64 sparse states, 1,000 tips": sse.Likelihood(sparse_model(), small.tree, small.traits),
        "ancestral states, 10,000 tips": sse.Likelihood(
            BISSE, large.tree, large.traits
        ).ancestral_states,
        "65 × 65 surface, 1,000 tips": lambda: surface("lambda0", "lambda1", device="cpu"),
    }.items():
        print(f"{label:34}{best_seconds(work, 3) * 1e3:9.3f} ms")
    return int(not all(met) or times[0] > HARD_CASE_LIMIT * times[1])


if __name__ == "__main__":
    sys.exit(main())
