"""SSE likelihoods over a parameter grid."""

from collections.abc import Iterator

from phylolens.core import sse
from phylolens.core.sse.surfaces import default_axis

from . import Case


def cases(large: bool) -> Iterator[Case]:
    tips, points = (1000, 128) if large else (6, 3)
    bisse = sse.bisse(lambda0=0.2, lambda1=0.4, mu0=0.05, mu1=0.1, q01=0.05, q10=0.08)
    for model, count, target in (
        (bisse, points, 0.050),
        (sse.load("CLA8-NC"), points // 2 + 1, None),
    ):
        data = sse.simulate(model, tips, seed=1)
        likelihood = sse.Likelihood(model, data.tree, data.traits, sampling=0.8)
        x, y = (default_axis(model, name, 3) for name in list(model.parameters)[:2])
        yield Case(
            f"{model.name} surface of {count} × {count} points on {tips:,} tips",
            lambda device, it=likelihood, grid=(x, y, count): (
                it.surface(*grid, device=device).values
            ),
            count**2,
            "likelihoods",
            target,
        )
