import numpy as np
import pytest

from phylolens.core import InputError, hmm
from phylolens.core.compute.runner import runner
from phylolens.core.hmm.evolution import select
from phylolens.core.hmm.files import population_from_document, population_to_document

SETTINGS = hmm.Settings(population=6, blocks=3, passes=3, seed=4)


@pytest.fixture(scope="module")
def data():
    """Genes, read three symbols at a time, between plain stretches."""
    blocks = hmm.Block("linear", "G", 3), hmm.Block("self-loop", "-", 1)
    emissions = np.vstack([0.05 + 0.85 * np.eye(3), np.full(3, 1 / 3)])
    links, stay = [[0.8, 0.2], [1, 0]], [0, 0, 0, 0.9]
    model = hmm.BlockHMM("XYZ", "-G", blocks, [0.5, 0.5], links, emissions, stay, np.zeros(4))
    return model, hmm.simulate(model, 40, 120, seed=0)


def test_evolution_finds_a_model_as_good_as_the_true_one(data):
    truth, chains = data
    *_, last = hmm.evolve(chains, 25, SETTINGS)
    best = [record.best_fitness for record in last.history]
    assert len(best) == 26 and best == sorted(best) and best[-1] > best[0]
    apart = chains.split(SETTINGS.held_out, SETTINGS.seed)[1]
    assert hmm.evaluate(last.best, apart).fitness == best[-1]
    unseen = hmm.simulate(truth, 100, 120, seed=1)
    assert hmm.evaluate(last.best, unseen).accuracy > hmm.evaluate(truth, unseen).accuracy - 0.01


def test_a_resumed_run_and_a_run_on_dask_equal_a_plain_one(data, tmp_path):
    distributed = pytest.importorskip("distributed")
    _, chains = data
    _, early, _, last = hmm.evolve(chains, 3, SETTINGS)
    hmm.save_population(early, tmp_path / "early.json")
    saved = hmm.load_population(tmp_path / "early.json")
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "n_workers": 1}
    with (
        distributed.LocalCluster(dashboard_address="127.0.0.1:0", **options) as cluster,
        runner(cluster.scheduler_address) as run,
    ):
        *_, resumed = hmm.evolve(chains, 3, saved, run=run)
    assert population_to_document(resumed) == population_to_document(last)
    assert hmm.load(tmp_path / "early.json").blocks == early.best.blocks
    with pytest.raises(InputError, match="evolved on other data"):
        next(hmm.evolve(chains.subset(range(30)), 3, saved))


def test_selection_gives_each_member_its_expected_share_to_within_one():
    fitness = np.array([-1.0, -0.9, -0.7, -0.75])
    weights = np.exp(fitness / fitness.std())
    drawn = np.bincount(select(fitness, 100, np.random.default_rng(0)))
    assert abs(drawn - 100 * weights / weights.sum()).max() < 1


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda it: it["members"].pop(), "as many members"),
        (lambda it: it["members"].reverse(), "fittest members first"),
        (lambda it: it["history"].clear(), "covers each birth"),
        (lambda it: it["history"][0].update(states=-3), "states above 0"),
        (lambda it: it["history"][0].update(mean_fitness=np.nan), "finite fitness"),
        (lambda it: it["members"][0].update(accuracy=-0.5), "from 0 to 1"),
        (lambda it: it["members"][0].update(fitness=-0.001), "its saved fitness"),
        (lambda it: it["members"][5]["model"]["emissions"].pop(), "emissions must be a table"),
        (lambda it: it["members"][5]["model"].update(start=[np.nan] * 3), "must be finite"),
        (lambda it: it["members"][5]["model"].update(start=[2, -1, 0]), "not negative"),
        (lambda it: [row.reverse() for row in it["members"][5]["model"]["emissions"]], "its saved"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_an_edited_population_is_not_resumed(data, edit, cause):
    _, chains = data
    document = population_to_document(next(hmm.evolve(chains, 0, SETTINGS)))
    edit(document)
    with pytest.raises(InputError, match=cause):
        next(hmm.evolve(chains, 1, population_from_document(document)))
