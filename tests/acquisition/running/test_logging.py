"""The log while the runner really waits, with a meter that a test can load, break or hang."""

import math
import threading
import time

import numpy as np
import pytest

from loadstep.acquisition import Request, open_run
from loadstep.acquisition.running.readings import polling, recorder
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.instruments import InstrumentError, Meter, MeterChannel, analyzer_class
from tests.lab import Operator, keys

READINGS = [
    {"name": name, "unit": unit, "meter": "m", "channel": 201 + n, "sensor": "voltage", "scale": 1}
    for n, (name, unit) in enumerate({"Load": "kN", "Sag": "mm", "Air": "°C"}.items())
]
PLAN = {
    "sensors": [{"name": "1", "channel": 101}],
    "sweep": {"points": 21, "baseline_repeats": 1},
    "meters": [{"name": "m", "model": "34970A"}],
    "readings": READINGS,
    "logging": {"interval_s": 0.05},
}
SWEEPS = [("baseline", "1", 0), ("20kN", "1", 0), ("60kN", "1", 0)]


class PowerCut(BaseException):
    pass


class Frame(Meter):
    """Its load cell reads 3 kN and its gauge 10 mm too much, and a tenth of the highest sag stays."""

    def __init__(self):
        super().__init__([MeterChannel(r["name"], str(r["channel"]), "voltage") for r in READINGS])
        self.load_kn = self.peak_kn = self.reads = 0
        self.fault, self.answers = None, threading.Event()
        self.answers.set()

    check_channels = classmethod(lambda *_: None)
    open = close = __enter__ = __exit__ = lambda *_: None

    def read_inputs(self):
        self.reads += 1
        self.answers.wait()
        if isinstance(self.fault, Exception):
            raise self.fault
        self.peak_kn = max(self.peak_kn, self.load_kn)
        return [self.fault or self.load_kn + 3, 0.09 * self.load_kn + 0.01 * self.peak_kn + 10, 21.5]

    def go(self, *loads_kn, then="measure"):
        """An operator's answer: each load stays until it has been logged, and text is an overload."""

        def answer():
            for load_kn in loads_kn:
                self.fault, self.load_kn = (load_kn, 0) if isinstance(load_kn, str) else (None, load_kn)
                reads = self.reads
                while self.reads < reads + 2:
                    time.sleep(0.005)
            if then is PowerCut:
                raise PowerCut
            return then

        return answer


class WaitingSite(SimulatedSite):
    instant = property(lambda _: False, lambda *_: None)

    def play_loading(self, run, step):
        return iter(())


@pytest.fixture
def frame(monkeypatch):
    meter = Frame()
    monkeypatch.setattr(recorder, "open_meter", lambda *_: meter)
    yield meter
    meter.answers.set()


def run(folder, answers=None, after=None, **changes):
    operator = Operator(answers, after)
    operator.site = WaitingSite()
    operator.run(folder, **PLAN | changes)
    return open_run(folder / "run.h5"), operator


def test_a_kill_while_loading_loses_no_row_nor_the_peak_nor_the_zero(frame, tmp_path):
    with pytest.raises(PowerCut):
        run(tmp_path, {"Load to 20": [frame.go(10, 19.5, 0, then=PowerCut)]})
    [journal] = sorted(tmp_path.glob("run.h5.parts/journal/*"))[-1:]
    journal.write_bytes(journal.read_bytes() + b"half a row")
    before = open_run(tmp_path / "run.h5").reading_log()
    assert np.nanmax(before.values["Load"]) == 19.5

    after, operator = run(tmp_path, {"Load to 60": [frame.go(30, 61, then=("end", {}))]})
    log, step = after.reading_log(), after.steps[1]
    np.testing.assert_array_equal(log.time_s[: before.time_s.size], before.time_s)
    assert (np.diff(log.time_s) >= 0).all()
    assert [channel.offset for channel in after.reading_channels] == [3, 10, 0]
    assert step.peak_readings == pytest.approx({"Load": 19.5, "Sag": 1.95, "Air": 21.5})
    assert step.readings == pytest.approx({"Load": 0, "Sag": 0.195, "Air": 21.5})
    assert (step.load_kn, after.failure_load_kn, after.sweeps[1].temperature_c) == (19.5, 61, 21.5)
    assert log.step[np.nanargmax(log.values["Load"])] == "60kN"
    assert any(status.readings.get("Sag") == pytest.approx(0.195) for status in operator.statuses)
    assert not (tmp_path / "run.h5.parts").exists()


def test_a_peak_that_the_log_missed_is_not_taken_for_the_load(frame, tmp_path):
    done, operator = run(tmp_path, {"Load to 60": [frame.go(30, "overload", 0)]})
    assert [(step.load_kn, step.peak_readings) for step in done.steps[1:]] == [(20, {}), (60, {})]
    said = "\n".join(operator.said)
    assert "Step 20kN has no measured peak: the log saw only 0% of the loading" in said
    assert "No reading of Load: overload" in said
    assert "Step 60kN has no measured peak: Load was not read all through the loading" in said


def test_a_held_load_is_no_peak_of_the_next_step(frame, tmp_path):
    steps = [
        {"name": "baseline"},
        {"name": "held", "load_kn": 60, "unload": False},
        {"name": "less", "load_kn": 20},
    ]
    done, _ = run(tmp_path, {"Load to 60": [frame.go(59)], "Load to 20": [frame.go(0, 21, 0)]}, steps=steps)
    assert [(step.load_kn, step.readings["Load"]) for step in done.steps] == [(None, 0), (59, 59), (21, 0)]


@pytest.mark.parametrize("fault", [InstrumentError("It is off."), KeyError("a driver's bug")])
def test_a_failing_meter_is_named_once_a_step_and_costs_no_sweep(frame, fault, tmp_path):
    done, operator = run(tmp_path, after={SWEEPS[0]: lambda: setattr(frame, "fault", fault)})
    assert (keys(done), done.state) == (SWEEPS, "finished")
    assert 1 <= sum(text.startswith("No reading of Load, Sag, Air: ") for text in operator.said) <= 3
    assert (done.steps[2].readings, done.sweeps[2].temperature_c) == ({}, None)
    assert math.isnan(done.reading_log().values["Air"][-1])


def test_a_hung_meter_is_waited_for_once_and_is_read_again_when_it_answers(frame, monkeypatch, tmp_path):
    monkeypatch.setattr(polling, "_PATIENCE_S", 0)
    frame.shares_switch, reads = True, []

    def hang():
        frame.answers.clear()
        reads.append(frame.reads)

    def recover():
        reads.append(frame.reads)
        frame.answers.set()
        return frame.go(60, 0)()

    done, operator = run(tmp_path, {"Load to 60": [recover]}, {SWEEPS[0]: hang})
    assert (keys(done), reads[1] - reads[0]) == (SWEEPS, 1)
    assert "No reading of Load, Sag, Air: the meter does not answer. The test goes on." in operator.said
    assert (done.steps[1].readings, done.steps[2].peak_load_kn) == ({}, 60)


def test_a_meter_in_the_switch_is_left_alone_during_a_sweep(frame, monkeypatch, tmp_path):
    analyzer, reads = analyzer_class("4294A"), []
    sweep, frame.shares_switch = analyzer.sweep, True

    def slow_sweep(*arguments):
        before = frame.reads
        time.sleep(0.15)
        reads.append(frame.reads - before)
        return sweep(*arguments)

    monkeypatch.setattr(analyzer, "sweep", slow_sweep)
    run(tmp_path, after={SWEEPS[0]: Request("stop")})
    assert set(reads) == {0}


def test_a_reading_that_failed_at_the_baseline_is_zeroed_late_and_says_so(frame, tmp_path):
    frame.fault = "broken wire"
    done, operator = run(tmp_path, {"Load to 20": [frame.go(20, 0)], "Load to 60": [frame.go(60, 0)]})
    assert (
        "Reading Load was zeroed at 3 kN. It counts from step 20kN, not from the baseline." in operator.said
    )
    assert [step.peak_load_kn for step in done.steps] == [None, None, 60]
