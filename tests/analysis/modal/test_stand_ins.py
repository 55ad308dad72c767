"""What is written out to spare an import gives what SciPy gives."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.sparse.csgraph import connected_components

from loadstep.analysis.modal.poles import _connected
from loadstep.analysis.verdicts.vibration.strains import _natural_spline


def test_connected_groups():
    rng = np.random.default_rng(0)
    for size in range(1, 60):
        are_linked = rng.random((size, size)) < 0.03
        count, labels = connected_components(are_linked, directed=False)
        assert np.array_equal(_connected(are_linked), np.arange(count)[:, None] == labels)


@pytest.mark.parametrize("count", [4, 9, 50])
def test_the_natural_spline(count):
    rng = np.random.default_rng(count)
    knots, values = np.cumsum(rng.uniform(0.02, 1, count)), rng.normal(size=(count, 3))
    points, spline = rng.uniform(knots[0], knots[-1], 99), CubicSpline(knots, values, bc_type="natural")
    assert np.allclose(_natural_spline(knots, values, points), (spline(points), spline(points, 1)), 0, 1e-11)
