"""The order of imported steps, new baselines, and the spelling of names."""

import itertools

import numpy as np
import pytest
from typer.testing import CliRunner

from loadstep.acquisition import InputError, extend_run, open_run
from loadstep.acquisition.exchange import Labels, export_run, import_files
from loadstep.cli.app import app


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.h5"


@pytest.fixture
def manifest(write, write_sweep):
    """Lists sweeps that are given as "sensor/step". The same one has the same numbers every time."""
    levels = {}

    def write_manifest(*rows):
        lines = []
        for row in rows:
            level = levels.setdefault(row, 100 + len(levels))
            lines.append(f"{write_sweep(f'{level}.csv', level).name},{row.replace('/', ',')}\n")
        return write("manifest.csv", "file,sensor,step\n" + "".join(lines))

    return write_manifest


@pytest.fixture
def folder(write_sweep):
    def write_folder(*steps):
        paths = [write_sweep(f"data/{step}.csv", sum(step.encode())) for step in steps]
        return paths[0].parent

    return write_folder


BY_STEP = {"pattern": "{step}.csv", "labels": Labels("1")}


def test_a_manifest_puts_a_forgotten_step_into_its_place(manifest, out):
    import_files(manifest("1/base", "1/c"), out)
    imported = import_files(manifest("1/base", "1/a", "1/b", "1/c", "1/d"), out)
    assert imported.steps == ["base", "a", "b", "c", "d"]
    assert "Step a was put before c, as it is listed." in imported.warnings


@pytest.mark.parametrize("first", ["1", "2"])
def test_a_step_that_one_sensor_lacks_keeps_its_place(manifest, out, first):
    rows = {"1": ["1/base", "1/c"], "2": ["2/base", "2/b", "2/c"]}
    assert import_files(manifest(*rows.pop(first), *rows.popitem()[1]), out).steps == ["base", "b", "c"]


def test_a_new_last_step_stays_last_when_listed_by_sensor(manifest, out):
    import_files(manifest("1/base", "2/base", "2/b"), out)
    assert import_files(manifest("1/base", "1/c", "2/base", "2/b", "2/c"), out).steps == ["base", "b", "c"]


def test_the_command_puts_a_step_before_another(manifest, write_sweep, out):
    import_files(manifest("1/0.5kN", "1/1kN"), out)
    options = ["--out", str(out), "--sensor", "1", "--step", "0,25kN", "--steps", "0,25kN; 0.5kN"]
    assert CliRunner().invoke(app, ["import", str(write_sweep("a.csv", 7)), *options]).exit_code == 0
    run = open_run(out)
    assert [step.name for step in run.steps] == ["0,25kN", "0.5kN", "1kN"]
    assert {sweep.baseline_step for sweep in run.sweeps} == {"0,25kN"}
    with pytest.raises(InputError, match="No file has the step '2kN'"):
        import_files(write_sweep("b.csv", 8), out, labels=Labels("1", "x"), steps=["x", "2kN"])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["baseline", "10kN"], "5kN", ["baseline", "5kN", "10kN"]),
        (["baseline", "monday"], "friday", ["baseline", "monday", "friday"]),
    ],
)
def test_only_numbers_put_a_folders_new_step_among_the_old(folder, out, old, new, expected):
    import_files(folder(*old), out, **BY_STEP)
    assert import_files(folder(new), out, **BY_STEP).steps == expected


def test_decimal_commas_in_the_names_of_steps(folder, out):
    steps = ["0kN", "0,25kN", "0,5kN", "1,125kN", "2kN"]
    assert import_files(folder(*steps), out, **BY_STEP).steps == steps


def test_a_comma_that_may_mark_thousands_is_asked_about(folder, out):
    with pytest.raises(InputError, match=r"could mark thousands.*--steps"):
        import_files(folder("0N", "500N", "1,000N"), out, **BY_STEP)


def test_names_that_look_the_same_are_one(manifest, out):
    import_files(manifest("Träger 1/Base"), out)
    import_files(manifest("tra\u0308ger  1/base", "TRÄGER 1/late"), out)
    assert [(s.sensor, s.step, s.repeat) for s in open_run(out).sweeps] == [
        ("Träger 1", "Base", 0),
        ("Träger 1", "Base", 1),
        ("Träger 1", "late", 0),
    ]


@pytest.mark.parametrize(("first", "slip"), [("PZT 1", "pzt_1"), ("P1", "P01"), ("1", "1.0"), ("a-2", "A2")])
def test_a_name_that_nearly_matches_is_asked_about(manifest, out, first, slip):
    import_files(manifest(f"{first}/base"), out)
    with pytest.raises(InputError, match=f"Are '{first}' and '{slip}' the same sensor"):
        import_files(manifest(f"{slip}/late"), out)


@pytest.mark.parametrize(("first", "second"), [("P1", "P10"), ("1.1", "11"), ("x+", "x-"), ("P10", "P100")])
def test_names_that_differ_are_two_sensors(manifest, out, first, second):
    assert import_files(manifest(f"{first}/base", f"{second}/late"), out).sweep_count == 2


@pytest.mark.parametrize("row", ["x" * 65 + "/base", "1/\x1b[32mbase"])
def test_a_name_that_no_plan_could_have_is_refused(manifest, out, row):
    with pytest.raises(InputError, match="cannot name a"):
        import_files(manifest(row), out)


def test_steps_that_nearly_match_are_asked_about(manifest, out):
    with pytest.raises(InputError, match=r"Are '6,5kN' and '6\.5 kN' the same step"):
        import_files(manifest('1/"6,5kN"', "2/6.5 kN"), out)
    steps = ["1.5 kN", "1.05 kN", "15 kN", "-15 kN", "load -15", "load 15"]
    assert import_files(manifest(*(f"s{n}/{step}" for n, step in enumerate(steps))), out).steps == steps


def test_a_late_sensor_is_compared_with_those_that_are_absent(manifest, out):
    warnings = import_files(manifest("north/base", "south/base", "nroth/late", "south/late"), out).warnings
    assert warnings == ["Sensor nroth has no sweep in step base: its baseline is late. Is it sensor north?"]


def history(run):
    sweeps = {(s.sensor, s.step, s.baseline_step) for s in run.sweeps}
    return (
        [s.name for s in run.steps],
        sweeps,
        {(r.channels, r.step, r.baseline_step) for r in run.recordings},
    )


@pytest.mark.parametrize("seed", range(8))
def test_an_export_imports_to_the_same_history(tmp_path, seed):
    rng = np.random.default_rng(seed)
    with extend_run(tmp_path / "run.h5") as writer:
        for step in rng.permutation(list("abcdefgh")).tolist():
            measured = [name for name in ("1", "2", "deck", "pier") if rng.random() < 0.5] or ["deck"]
            renewed = [name for name in measured if rng.random() < 0.25]
            held = (
                {"held": True, "planned_load_kn": float(rng.choice([10, 20]))} if rng.random() < 0.4 else {}
            )
            writer.begin_step(step, new_baseline=renewed, **held)
            for name in measured:
                if name.isdigit():
                    writer.add_sweep(name, step, 0, [1e4, 2e4, 3e4], {"resistance_ohm": rng.random(3)})
                else:
                    with writer.recording(step, 0, [name], ["g"], 100) as record:
                        record.add(rng.normal(size=(1, 20)))
    run = open_run(tmp_path / "run.h5")
    paths = export_run(run, tmp_path / "a.csv")[:-2]
    for number, order in enumerate(itertools.islice(itertools.permutations(paths), 0, None, 5)):
        assert not [w for w in import_files(order, tmp_path / f"{number}.h5").warnings if "put before" in w]
        assert history(open_run(tmp_path / f"{number}.h5")) == history(run)
