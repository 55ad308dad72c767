from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.instruments.daq.decimation import PASSBAND, Decimator


def gains(factor, frequencies):
    """Frequencies are shares of the output rate."""
    phase = 2 * np.pi * np.outer(frequencies, np.arange(80 * factor)) / factor
    real, imaginary = (Decimator(factor, len(frequencies)).push(part(phase)) for part in (np.cos, np.sin))
    return np.hypot(real, imaginary)


@pytest.mark.parametrize("factor", [2, 4, 25])
def test_flat_in_the_band_from_the_first_sample_and_nothing_folds_into_it(factor):
    assert gains(factor, np.linspace(0, PASSBAND, 100)) == pytest.approx(1, abs=1e-4)
    assert gains(factor, np.geomspace(0.5, factor / 2, 600)).max() < 1e-5


@settings(derandomize=True, max_examples=40, deadline=None)
@given(factor=st.integers(1, 9), cuts=st.lists(st.integers(0, 1500), max_size=6))
def test_where_the_signal_is_cut_makes_no_difference(factor, cuts):
    signal = np.random.default_rng(0).normal(size=(2, 1500))
    whole = Decimator(factor, 2).push(signal)
    decimator = Decimator(factor, 2)
    pieces = [decimator.push(signal[:, start:stop]) for start, stop in pairwise([0, *sorted(cuts), 1500])]
    assert whole.shape == (2, 1500 // factor - decimator.run_in)
    np.testing.assert_allclose(np.hstack(pieces), whole, atol=1e-12)
