import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phylolens.core import tkf


def powers(low, high):
    return st.floats(low, high).map(lambda power: 10.0**power)


@settings(max_examples=200)
@given(powers(-5, 1), powers(-14, -0.001), powers(-12, 1.5))
def test_fates_match_exact_arithmetic_as_time_and_the_rate_gap_vanish(death, gap, time):
    found = tkf.fates(death * (1 - gap), death, time)
    with mpmath.workdps(120):
        birth, death, time = map(mpmath.mpf, (death * (1 - gap), death, time))
        alpha, decay = mpmath.exp(-death * time), mpmath.exp((birth - death) * time)
        beta = birth * (1 - decay) / (death - birth * decay)
        gamma = 1 - death * beta / (birth * (1 - alpha))
        exact = [float(p) for q in (alpha, beta, gamma, birth / death) for p in (q, 1 - q)]
    assert list(found) == pytest.approx(exact, rel=1e-12, abs=0)


def test_the_limits_themselves():
    assert tkf.fates(0.3, 0.3, 2.0).birth == pytest.approx(0.6 / 1.6)
    assert tkf.fates(0.1, 0.2, 0.0)[:6] == (1, 0, 0, 1, 0, 1)
    assert tkf.fates(0.1, 0.2, 1e6).birth == pytest.approx(0.5)
