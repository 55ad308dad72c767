import shutil
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from loadstep.acquisition import InputError, Request, StorageError, load_plan, open_run
from loadstep.acquisition.running import amend_run, check_bench
from loadstep.acquisition.storage import durable
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.instruments import InstrumentError
from loadstep.sim import FrpBeam
from tests.lab import SMALL_PLAN, VIBRATION, Operator, actions, keys, write_plan

LAST_OF_BASELINE = ("baseline", "3", 2)
QUIET = {"noise": 0, "temperature_swing_k": 0}


def striking(fault, answers=None, **where):
    operator = Operator(answers)
    operator.after[LAST_OF_BASELINE] = lambda: operator.site.bench.inject(fault, **where)
    return operator


def assert_each_sweep_is_its_own_patch(run):
    beam = FrpBeam(seed=3, positions_m=(0.3, 0.6, 0.9), **QUIET)
    loads_kn = {step.name: step.planned_load_kn or 0 for step in run.steps}
    for sweep in run.sweeps:
        spectra = run.spectra([sweep])
        truth_ohm = beam.impedance_ohm(int(sweep.sensor) - 1, spectra.frequency_hz, loads_kn[sweep.step])
        np.testing.assert_allclose(spectra.impedance_ohm[0], truth_ohm, rtol=1e-9)


@pytest.mark.parametrize(
    ("fault", "where", "words"),
    [
        ("stuck_relay", {"patch": 1}, "relay is stuck"),
        ("swapped_leads", {"patch": 0, "other_patch": 1}, "like sensor 2"),
        ("swapped_leads", {"patch": 0, "other_patch": 2}, "like sensor 3"),
        ("open_patch", {"patch": 1}, "Sensor 2 reads as an open circuit"),
        ("shorted_patch", {"patch": 1}, "Sensor 2 reads as a short circuit"),
    ],
)
def test_a_wrong_patch_is_queried_and_never_filed(tmp_path, fault, where, words):
    operator = striking(fault, **where)
    operator.run(tmp_path, simulation=QUIET)
    assert words in operator.prompts[operator.kinds.index("fault")].text
    run = open_run(tmp_path / "run.h5")
    assert len(run.sweeps) == 15
    assert_each_sweep_is_its_own_patch(run)


def test_a_swap_between_patches_of_one_type_is_seen_in_the_spectrum(tmp_path):
    sensors = [{"name": str(n), "position_m": 0.2 * n, "channel": 100 + n} for n in range(1, 6)]
    operator = Operator({"fault": ["keep", "skip"]})
    operator.after["baseline", "5", 2] = lambda: operator.site.bench.inject(
        "swapped_leads", patch=1, other_patch=3
    )
    operator.run(tmp_path, sensors=sensors, steps=SMALL_PLAN["steps"][:2])
    assert "Sensor 2 looks like sensor 4" in operator.prompts[operator.kinds.index("fault")].text
    assert [key[1] for key in keys(open_run(tmp_path / "run.h5")) if key[0] == "20kN"] == ["1", "2", "3", "5"]
    with h5py.File(tmp_path / "run.h5") as file:
        assert b"looks like sensor 2" in file["superseded/impedance/4/reason"][0]


def test_wire_faults_are_recovered_from_without_the_operator(tmp_path):
    faults = dict.fromkeys(["garbled_block", "power_cycle", "front_panel"], 0.15)
    operator = Operator()
    operator.run(tmp_path, assume_yes=True, simulation=QUIET | {"faults": faults})
    run = open_run(tmp_path / "run.h5")
    assert len(run.sweeps) == 15
    assert "fault" in actions(run)
    assert_each_sweep_is_its_own_patch(run)


def test_a_fault_that_stays_stops_a_run_on_yes_with_the_switch_open(tmp_path):
    operator = striking("open_patch", patch=1)
    operator.site.fault_attended = lambda: None
    with pytest.raises(InstrumentError, match=r"(?s)open circuit.*same command"):
        operator.run(tmp_path, assume_yes=True)
    assert not operator.site.bench.closed_channels
    assert Operator().run(tmp_path, assume_yes=True) == "finished"


def test_an_unattended_run_goes_on_and_keeps_doubtful_sweeps_aside(tmp_path):
    operator = striking("open_patch", patch=1)
    operator.run(tmp_path, steps=[{"name": "baseline"}, {"name": "cure", "every_min": 10, "count": 2}])
    out = tmp_path / "run.h5"
    assert "fault" not in operator.kinds
    assert [key[1] for key in keys(open_run(out))[9:]] == ["1", "3", "1", "3"]
    assert [(each.sensor, each.cause) for each in open_run(out).omissions] == [("2", "set_aside")] * 2
    amend_run(out, Request("accept", {"sensor": "2"}))
    assert open_run(out).omissions == []
    assert len(open_run(out).sweeps) == 15


def test_an_overrun_is_a_gap_and_an_unplugged_daq_is_named(tmp_path):
    operator = Operator()
    operator.after["baseline", None, 0] = lambda: operator.site.daq.inject("daq_overrun", after_s=2.5)
    operator.after["20kN", "3", 0] = lambda: operator.site.daq.inject("daq_unplugged", after_s=2.5)
    operator.run(tmp_path, **VIBRATION)
    run = open_run(tmp_path / "run.h5")
    assert [bool(recording.gaps) for recording in run.recordings] == [False, True, False, False]
    assert np.isfinite(run.samples(run.recordings[1])).sum(axis=1).tolist() == [2048, 2048]
    assert "fault" in operator.kinds
    assert operator.site.daq.open_tasks == 0


def test_leads_are_corrected_for_without_altering_the_raw_data(tmp_path):
    Operator().run(
        tmp_path, switch={"open_channel": 110, "short_channel": 111}, simulation={"temperature_swing_k": 0}
    )
    run = open_run(tmp_path / "run.h5")
    sweeps = [sweep for sweep in run.sweeps if sweep.series == ("2", "baseline") and sweep.is_baseline]
    raw, corrected = run.spectra(sweeps, corrected=False), run.spectra(sweeps)
    truth_ohm = FrpBeam(seed=3, positions_m=(0.3, 0.6, 0.9)).impedance_ohm(1, raw.frequency_hz)
    raw_error, error = (np.abs(s.impedance_ohm.mean(axis=0) / truth_ohm - 1).mean() for s in (raw, corrected))
    assert error < raw_error / 5
    with h5py.File(tmp_path / "run.h5") as file:
        assert np.array_equal(file["impedance/2/resistance_ohm"][:3], raw.values)
        assert set(file["fixture"]) == {"open", "short"}


def test_a_viewer_that_holds_the_file_delays_only_the_file(tmp_path, monkeypatch):
    replace = durable._rename

    def as_on_windows(source, target):
        if Path(target).name == "run.h5":
            raise PermissionError(13, "in use")
        replace(source, target)

    operator = Operator()
    with (
        monkeypatch.context() as patch,
        pytest.raises(StorageError, match=r"another program holds it.*complete"),
    ):
        patch.setattr(durable, "_rename", as_on_windows)
        patch.setattr(durable, "_IN_USE_WITHIN_S", 0.01)
        operator.run(tmp_path, assume_yes=True)
    assert any("Carrying on" in text for text in operator.said)
    assert len(open_run(tmp_path / "run.h5").sweeps) == 15
    Operator().run(tmp_path, assume_yes=True)
    assert not (tmp_path / "run.h5.parts").exists()
    assert len(open_run(tmp_path / "run.h5").sweeps) == 15


def test_a_sweep_waits_in_memory_until_a_vanished_folder_is_back(tmp_path):
    parts, away = tmp_path / "run.h5.parts", tmp_path / "away"
    operator = Operator({"folder has gone": [lambda: away.rename(parts) and "retry"]})
    operator.after["20kN", "1", 0] = lambda: parts.rename(away)
    operator.run(tmp_path)
    assert "fault" in operator.kinds
    assert len(operator.saves) == len(open_run(tmp_path / "run.h5").sweeps) == 15


def test_a_clock_that_steps_back_is_logged_and_changes_no_order(tmp_path, monkeypatch):
    now = time.time
    operator = Operator(
        after={LAST_OF_BASELINE: lambda: monkeypatch.setattr(time, "time", lambda: now() - 3600)}
    )
    operator.run(tmp_path)
    run = open_run(tmp_path / "run.h5")
    assert "-3600 s" in run.log[actions(run).index("clock")].text
    assert keys(run) == operator.saves


def test_the_second_disk_has_each_completed_step_and_can_be_resumed(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    seen = []
    operator = Operator(
        {"60kN": ["stop"]}, after={("20kN", "2", 0): lambda: seen.extend(keys(open_run(second / "run.h5")))}
    )
    operator.run(first, mirror=str(second))
    assert len(seen) == 9
    shutil.rmtree(first)
    Operator().run(second, mirror=str(first))
    assert (first / "run.h5").read_bytes() == (second / "run.h5").read_bytes()
    assert (len(open_run(first / "run.h5").sweeps), (first / "run.h5.parts").exists()) == (15, False)


def test_the_second_disk_never_loses_another_run_and_never_stops_this_one(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    Operator().run(second, assume_yes=True)
    with pytest.raises(InputError, match="holds another run"):
        Operator().run(first, mirror=str(second))
    operator = Operator()
    assert operator.run(first, mirror=str(second / "plan.toml" / "no folder")) == "finished"
    assert sum("Carrying on without it" in text for text in operator.said) == 1


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        (None, []),
        ("open_patch", ["sensor 2"]),
        ("shorted_patch", ["sensor 2"]),
        ("stuck_relay", ["impedance"]),
    ],
)
def test_check_names_what_is_wrong_with_the_bench(tmp_path, fault, failed):
    class Faulty(SimulatedSite):
        def address(self, role, resource, prologix):
            if fault and role == "switch":
                self.bench.inject(fault, patch=1)
            return super().address(role, resource, prologix)

    plan = load_plan(write_plan(tmp_path, **VIBRATION))
    findings = list(check_bench(plan, Faulty(), tmp_path, lambda _: True))
    assert [finding.subject for finding in findings if finding.level != "ok"] == failed
    assert {"plan", "disk", "analyzer", "switch", "compensation", "daq", "accelerometer A1"} <= {
        f.subject for f in findings
    }
