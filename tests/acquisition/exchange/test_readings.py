"""Steps' readings from a manifest, and all that a test records through each export."""

import numpy as np
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook
from scipy.io import loadmat

from loadstep.acquisition import InputError, ReadingChannel, open_run
from loadstep.acquisition.exchange import export_run, import_files
from loadstep.acquisition.storage import extend_run

CHANNELS = [
    ReadingChannel("Load", "kN", "load", 0.25),
    ReadingChannel("=SG (top)", "µε", "strain", -120.0),
    ReadingChannel("Gap", "mm", "crack_width"),
]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.h5"


def test_a_manifests_further_columns_are_readings(write, write_sweep, out):
    for level in range(3):
        write_sweep(f"{level}.csv", 100 + level)
    manifest = write(
        "m.csv",
        "file;sensor;step;Load (kN);Sag (mm);Sag at peak (mm);Air [°F];Notes (optional)\n"
        "0.csv;1;new;0;0;;68;dry\n;;first;10;0,1;1,5 mm;n/a;\n"
        "1.csv;1;second;20;0,4;3;;\n2.csv;1;second;20;0,5;3;;\n",
    )
    warnings = import_files(manifest, out).warnings
    run = open_run(out)
    assert [(step.name, step.load_kn, step.readings, step.peak_readings) for step in run.steps] == [
        ("new", 0, {"Sag": 0, "Air": 68}, {}),
        ("first", 10, {"Sag": 0.1}, {"Sag": 1.5}),
        ("second", 20, {"Sag": 0.4}, {"Sag": 3}),
    ]
    assert run.sweeps[0].temperature_c == 20
    assert warnings == [
        "m.csv: these columns are not used: Notes (optional).",
        "Step second has several values of Sag. Its reading is 0.4.",
    ]


def test_a_table_of_steps_adds_readings_to_a_run(write, write_sweep, out):
    write_sweep("p.csv", 100)
    import_files(write("m.csv", "file,sensor,step\np.csv,1,new\n"), out)
    import_files(write("t.csv", "Step,Crack width (mm)\nNew,0.05\n"), out)
    assert open_run(out).steps[0].readings == {"Crack width": 0.05}
    with pytest.raises(InputError, match="has Crack width in mm, not in"):
        import_files(write("t.csv", "Step,Crack width (in)\nNew,0.05\n"), out)
    with pytest.raises(InputError, match=r"line 3: Sag is '1\.2\.3'"):
        import_files(write("t.csv", "step,Sag (mm)\nnew,1\nlater,1.2.3\n"), out)


@pytest.fixture(params=[False, True], ids=["real", "simulated"])
def whole(tmp_path, out, request):
    Image.new("RGB", (4, 3)).save(tmp_path / "crack.png")
    with extend_run(out, simulated=request.param) as writer:
        for channel in CHANNELS:
            writer.describe_reading(channel)
        writer.begin_step("new")
        writer.begin_step("1", planned_displacement_mm=2.0, notes="a crack, at last")
        writer.begin_step("unswept", planned_load_kn=30.0)
        for step in ("new", "1"):
            writer.add_sweep("p", step, 0, [1e4, 2e4], {"resistance_ohm": [len(step), 2]})
        with writer.recording("new", 0, ["deck"], ["g"], 100) as record:
            record.add([np.sin(np.arange(50))])
        writer.describe_sensor("p", 0.3)
        writer.describe_sensor("deck", 0.7, accelerometer=True)
        for number, step in enumerate([None, "1", "unswept", "never began"]):
            values = {"Load": [0.1, 9 * number, np.nan], "=SG (top)": [1 / 3, 2, 3]}
            writer.add_readings(step, 1.8e9 + 10 * number + np.array([0, 1.001, 2.5]), values)
        writer.set_step_readings("1", {"Gap": 0.1, "=SG (top)": 3}, {"Load": 9})
        writer.set_step_readings("unswept", {}, {"Load": 18})
        writer.set_details("=Zoë", "B1", fields={"mix": "C30,\n37", "age": "28"})
        writer.set_failure_load(27.5)
        writer.add_photo("1", tmp_path / "crack.png")
    return open_run(out)


@pytest.mark.parametrize("sources", ["data.csv data_vibration.csv", "data*.csv"])
def test_all_of_it_comes_back_through_csv(tmp_path, whole, sources):
    export_run(whole, tmp_path / "data.csv")
    import_files(
        [path for name in sources.split() for path in sorted(tmp_path.glob(name))], tmp_path / "copy.h5"
    )
    copy = open_run(tmp_path / "copy.h5")
    for name in ("reading_channels", "details", "failure_load_kn", "sensors", "accelerometers", "simulated"):
        assert getattr(copy, name) == getattr(whole, name)
    assert [vars(step) | {"photos": ()} for step in whole.steps] == [vars(step) for step in copy.steps]
    np.testing.assert_equal(vars(copy.reading_log()), vars(whole.reading_log()))
    assert (tmp_path / "data_photo_1.png").read_bytes() == (tmp_path / "crack.png").read_bytes()


def test_exports_of_one_name_share_their_photos_and_spare_any_other(tmp_path, whole):
    photo = tmp_path / "data_photo_1.png"
    assert photo in export_run(whole, tmp_path / "data.csv")
    assert export_run(whole, tmp_path / "data.xlsx") == [tmp_path / "data.xlsx"]
    photo.write_bytes(other := photo.read_bytes()[::-1])
    with pytest.raises(InputError, match=r"data_photo_1\.png exists"):
        export_run(whole, tmp_path / "data.mat")
    assert photo.read_bytes() == other


def test_the_files_of_an_older_export_stay_out(tmp_path, whole, write, write_sweep):
    export_run(whole, tmp_path / "data.csv")
    write_sweep("p.csv", 100)
    import_files(write("m.csv", "file,sensor,step\np.csv,1,new\n"), tmp_path / "other.h5")
    export_run(open_run(tmp_path / "other.h5"), tmp_path / "data.csv", overwrite=True)
    import_files(tmp_path / "data.csv", tmp_path / "copy.h5")
    assert not open_run(tmp_path / "copy.h5").reading_channels


def test_excel_and_matlab_hold_it_too(tmp_path, whole):
    export_run(whole, tmp_path / "a.xlsx")
    with CalamineWorkbook.from_path(tmp_path / "a.xlsx") as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    assert sheets["readings"][-13] == ["step", "unix_time_s", "Load (kN)", "=SG (top) (µε)"]
    assert sheets["readings"][-2] == ["never began", 1.8e9 + 31.001, 27, 2]
    assert sheets["positions"][2][:3] == ["deck", "accelerometer", 0.7]
    export_run(whole, tmp_path / "b.mat")
    found = loadmat(tmp_path / "b.mat", simplify_cells=True)
    assert list(found["readings"]) == ["step", "unix_time_s", "Load_kN", "SG_top_ue"]
    np.testing.assert_equal(found["readings"]["Load_kN"], whole.reading_log().values["Load"])
    np.testing.assert_equal(found["steps"]["Load_at_peak_kN"], [np.nan, 9, 18])
    assert list(found["details"]["value"]) == ["=Zoë", "B1", "C30,\n37", "28", 27.5]


def test_a_hammers_force_is_kept_and_a_frames_load_is_not(write, out):
    blow_n, wave = 500.0 * (np.arange(512) == 20), np.sin(np.arange(512))
    rows = "".join(f"{n / 512},{blow_n[n]},{20 + wave[n] / 50},{wave[n]}\n" for n in range(512))
    write("a.csv", f"Time (s),Hammer (N),Load (kN),Deck (g)\n{rows}")
    import_files(write("m.csv", "file,step\na.csv,new\n"), out)
    (recording,) = open_run(out).recordings
    assert (recording.channels, recording.sensors) == (("Hammer", "Deck"), ("Deck",))


def test_a_slip_is_asked_about_once(write, write_sweep, out):
    rows = [("new", 0, 21), ("20kN", 202, 215), ("b", 40, 22), ("c", 4000, 23)]
    for _, load_kn, _ in rows:
        write_sweep(f"{load_kn}.csv", 100 + load_kn)
    lines = "".join(f"{load_kn}.csv,1,{step},{load_kn},{air_c}\n" for step, load_kn, air_c in rows)
    manifest = write("m.csv", f"file,sensor,step,load_kn,temperature_c\n{lines}")
    with pytest.raises(InputError, match=r"Is 202 kN right, for a planned 20 kN.*Nothing was imported"):
        import_files(manifest, out, confirm=lambda question: False)
    assert not out.exists()
    assert [
        warning.removesuffix(" It was imported as it is.") for warning in import_files(manifest, out).warnings
    ] == [
        "Step 20kN: Is 202 kN right, for a planned 20 kN?",
        "Step 20kN: Is 215 °C right, after 21 °C?",
        "Step c: Is 4000 kN right, after at most 202 kN?",
    ]
    import_files(manifest, out, confirm=lambda question: False)
