import pkgutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from loadstep.acquisition import InputError, Step
from loadstep.analysis import archive
from loadstep.analysis.autoencoders import Span

SPAN = Span(np.zeros(2), np.eye(2), 2.0)
KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.floats(allow_nan=False)
VALUES = st.recursive(
    KEYS | st.complex_numbers(allow_nan=False) | st.frozensets(KEYS) | st.builds(Step, st.text()),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS | st.tuples(KEYS), inner),
    max_leaves=8,
)
DTYPES = st.sampled_from(["?", "u1", "i8", "f4", "f8", "c8", "c16"])


@given(VALUES)
def test_values_come_back(value):
    assert archive.from_bytes(archive.to_bytes(value)) == value


@given(arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays_come_back(array):
    np.testing.assert_array_equal(archive.from_bytes(archive.to_bytes(array.T)), array.T, strict=True)


def test_an_archive_opens_only_with_the_code_that_wrote_it(monkeypatch):
    content = archive.to_bytes(SPAN)
    monkeypatch.setattr(archive, "code_digest", lambda: b"edited")
    with pytest.raises(InputError, match="another version"):
        archive.from_bytes(content)


def test_an_archive_names_only_our_own_records():
    with pytest.raises(InputError, match="not one of Loadstep's"):
        archive.from_bytes(archive.to_bytes(pytest.mark.skip.mark))


@pytest.mark.parametrize("place", archive.STORED_NAMES.values())
def test_each_stored_name_leads_to_its_class(place):
    found = pkgutil.resolve_name(f"loadstep.analysis.{place}")
    assert f"{found.__module__}:{found.__name__}" == f"loadstep.analysis.{place}"


def test_a_model_holds_stored_names_only(tmp_path):
    archive.save_model(tmp_path / "model", SPAN)
    assert b"loadstep" not in (tmp_path / "model").read_bytes()
    with pytest.raises(TypeError, match="STORED_NAMES"):
        archive.save_model(tmp_path / "model", Step("baseline"))


def test_a_model_passes_through_each_later_migration_once(tmp_path, monkeypatch):
    archive.save_model(tmp_path / "old", SPAN)
    version = archive.MODEL_VERSION
    monkeypatch.setattr(archive, "MODEL_VERSION", version + 2)
    for later in range(version, version + 3):
        monkeypatch.setitem(
            archive.MIGRATIONS, (later, "Span"), lambda old: old | {"scale": old["scale"] * 10}
        )
    archive.save_model(tmp_path / "new", SPAN)
    assert [archive.load_model(tmp_path / name).scale for name in ("old", "new")] == [200, 2]
    monkeypatch.undo()
    with pytest.raises(InputError, match="newer Loadstep"):
        archive.load_model(tmp_path / "new")
