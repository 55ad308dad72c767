import numpy as np
import pytest
import pyuff

from loadstep.acquisition import InputError, extend_run, open_run, read_vibration
from loadstep.acquisition.exchange import export_run
from loadstep.acquisition.exchange.export import to_uff

SAMPLES = np.random.default_rng(0).normal(size=(3, 50))


def run_of(tmp_path, samples, channels=("deck", "a rather long name", "-1"), step="baseline"):
    with extend_run(tmp_path / "run.h5", title="Träger  -1 " + "x" * 100) as writer:
        writer.begin_step(step)
        if samples is not None:
            with writer.recording(step, 0, channels, ["g", "V", "kN"], 512) as record:
                record.add(samples)
    return open_run(tmp_path / "run.h5")


def test_histories_come_back_through_our_own_reader(tmp_path):
    export_run(run_of(tmp_path, SAMPLES), tmp_path / "out.uff")
    channels = read_vibration(tmp_path / "out.uff")
    assert [(each.unit, each.sample_rate_hz) for each in channels] == [("m/s^2", 512), ("V", 512), ("N", 512)]
    assert channels[0].name == "deck"
    np.testing.assert_allclose(
        [each.samples for each in channels], SAMPLES * np.c_[[9.80665, 1, 1000]], rtol=1e-6
    )


def test_a_gap_is_never_written_as_zeros_and_text_keeps_to_its_columns(tmp_path):
    samples = SAMPLES.copy()
    samples[0, 1:20] = np.nan
    export_run(run_of(tmp_path, samples, ("Stütze ½", "b", "橋"), "fissuré"), tmp_path / "out.unv")
    assert max(map(len, (tmp_path / "out.unv").read_text("ascii").splitlines())) == 80
    _, before, after, *others = pyuff.UFF(str(tmp_path / "out.unv")).read_sets()
    assert (before["num_pts"], after["num_pts"], len(others)) == (1, 30, 2)
    assert after["x"][0] == pytest.approx(20 / 512)
    assert (after["id1"][:6], after["id2"]) == ("Stutze", "Step fissure")


@pytest.mark.parametrize(
    ("samples", "with_data", "words"),
    [
        (None, True, "vibration only"),
        (SAMPLES, False, "no frequency response"),
        (SAMPLES, True, "over the limit"),
    ],
)
def test_refusals_leave_no_file(tmp_path, monkeypatch, samples, with_data, words):
    monkeypatch.setattr(to_uff, "MAX_VALUES", 100)
    run = run_of(tmp_path, samples)
    with pytest.raises(InputError, match=words):
        export_run(run, tmp_path / "out.uff", with_data=with_data)
    assert not list(tmp_path.glob("*uff*"))
