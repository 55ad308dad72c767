"""A test frame's log, joined to the steps."""

import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from typer.testing import CliRunner

from loadstep.acquisition import InputError, open_run
from loadstep.acquisition.exchange import Labels, ReadOptions, export_run, import_files
from loadstep.acquisition.storage import extend_run
from loadstep.cli.app import app

START = datetime(2027, 3, 14, 9, 0, tzinfo=UTC)
# One cycle of a minute, which ends with a rest.
SHAPE = np.r_[np.linspace(0, 1, 21), np.linspace(1, 0, 21)[1:], np.zeros(19)]
HEADING = "Time (s),Force (kN),Stroke (mm)"


def loading(*peaks_kn):
    """The load, and a stroke of 0.1 mm for each kN, of which a tenth stays."""
    load_kn = np.concatenate([peak * SHAPE for peak in peaks_kn])
    return load_kn, 0.09 * load_kn + 0.01 * np.maximum.accumulate(load_kn)


def table(*peaks_kn, heading=HEADING, stamp=str):
    rows = zip(*loading(*peaks_kn), strict=True)
    return heading + "".join(f"\n{stamp(n)},{kn:.4f},{mm:.5f}" for n, (kn, mm) in enumerate(rows)) + "\n"


def clock(form, start=START):
    return lambda seconds: (start + timedelta(seconds=seconds)).astimezone().strftime(form)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.h5"


@pytest.fixture
def run_with(out):
    def make(*loads_kn, is_timed=False, held=False):
        """Each step begins 55 s into its minute."""
        with extend_run(out) as writer:
            for number, load_kn in enumerate((0, *loads_kn)):
                began = START + timedelta(seconds=max(0, 60 * number - 5))
                time_utc = began.isoformat() if is_timed else None
                writer.begin_step(f"s{number}", planned_load_kn=load_kn, time_utc=time_utc, held=held)

    return make


def peaks(out):
    return [step.peak_load_kn for step in open_run(out).steps]


def test_a_log_alone_makes_a_run_with_a_step_for_each_load(write, out):
    result = CliRunner().invoke(app, ["import", str(write("a.csv", table(20, 20, 40))), "--out", str(out)])
    assert "a log of Force (kN), Stroke (mm), joined by its load cycles" in result.output
    run = open_run(out)
    assert [step.name for step in run.steps] == ["baseline", "20kN", "40kN"]
    assert (run.recordings, [channel.kind for channel in run.reading_channels]) == (
        [],
        ["load", "deflection"],
    )
    assert run.steps[2].peak_readings == {"Force": 40, "Stroke": 4}
    assert run.steps[2].readings == {"Force": 0, "Stroke": 0.4}
    np.testing.assert_allclose(run.reading_log().values["Force"], loading(20, 20, 40)[0])


@pytest.mark.parametrize(
    ("loads_kn", "cycles_kn", "expected"),
    [
        ((25.6, 26.3, 31.3), (25.9, 25.9, 26, 26, 31, 31), [25.9, 26, 31]),
        ((20, 40, 60), (20, 20.2, 20.1, 41, 60, 60), [20.2, 41, 60]),
        ((20, 40, 60), (40, 40), [None, 40, None]),
        ((20, 0, 40), (5, 20, 40, 75), [20, None, 40]),
        ((None, None), (20, 20, 20, 40), [20, 40]),
        ((20, 40), (-20, -40), [20, 40]),
    ],
)
def test_cycles_find_their_steps(write, out, run_with, loads_kn, cycles_kn, expected):
    run_with(*loads_kn)
    import_files(write("a.csv", table(*cycles_kn)), out)
    assert peaks(out) == [None, *expected]
    assert open_run(out).reading_log().time_s.size == 60 * len(cycles_kn)


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_a_cracks_drop_make_no_cycle(write, out, run_with, seed):
    rng = np.random.default_rng(seed)
    loads_kn = np.cumsum(rng.uniform(6, 20, 4))
    load_kn = loading(*np.repeat(loads_kn, rng.integers(1, 4, 4)))[0]
    load_kn[15::60] *= 0.7
    load_kn += rng.normal(0, 0.03, load_kn.size)
    run_with(*loads_kn.tolist())
    import_files(
        write("a.csv", "t (s),F (kN)\n" + "".join(f"{n},{kn}\n" for n, kn in enumerate(load_kn))), out
    )
    assert peaks(out)[1:] == pytest.approx(loads_kn, abs=0.15)
    assert [step.readings["F"] for step in open_run(out).steps[1:]] == pytest.approx([0] * 4, abs=0.15)


@pytest.mark.parametrize(
    ("loads_kn", "cycles_kn"),
    [
        ((20, 20), (20, 20, 20)),
        ((None, None), (20, 40, 60)),
        ((20, 40), (40, 20)),
        ((20, 40), (20, 30, 40)),
        ((20,), (70,)),
    ],
)
def test_an_ambiguous_join_is_refused_and_changes_nothing(write, out, run_with, loads_kn, cycles_kn):
    run_with(*loads_kn)
    before = out.read_bytes()
    with pytest.raises(InputError, match=r"a\.csv: its load cycles \(\d to \d0 kN.*do not fit.*--step"):
        import_files(write("a.csv", table(*cycles_kn)), out)
    assert out.read_bytes() == before


@pytest.fixture
def summer_time_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST")
        getattr(time, "tzset", int)()
        yield
    getattr(time, "tzset", int)()


@pytest.mark.parametrize(
    ("heading", "stamp", "options"),
    [
        ("Time", clock("%Y-%m-%d %H:%M:%S"), {}),
        ("Time", clock("%Y-%m-%dT%H:%M:%S.%f%z"), {}),
        ("Date,Time", clock("%d.%m.%Y,%H:%M:%S"), {}),
        ("Timestamp", clock("%m/%d/%y %I:%M:%S %p"), {}),
        ("Timestamp", clock("%d-%b-%Y %H:%M:%S"), {}),
        ("Time", lambda seconds: START.timestamp() + seconds, {}),
        ("Time", clock("%H:%M:%S"), {"start": START.isoformat()}),
        ("Time (min)", lambda seconds: seconds / 60, {"start": START.isoformat()}),
    ],
)
@pytest.mark.usefixtures("summer_time_zone")
def test_times_tell_equal_loads_apart(write, out, run_with, heading, stamp, options):
    run_with(20, 20, is_timed=True)
    text = table(20, 21, 50, heading=f"{heading},Force (kN),Stroke (mm)", stamp=stamp)
    import_files(write("a.csv", text), out, options=ReadOptions(**options))
    log = open_run(out).reading_log()
    assert peaks(out) == [None, 20, 21]
    assert (log.time_s[0], log.step[[0, 20, 80, 140]].tolist()) == (START.timestamp(), ["s0", "s1", "s2", ""])


@pytest.mark.parametrize(
    ("late_s", "message"),
    [(3600, "it runs from"), (30, "load is still on"), (-60, "reaches 40 kN and not 20")],
)
def test_a_clock_that_differs_is_noticed(write, out, run_with, late_s, message):
    run_with(20, 40, is_timed=True)
    path = write("a.csv", table(20, 40, stamp=clock("%Y-%m-%d %H:%M:%S", START + timedelta(seconds=late_s))))
    with pytest.raises(InputError, match=f"{message}.*--join cycles"):
        import_files(path, out)
    import_files(path, out, options=ReadOptions(join="cycles"))
    assert peaks(out) == [None, 20, 40]


def test_a_weather_log_needs_times_and_then_gives_temperatures(write, out, run_with):
    run_with(20, 40, is_timed=True)
    path = write("a.csv", "Time (s),Air (°C),Humidity (%)\n-30,20,50\n50,21,51\n130,22,52\n")
    with pytest.raises(InputError, match="it has no load, and it has no dates"):
        import_files(path, out)
    import_files(path, out, options=ReadOptions(start=(START - timedelta(seconds=30)).isoformat()))
    assert [step.measured_temperature_c for step in open_run(out).steps] == [20, 21, 21]


def test_a_manifest_gives_each_step_its_log_once(write, write_sweep, out):
    write_sweep("p.csv", 100)
    write("a.csv", table(20))
    write("b.csv", "\n".join(table(40).splitlines()[:22]))
    manifest = write("m.csv", "file,sensor,step\np.csv,1,new\na.csv,,first\nb.csv,,second\n")
    import_files(manifest, out)
    again = import_files(manifest, out)
    run = open_run(out)
    assert (peaks(out), again.row_count, len(again.warnings)) == ([None, 20, 40], 0, 3)
    assert run.reading_log().step.tolist() == ["first"] * 60 + ["second"] * 21
    # That log stops at its peak.
    assert run.steps[2].readings == {}


def test_a_column_names_the_steps_unless_it_numbers_the_frames_program(write, out, run_with):
    run_with(20, 20, held=True)
    heading = "Time (s),Step,Force (kN),Stroke (mm)"
    with pytest.raises(InputError, match="held under load"):
        import_files(write("a.csv", table(20, 21, heading=heading, stamp=lambda n: f"{n},{n // 60}")), out)
    import_files(write("a.csv", table(20, 21, heading=heading, stamp=lambda n: f"{n},S{1 + n // 60}")), out)
    assert peaks(out) == [None, 20, 21]


@pytest.mark.parametrize("unit", ["microstrain", "uS", "µε"])
def test_strain_is_no_time_and_chosen_channels_stay_readings(write, out, unit):
    rows = "".join(f"{n / 2},{n},{30 * n},{n // 9}\n" for n in range(20))
    path = write("a.csv", f"Time (s),Force (kN),SG1 ({unit}),Cycle\n{rows}")
    import_files(path, out, options=ReadOptions(channels="sg*"))
    run = open_run(out)
    assert ([(c.name, c.kind) for c in run.reading_channels], run.recordings) == ([("SG1", "strain")], [])


def test_a_slow_record_can_be_declared_vibration(write, out):
    options = ReadOptions(read_as="vibration")
    import_files(write("a.csv", table(20)), out, labels=Labels(step="new"), options=options)
    assert open_run(out).recordings[0].channels == ("Force", "Stroke")


def test_a_tdms_log_brings_its_start(tmp_path, out, run_with):
    run_with(20, 20, is_timed=True)
    about = {"wf_increment": 0.99, "wf_start_time": np.datetime64("2027-03-14T09:00:00"), "unit_string": "kN"}
    with TdmsWriter(tmp_path / "a.tdms") as file:
        file.write_segment([ChannelObject("frame", "Load", loading(20, 21)[0], about)])
    import_files(tmp_path / "a.tdms", out)
    assert peaks(out) == [None, 20, 21]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(20, stamp=lambda n: n % 40), "line 42: the time is missing or goes back"),
        (table(20, heading="Time,Load,Stroke"), "states no units"),
        (table(20, heading="Time (s),F (kN),F (N)"), "two of its readings are named 'F'"),
        (table(20, stamp=lambda n: f"0{1 + n // 30}/02/2027 10:00:{n:02}"), "the day or the month"),
        (table(20).replace("5.0000", "5.0.0", 1), "line 7, column 2"),
    ],
    ids=range(5),
)
def test_a_flawed_log_is_refused_with_its_cause(write, out, text, message):
    with pytest.raises(InputError, match=message):
        import_files(write("a.csv", text), out)
    assert not out.exists()


def test_a_total_row_is_no_reading_and_an_overflow_no_peak(write, out):
    text = table(20, stamp=clock("%Y-%m-%d %H:%M:%S"))
    with pytest.raises(InputError, match="line 62: 'Total' is not a time"):
        import_files(write("a.csv", text + "Total,400,50\n"), out)
    import_files(write("a.csv", text.replace("5.0000", "inf", 1)), out)
    assert peaks(out) == [None, 20]


def test_a_comma_that_may_mark_thousands_is_asked_about(write, out):
    rows = "0,0;0\n0,5;500\n1,0;20,000\n1,5;0\n"
    with pytest.raises(InputError, match=r"'20,000' could mark thousands, since its column also has '500'"):
        import_files(write("a.csv", f"Time (s);Load (kN)\n{rows}"), out)
    import_files(write("a.csv", "Time (s);Load (N)\n" + rows.replace("20,000", "20 000")), out)
    assert peaks(out) == [None, 20]


def test_sweeps_join_the_steps_that_a_log_has_made(write, write_sweep, out, tmp_path):
    import_files(write("a.csv", table(20)), tmp_path / "first.h5")
    export_run(open_run(tmp_path / "first.h5"), tmp_path / "data.csv")
    import_files(tmp_path / "data.csv", out)
    write_sweep("0.csv", 100)
    write_sweep("1.csv", 101)
    import_files(write("m.csv", "file,sensor,step\n0.csv,1,intact\n1.csv,1,20kN\n"), out)
    run = open_run(out)
    assert [step.name for step in run.steps] == ["baseline", "intact", "20kN"]
    assert (run.sweeps[-1].baseline_step, run.steps[-1].load_kn) == ("intact", 20)


@pytest.mark.parametrize("has_clock", [True, False])
def test_a_steady_reading_is_a_duplicate_only_in_the_same_place(write, out, run_with, has_clock):
    run_with(20, 40)
    for step, hour, row_count in (("s1", 9, 3), ("s2", 10, 6), ("s2", 10, 6)):
        log = write("air.csv", "Time (s),Air (°C)\n0,21.5\n10,21.5\n20,21.5\n")
        options = ReadOptions(start=f"2027-03-14 {hour:02}:00:00" if has_clock else None)
        imported = import_files(log, out, labels=Labels(step=step), options=options)
        assert open_run(out).reading_log().time_s.size == row_count
    assert imported.warnings == ["Duplicate, left out: the run has the readings of air.csv already."]
    assert open_run(out).steps[2].readings == {"Air": 21.5}
