"""Public measurements. The 24-day test has no labels: what is said of it here is model-labelled."""

import numpy as np
import pytest

from loadstep.acquisition import open_run
from loadstep.acquisition.exchange import import_files
from loadstep.analysis.verdicts import Judge

# Rows of probes 1, 2, 3 and 8, and rounds. Probes 3 and 8 have begun to creep by round 9.
HEALTHY_WARM = [(probe, at) for probe in range(4) for at in (5, 7, 9) if at < 9 or probe < 2]


@pytest.fixture
def corrosion(real_data, feed_of):
    data = np.load(real_data / "impedance" / "corrosion-24-days" / "sweeps.npz")

    def judged(baseline, probes=slice(None), points=slice(None), quantity=None, rounds=54):
        """By round, then by probe."""
        ohm, feed = data["impedance_ohm"][probes, :, points], feed_of(data["frequency_hz"][points], quantity)
        assert not any(verdict.evidence.flaw for verdict in feed.step([ohm[:, at] for at in baseline]))
        return {at: feed.step([ohm[:, at]]) for at in range(5, rounds)}

    return judged


@pytest.mark.parametrize("baseline", [(0, 1, 2, 3, 4), (0, 1, 3, 4)], ids=["one warm sweep", "cool"])
def test_24_days_of_weather_and_corrosion(corrosion, baseline):
    rounds = corrosion(baseline)
    assert sum(rounds[at][probe].status == "changed" for probe, at in HEALTHY_WARM) == 0
    assert {rounds[at][3].status for at in range(26, 54)} == {"changed"}
    assert "jumped" in (rounds[25][3].trend, rounds[26][3].trend)
    assert rounds[39][3].trend == "jumped"
    assert all(np.argmax([verdict.size for verdict in rounds[at]]) == 3 for at in range(26, 54))
    assert rounds[53][2].status == "changed"


@pytest.mark.parametrize(
    "subset",
    [{"probes": [0]}, {"probes": [1, 3]}, {"points": slice(None, None, 5)}, {"quantity": "conductance_s"}],
    ids=["alone", "pair", "coarse", "conductance"],
)
def test_warm_evenings_pass_with_less_to_go_on(corrosion, subset):
    rounds = corrosion((0, 1, 3, 4), rounds=8, **subset)
    verdicts = [verdict for of_round in rounds.values() for verdict in of_round]
    assert "changed" not in [verdict.status for verdict in verdicts]
    assert {verdict.evidence.score is not None for verdict in verdicts} == {True}
    assert {verdict.status for verdict in rounds[6]} == {"unchanged"}


@pytest.mark.parametrize(("manifest", "healthy"), [("manifest.csv", 0), ("manifest-short-baseline.csv", 7)])
def test_damaged_containers_with_repeats_minutes_apart(real_data, tmp_path, manifest, healthy):
    import_files([real_data / "impedance" / "vanderbilt-damage" / manifest], tmp_path / "run.h5")
    sweeps = Judge().update(open_run(tmp_path / "run.h5")).sweeps.values()
    assert [sweep.status for sweep in sweeps if sweep.step == "healthy"] == ["unchanged"] * healthy
    assert [sweep.status for sweep in sweeps if sweep.step == "damaged"] == ["changed"] * 19


def test_one_sweep_a_state_of_a_drilled_block_shows_the_largest_change(real_data, feed_of):
    states = ("pristine", "incipient", "moderate", "severe")
    tables = [
        np.loadtxt(real_data / "impedance" / "iitd-holes" / f"{name}.txt", usecols=(0, 1)) for name in states
    ]
    feed = feed_of(1e3 * tables[0][:, 0], "conductance_s")
    _, *drilled = (feed.step([[1 / table[:, 1]]])[0] for table in tables)
    assert {verdict.status for verdict in drilled} == {"unconfirmed"}
    # Two holes already move its sharp peaks past their widths, so that four look much the same.
    assert all(0.2 < verdict.size < drilled[2].size for verdict in drilled[:2])
