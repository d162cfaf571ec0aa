import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm

from phylolens.core import ctmc


@pytest.mark.parametrize("time", [1e-12, 0.3, 50])
@pytest.mark.parametrize("chain", [ctmc.lg(), ctmc.hky(4, [0.1, 0.5, 0.4, 0])])
def test_joint_probabilities_keep_their_relative_accuracy(chain, time):
    expected = chain.equilibrium[:, None] * expm(ctmc.rate_matrix(*chain) * time)
    assert_allclose(ctmc.spectrum(*chain).joint(time), expected, rtol=1e-9, atol=1e-30)
    assert ctmc.mean_rate(*chain) == pytest.approx(1)


def test_jukes_cantor():
    same = np.trace(ctmc.spectrum(*ctmc.hky(1)).joint(0.7))
    assert same == pytest.approx(0.25 + 0.75 * np.exp(-4 * 0.7 / 3))
