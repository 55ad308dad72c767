import h5py
import numpy as np
import pytest

from loadstep.acquisition import InputError, extend_run, open_run

NARROW_HZ, WIDE_HZ = np.linspace(1e4, 5e4, 5), np.linspace(1e4, 1e5, 10)


def test_sweeps_on_a_later_grid_are_kept_whole_beside_the_first(tmp_path):
    for step, grid_hz in [("a", NARROW_HZ), ("b", WIDE_HZ), ("b", WIDE_HZ), ("c", NARROW_HZ)]:
        with extend_run(path := tmp_path / "run.h5") as writer:
            writer.add_sweep("1", step, 0, grid_hz, {"resistance_ohm": grid_hz + ord(step)})
    run = open_run(path)
    first, wide, last = run.sweeps
    assert (first.grid == last.grid != wide.grid, wide.baseline_step) == (True, "a")
    assert np.array_equal(run.spectra([wide]).values[0], WIDE_HZ + ord("b"))
    with h5py.File(path) as file:
        assert file["impedance/1/step"].asstr()[:].tolist() == ["a", "c"]
        assert np.array_equal(file["impedance/1/frequency_hz"], NARROW_HZ)
        assert np.array_equal(file["other_grids/impedance/1/2/frequency_hz"], WIDE_HZ)
        assert file["other_grids/impedance/1/2/baseline_step"].asstr()[:].tolist() == ["a"]
        assert file["superseded/impedance/1/resistance_ohm"].shape == (1, 10)


@pytest.mark.parametrize(
    "grid_hz", [[3, 2, 1], [1, np.nan, 3], [1, 2, 2], [1, 2, np.inf], [-1, 2, 3], [np.nan]]
)
def test_frequencies_that_do_not_rise_are_refused(tmp_path, grid_hz):
    with pytest.raises(InputError, match="rise"), extend_run(tmp_path / "run.h5") as writer:
        writer.add_sweep("1", "a", 0, grid_hz, {"resistance_ohm": np.ones(len(grid_hz))})
    assert not (tmp_path / "run.h5").exists()


@pytest.mark.parametrize(("channels", "rate_hz"), [("a", 0), ("a", np.nan), ("aa", 512), ("", 512)])
def test_a_recording_that_could_not_be_analysed_is_refused(tmp_path, channels, rate_hz):
    with pytest.raises(InputError, match="step a"), extend_run(tmp_path / "run.h5") as writer:
        writer.recording("a", 0, list(channels), ["g"] * len(channels), rate_hz).__enter__()
