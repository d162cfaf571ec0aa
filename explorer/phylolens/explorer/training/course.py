"""One training run as the explorer asks for it, and the models that it passed through."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from phylolens.core import mixdom, training
from phylolens.core.compute.threads import Progress

from ..aligning.training_data import Data

_FRAME_SECONDS = 0.12
_MOST_KEPT = 200  # models, for the replay


@dataclass(frozen=True)
class Recipe:
    data: Data
    simulated: tuple[int, float] | None  # the number of pairs and their time
    distant: int
    start: (
        mixdom.Model | tuple[int, int, int] | None
    )  # a model, a fresh shape, or the bundled model
    plan: training.Plan

    def continues(self, other: "Recipe") -> bool:
        return self == replace(
            other, plan=replace(other.plan, rounds=self.plan.rounds, patience=self.plan.patience)
        )

    def families(self) -> Iterator:
        pairs, when = self.simulated or (0, 0.0)
        return self.data.drawn(pairs, when, self.plan.seed)

    def prepared(self, progress: Progress | None = None) -> tuple[training.Corpus, mixdom.Model]:
        seed = self.plan.seed
        corpus = training.Corpus(
            self.families(), distant=self.distant, seed=seed, progress=progress
        )
        if isinstance(self.start, tuple):
            return corpus, training.promising_start(corpus, self.start, self.plan, progress)
        return corpus, self.start or mixdom.load(corpus.alphabet.name.lower())


@dataclass(frozen=True, eq=False)
class Course:
    recipe: Recipe
    corpus: training.Corpus
    start: mixdom.Model
    run: training.Run
    models: Mapping[int, mixdom.Model]  # by round; a long run keeps only some

    def at(self, share: float) -> tuple[int, mixdom.Model]:
        """A round and its model, this far along the way from the start to the best."""
        if share >= 1:
            return self.run.best_round, self.run.model
        nearest = min(self.models, key=lambda it: abs(it - share * self.run.best_round))
        return nearest, self.models[nearest]


def follow(
    recipe: Recipe, last: Course | None, device: str = "auto", progress: Progress | None = None
) -> Iterator[Course]:
    """Train, going on from `last` if that is the same course. Yields a few times a second."""
    last = last if last and recipe.continues(last.recipe) else None
    corpus, start = (last.corpus, last.start) if last else recipe.prepared(progress)
    models, shown, done = dict(last.models if last else {}), -math.inf, 0

    def report(_: float) -> None:
        if progress:
            progress(done / max(recipe.plan.rounds, 1))

    resume = last.run if last else None
    for run in training.train(
        corpus, start, recipe.plan, resume=resume, device=device, progress=report
    ):
        done, stride = run.round, 2 ** (run.round // _MOST_KEPT).bit_length()
        models = {k: it for k, it in (models | {done: run.latest_model}).items() if k % stride == 0}
        if run.ending or time.monotonic() - shown > _FRAME_SECONDS:
            yield Course(recipe, corpus, start, run, models)
            shown = time.monotonic()
