"""What the operator adds to the record: typed readings, photos, details and the failure load."""

from datetime import date, timedelta

import h5py
import pytest
from PIL import Image
from typer.testing import CliRunner

from loadstep.acquisition import InputError, Request, TestDetails, load_plan, open_run
from loadstep.acquisition.exchange import import_files
from loadstep.acquisition.running import amend_run, check_bench
from loadstep.analysis.monitor import WindowMonitor
from loadstep.cli.app import app
from loadstep.experiments.laboratory import SimulatedSite
from tests.lab import Operator, keys, write_plan
from tests.released.stored import unpack

ONE_PATCH = {"sensors": [{"name": "1", "channel": 101}], "sweep": {"points": 21, "baseline_repeats": 1}}
TYPED = [{"name": "Dial", "unit": "mm"}, {"name": "Air", "unit": "°C"}]


def amend(path, *arguments):
    return CliRunner().invoke(app, ["amend", str(path), *map(str, arguments)], catch_exceptions=False)


def test_typed_readings_are_asked_for_and_can_be_corrected(tmp_path):
    typed = {"peak:Dial": "4,1", "reading:Dial": "0.3", "reading:Air": "21.5"}
    operator = Operator({"Load to 20": [("measure", typed)]})
    operator.run(tmp_path, readings=TYPED, **ONE_PATCH)
    labels = [field.label for field in operator.prompts[2].choices[0].fields]
    assert labels[1:4] == ["Dial at the peak (mm)", "Dial now (mm)", "Air now (°C)"]
    run = open_run(tmp_path / "run.h5")
    assert (run.steps[1].readings, run.steps[1].peak_readings) == ({"Dial": 0.3, "Air": 21.5}, {"Dial": 4.1})
    assert [sweep.temperature_c for sweep in run.sweeps] == [None, 21.5, None]
    amend(run.path, "--step", "20kn", "--reading", "air", "22")
    amend(run.path, "--step", "20kN", "--peak", "Dial", "-4.2")
    run.refresh()
    assert (run.steps[1].readings, run.steps[1].peak_readings) == ({"Dial": 0.3, "Air": 22}, {"Dial": -4.2})
    assert run.sweeps[1].temperature_c == 22
    with pytest.raises(InputError, match="give the reading a new name"):
        Operator().run(tmp_path, readings=[{"name": "Dial", "unit": "in"}], **ONE_PATCH)


def test_each_held_displacement_is_a_series_of_its_own(tmp_path):
    steps = [{"name": "start"}, {"name": "free", "displacement_mm": 1}]
    steps += [
        {"name": name, "displacement_mm": mm, "unload": False}
        for name, mm in zip("abc", (2, 3, 2), strict=True)
    ]
    operator = Operator()
    operator.run(tmp_path, steps=steps, **ONE_PATCH)
    run = open_run(tmp_path / "run.h5")
    assert "Load to a displacement of 1 mm and unload" in operator.prompts[2].text
    assert [step.planned_displacement_mm for step in run.steps] == [None, 1, 2, 3, 2]
    assert [sweep.baseline_step for sweep in run.sweeps] == ["start", "start", "a", "b", "a"]


def test_details_photos_and_the_failure_load(tmp_path):
    photo = tmp_path / "=crack <b>.jpg"
    Image.new("RGB", (8, 6)).save(photo)
    test = {"operator": "A. N.", "specimen": "B1", "fields": {"Mix": "C30", "Cover": 25}}
    plan = ONE_PATCH | {"test": test, "calibrations": {"frame": "2026-03-01"}}
    Operator(after={("20kN", "1", 0): Request("photo", {"path": f'"{photo}"'})}).run(tmp_path, **plan)
    path = tmp_path / "run.h5"
    amend(path, "--photo", photo, "--step", "baseline")
    amend(path, "--operator", "B. M.", "--field", "Mix", "")
    amend(path, "--failure-load-kn", "76,3")
    Operator().run(tmp_path, **plan | {"test": test | {"project": "Bridges"}})
    run = open_run(path)
    assert [[run.photo(p) for p in step.photos] for step in run.steps] == [[photo.read_bytes()]] * 2 + [[]]
    fields = {"Cover": "25", "Calibration of frame": "2026-03-01"}
    assert (run.details, run.failure_load_kn) == (TestDetails("B. M.", "B1", "Bridges", fields), 76.3)


def test_a_failure_at_the_last_step_is_given_before_finishing(tmp_path):
    operator = Operator({"finish": [("failure", {"failure_load_kn": "58.5"})]})
    show = operator.show

    def finish_afterwards(status):
        show(status)
        if status.prompt and "The specimen failed at 58.5 kN." in operator.said and not operator.outbox:
            operator.outbox.append(Request("finish", {}, status.prompt.id))

    operator.show = finish_afterwards
    assert operator.run(tmp_path, **ONE_PATCH) == "finished"
    assert operator.prompts[-1].choices[-1].key == "failure"
    assert open_run(tmp_path / "run.h5").failure_load_kn == 58.5


def test_check_warns_of_an_old_calibration(tmp_path):
    days = {"frame": 400, "analyzer": 30, "cell": -30}
    calibrations = {name: str(date.today() - timedelta(age)) for name, age in days.items()}
    plan = load_plan(write_plan(tmp_path, calibrations=calibrations, readings=TYPED, **ONE_PATCH))
    results = list(check_bench(plan, SimulatedSite(), tmp_path, lambda _: True))
    assert [each.level for each in results if each.subject == "calibration"] == ["warning", "ok", "warning"]
    assert results[-2].text == "Typed at each step, in mm (deflection)."


def test_check_looks_for_the_specimens_photo_beside_the_plan(tmp_path):
    plan = load_plan(write_plan(tmp_path, specimen={"photo": "side.png"}, **ONE_PATCH))

    def checked():
        results = check_bench(plan, SimulatedSite(), tmp_path / "runs", lambda _: True, plan_folder=tmp_path)
        return next(each for each in results if each.subject == "photo")

    assert (checked().level, "There is no photo at" in checked().text) == ("warning", True)
    Image.new("L", (8, 8)).save(tmp_path / "side.png")
    assert checked().level == "ok"


def import_sweeps(folder, *rows):
    lines = ["file,sensor,step,load_kn"]
    for sensor, step, level in rows:
        table = "".join(f"{10_000 + 100 * n},{level + n % 3},-900\n" for n in range(20))
        (folder / f"{sensor}{step}.csv").write_text("frequency_hz,resistance_ohm,reactance_ohm\n" + table)
        lines.append(f"{sensor}{step}.csv,{sensor},{step},{len(step)}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    import_files(folder / "manifest.csv", folder / "run.h5")


def test_a_withdrawn_import_is_kept_but_unused_and_can_be_made_again(tmp_path):
    path = tmp_path / "run.h5"
    import_sweeps(tmp_path, ("1", "a", 50))
    import_sweeps(tmp_path, ("2", "a", 60), ("1", "bb", 51), ("1", "ccc", 52))
    import_sweeps(tmp_path, ("3", "bb", 70))
    amend(path, "--step", "ccc", "--load-kn", "9")
    watcher = open_run(path)
    amend(path, "--withdraw", "2")
    watcher.refresh()
    for run in (watcher, open_run(path)):
        assert keys(run) == [("a", "1", 0), ("bb", "3", 0)]
        assert [(step.name, step.load_kn) for step in run.steps] == [("a", 1), ("bb", 2)]
        assert [sensor.name for sensor in run.sensors] == ["1", "3"]
    with h5py.File(path) as file:
        assert file["superseded/impedance/1/reason"].asstr()[:].tolist() == ["withdrawn"] * 2
    with pytest.raises(InputError, match=r"no import '2'.*\n  1 .*\n  3 "):
        amend_run(path, Request("withdraw", {"number": "2"}))
    import_sweeps(tmp_path, ("1", "ccc", 52))
    assert keys(open_run(path))[-1] == ("ccc", "1", 0)
    assert amend_run(path, None) == "Every record is intact."


def test_an_import_of_the_release_can_be_withdrawn(tmp_path):
    path = unpack("imported", tmp_path) / "run.h5"
    before, monitor = open_run(path), WindowMonitor(path)
    assert monitor.update().steps
    for number in range(sum(entry.action == "imported" for entry in before.log), 0, -1):
        amend(path, "--withdraw", number)
    run = open_run(path)
    assert (monitor.update().status, monitor.update().steps, run.omissions) == ("no_verdict", {}, [])
    assert (run.sweeps, run.recordings, run.steps, run.state) == ([], [], [], "finished")
    assert amend_run(path, None) == "Every record is intact."
