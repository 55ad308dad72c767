import json

import numpy as np
import pytest

from loadstep.analysis.archive import from_bytes, to_bytes
from loadstep.analysis.snapshot import Snapshot
from loadstep.analysis.verdicts import Estimate


def again(value):
    return from_bytes(to_bytes(Snapshot.of(value))).restore()


def test_values_keep_their_types():
    numbers = [np.float64(0.1), np.float32(0.1), np.int64(3), np.True_, np.complex128(1j), 1j, -0.0, np.inf]
    value = [*numbers, {("a", 1): {2}, None: frozenset("b")}, (), Estimate(1, 0.5, np.float64(2))]
    assert repr(again(value)) == repr(value)


def test_what_was_shared_stays_shared_and_cached_values_stay():
    estimate, rows = Estimate(1, 0, 2), [np.arange(3)]
    vars(estimate)["cached"] = rows
    first, second, restored_rows = again((estimate, estimate, rows))
    assert first is second
    assert first.cached is restored_rows


@pytest.mark.parametrize("seed", range(20))
def test_arrays_keep_their_layout(seed):
    rng = np.random.default_rng(seed)
    whole = rng.normal(size=(4, 5, 6)) + 1j * rng.normal(size=(4, 5, 6))
    array = [whole, whole.real, whole.real > 0, np.broadcast_to(whole[0], whole.shape)][seed % 4]
    array = array.transpose(rng.permutation(3))[tuple(np.s_[:: rng.choice([1, 1, 2, -1])] for _ in range(3))]
    restored = again(array)
    assert (restored.dtype, restored.strides) == (array.dtype, array.strides)
    assert np.array_equal(restored, array)


@pytest.mark.parametrize("value", [print, lambda: 0, np.random.default_rng(), np.array([None])])
def test_only_our_own_objects_are_saved(value):
    with pytest.raises(TypeError):
        Snapshot.of(value)


@pytest.mark.parametrize("name", ["pathlib:Path", "loadstep.analysis.archive:Path"])
def test_only_our_own_classes_are_restored(name):
    with pytest.raises(TypeError):
        Snapshot(json.dumps({"object": [name, []]}), []).restore()
