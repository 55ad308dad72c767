import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from loadstep.acquisition import InputError, open_run
from loadstep.acquisition.exchange import Labels, ReadOptions, import_files
from loadstep.cli.app import app

PATTERN = "{sensor}_{step}_{repeat}.csv"
WAVE = np.sin(np.arange(64) * 0.7).round(6)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.h5"


@pytest.fixture
def abc(write_sweep):
    for level, name in enumerate("abc", 100):
        write_sweep(f"data/{name}.csv", level)


def placed(out):
    run = open_run(out)
    return [(s.sensor, s.step, s.repeat, run.spectra([s]).values[0, 0]) for s in run.sweeps]


def record(headings, *columns):
    return headings + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "file,sensor,step,load_kn,position_m\ndata/a.csv,01,früh,,0.25\ndata/b.csv,01,früh\ndata/c.csv,01,6,6.5,\n",
            "utf-8",
        ),
        (
            "Beam 3;;;;\r\n\r\nStep;File;SENSOR;Load (kN);Position (m)\r\nfrüh;DATA\\A.CSV;01;;\r\n;;;;\r\n"
            "Step;File;SENSOR;Load (kN);Position (m)\r\nFrüh ;data\\b.csv;01;;\r\n"
            "6;data\\c.csv;01;6,5 kN;\r\n;;01;;0,25\r\n",
            "cp1252",
        ),
    ],
)
def test_manifest(write, abc, out, text, encoding):
    import_files(write("manifest.csv", text, encoding), out)
    assert placed(out) == [("01", "früh", 0, 100), ("01", "früh", 1, 101), ("01", "6", 0, 102)]
    run = open_run(out)
    assert [step.reached_load_kn for step in run.steps] == [None, 6.5]
    assert run.sensors[0].position_m == 0.25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,sensor,step\ndata/z.csv,1,a", "line 2: there is no file"),
        ("name,sensor,step\ndata/a.csv,1,a", "Add the column file"),
        ("file,step\ndata/a.csv,a", "sensor is not named"),
        ("file,sensor,step\ndata/a.csv,1,", "step is not named"),
        ("file,sensor,step\ndata/a.csv,1,6,5 kN", "line 2 has more cells"),
        ("file,sensor,step,load_kn\ndata/a.csv,1,a,heavy", "line 2: load_kn is 'heavy'"),
        ("file,sensor,step,state\ndata/a.csv,1,a,sound\ndata/b.csv,1,a,loose", "state loose, not sound"),
        ("file,sensor,step\n", "lists no files"),
    ],
)
def test_a_bad_manifest_is_named_and_makes_no_run(write, abc, out, text, message):
    with pytest.raises(InputError, match=message):
        import_files(write("manifest.csv", text), out)
    assert not out.exists()


def test_adding_to_a_run_is_all_or_nothing(write, abc, out):
    import_files(write("first.csv", "file,sensor,step\ndata/a.csv,1,base\n"), out)
    before = out.read_bytes()
    write("data/bad.csv", "f (Hz),R\n1,2\n2,x\n")
    with pytest.raises(InputError, match=r"bad\.csv: line 3"):
        import_files(write("second.csv", "file,sensor,step\ndata/b.csv,1,base\ndata/bad.csv,1,late\n"), out)
    assert out.read_bytes() == before
    import_files(
        write("third.csv", "file,sensor,step,state\ndata/c.csv,1,late\ndata/b.csv,1,base,sound\n"), out
    )
    assert open_run(out).steps[0].state == "sound"
    assert placed(out) == [("1", "base", 0, 100), ("1", "late", 0, 102), ("1", "base", 1, 101)]


def test_an_input_is_never_taken_for_the_run(write, abc):
    manifest = write("manifest.csv", "file,sensor,step\ndata/a.csv,1,base\n")
    with pytest.raises(InputError, match="not a Loadstep run"):
        import_files(manifest, manifest)
    assert manifest.read_text().startswith("file,")


def test_duplicates_are_named(write, write_sweep, abc, out):
    write_sweep("data/copy.csv", 100)
    manifest = write(
        "m.csv", "file,sensor,step\ndata/a.csv,1,base\ndata/copy.csv,1,base\ndata/copy.csv,1,late\n"
    )
    left_out, kept = import_files(manifest, out).warnings
    assert "left out: data/copy.csv has the same numbers as data/a.csv" in left_out
    assert "copy.csv in step late has the same numbers as data/a.csv" in kept
    assert import_files(manifest, out).sweep_count == 0
    assert len(placed(out)) == 2


def test_other_grids_are_named(write, write_sweep, abc, out):
    write_sweep("data/high.csv", 7, start_hz=90_000)
    manifest = write(
        "m.csv", "file,sensor,step\ndata/a.csv,1,base\ndata/high.csv,1,late\ndata/b.csv,1,late\n"
    )
    with pytest.raises(InputError, match=r"high\.csv: 12 points from 90 to 95.5 kHz"):
        import_files(manifest, out)
    assert not out.exists()
    assert "high.csv" in import_files(manifest, out, skip_other_grids=True).warnings[0]
    assert placed(out) == [("1", "base", 0, 100), ("1", "late", 0, 101)]


def test_a_last_sweep_cut_short_is_left_out(write, out):
    path = write("a.csv", "f (kHz),R\n1,5\n2,5\n3,5\n1,6\n2,6\n3,6\n1,7\n2,7\n")
    assert "stops after 2 points" in import_files(path, out, labels=Labels("1", "base")).warnings[0]
    assert placed(out) == [("1", "base", 0, 5), ("1", "base", 1, 6)]


def test_folder_in_natural_order_with_the_baseline_first(write_sweep, tmp_path, out):
    names = ["P2_baseline_2", "P2_baseline_10", "P10_baseline_1", "P2_6kN_1", "P2_6.5kN_1", "P2_14kN_1"]
    for level, name in enumerate(names):
        write_sweep(f"data/{name}.csv", level)
    write_sweep("data/notes.csv", 9)
    imported = import_files(tmp_path / "data", out, pattern=PATTERN)
    assert [level for *_, level in placed(out)] == list(range(6))
    assert imported.steps == ["baseline", "6kN", "6.5kN", "14kN"]
    assert "notes.csv" in imported.warnings[0]


def test_folder_names_that_leave_doubt(write_sweep, tmp_path, out):
    write_sweep("data/1_cracked_1.csv", 1)
    write_sweep("data/1_new_1.csv", 2)
    with pytest.raises(InputError, match="--steps"):
        import_files(tmp_path / "data", out, pattern=PATTERN)
    assert import_files(tmp_path / "data", out, pattern=PATTERN, steps=["new"]).steps == ["new", "cracked"]
    write_sweep("data/left_1_new_1.csv", 3)
    with pytest.raises(InputError, match="in two ways"):
        import_files(tmp_path / "data", out, pattern=PATTERN, steps=["new"])


def test_states_become_steps_and_numbered_sheets_repeats(write_workbook, out):
    states = write_workbook(
        "a.xlsx", {"a": [["", "new", "old"], ["f (kHz)", "G", "G"], [1, 5, 6], [2, 5, 6]]}
    )
    with pytest.raises(InputError, match="--sweep"):
        import_files(states, out, labels=Labels("1", "base"))
    import_files(states, out, labels=Labels("1"))
    import_files(states, out, labels=Labels("2", "new"), options=ReadOptions(sweep="old"))
    sheets = {f"Sheet{n}": [["Beam 3"], ["f (kHz)", "G"], [1, n], [2, n]] for n in (1, 2)}
    import_files(write_workbook("b.xlsx", sheets), out, labels=Labels("1", "late"))
    expected = [
        ("1", "new", 0, 5),
        ("1", "old", 0, 6),
        ("2", "new", 0, 6),
        ("1", "late", 0, 1),
        ("1", "late", 1, 2),
    ]
    assert placed(out) == expected


def test_patches_never_become_steps_of_one_sensor(write_workbook, out):
    def columns(*names):
        return [["", *names], ["f (kHz)", "G", "G"], [1, 5, 6], [2, 5, 6]]

    sheets = write_workbook("a.xlsx", {f"Sensor {n}": columns("new", "old") for n in (1, 2)})
    with pytest.raises(InputError, match=r"different sensors.*--sheet"):
        import_files(sheets, out, labels=Labels("1"))
    patches = write_workbook("b.xlsx", {"a": columns("PZT1", "pzt_2")})
    with pytest.raises(InputError, match=r"different sensors.*--sweep"):
        import_files(patches, out, labels=Labels("1"))
    import_files(patches, out, labels=Labels("2", "new"), options=ReadOptions(sweep="pzt_2"))
    loads = write_workbook("c.xlsx", {"a": columns("PZT 10 kN", "PZT 20kN")})
    import_files(loads, out, labels=Labels("1"))
    assert placed(out) == [("2", "new", 0, 6), ("1", "PZT 10 kN", 0, 5), ("1", "PZT 20kN", 0, 6)]


def test_vibration_beside_impedance_is_converted_to_g(write, abc, out):
    write("both.csv", record("t (ms),deck (m/s^2),force (N)", np.arange(64) * 4, WAVE, WAVE))
    write("volts.csv", record("ai0 (mV)", WAVE))
    manifest = write(
        "m.csv",
        "file,sensor,step,state,sample_rate_hz,sensitivity_mv_per_g,position_m\n"
        "data/a.csv,1,base,,,,\nboth.csv,,base,sound,,,\nvolts.csv,pier,base,,500,100,1.5\n",
    )
    import_files(manifest, out)
    run = open_run(out)
    deck, pier = run.recordings
    assert [(r.channels, r.units, r.sample_rate_hz, r.repeat) for r in run.recordings] == [
        (("deck", "force"), ("g", "N"), 250, 0),
        (("pier",), ("g",), 500, 0),
    ]
    assert_allclose(run.samples(deck)[0], WAVE / 9.80665)
    assert_allclose(run.samples(pier)[0], WAVE / 100)
    assert (len(run.sweeps), run.steps[0].state, run.accelerometers[-1].position_m) == (1, "sound", 1.5)


def test_the_command_says_how_each_file_was_read(write, out):
    path = write("a.txt", "1\t0.5\n2\t0.25\n")
    options = ["--out", str(out), "--sensor", "1", "--step", "base", "--columns", "f (kHz), G (mS)"]
    result = CliRunner().invoke(app, ["import", str(path), *options])
    assert "2 points from 1 to 2 kHz; frequency in kHz, G in mS:\n  a.txt" in result.output
    assert placed(out) == [("1", "base", 0, 0.0005)]


def test_a_doubtful_comma_in_a_manifest_gets_advice_that_works(write, abc, out):
    text = "file;sensor;step;load_kn\ndata/a.csv;1;first;6,125"
    with pytest.raises(InputError, match="Add a 0 after decimals"):
        import_files(write("manifest.csv", text), out)
    import_files(write("manifest.csv", text + "0"), out)
    assert open_run(out).steps[0].reached_load_kn == 6.125


def test_the_manifest_wins_over_a_column_that_never_changes(write, out):
    for level, name in enumerate("ab", 100):
        write(f"{name}.csv", record("Sensor,Step,f (kHz),R (ohm)", "PPPP", "1111", range(1, 5), [level] * 4))
        write(f"v{name}.csv", record("time (s),Step,x (g)", np.arange(64) / 50, [1] * 64, WAVE * level))
    text = "file,sensor,step\na.csv,7,new\nva.csv,,new\nb.csv,7,cracked\nvb.csv,,cracked\n"
    import_files(write("manifest.csv", text), out)
    assert placed(out) == [("7", "new", 0, 100), ("7", "cracked", 0, 101)]
    assert [recording.step for recording in open_run(out).recordings] == ["new", "cracked"]
