"""A slab, a column and a beam with two faces, from the plan to the drawing and the exports."""

import csv
import json

import h5py
import numpy as np
import pytest
import pyuff
from PIL import Image
from PyQt6.QtCore import Qt
from scipy.io import loadmat

from loadstep.acquisition import InputError, Sensor, Specimen, extend_run, load_plan, open_run
from loadstep.acquisition.exchange import export_run, import_files
from loadstep.acquisition.geometry import along_row_m
from loadstep.analysis.document import result_document
from loadstep.analysis.drawing.outline import outline_of
from loadstep.analysis.report.figures.specimen import specimen_figure
from loadstep.analysis.study import study_run
from loadstep.analysis.tables import result_tables
from loadstep.analysis.timeline import TimelineBuilder
from loadstep.gui.views.specimen import SpecimenView
from loadstep.sim.specimen import Slab
from tests.lab import VIBRATION, Operator, write_plan

CORNERS_M = [(0.3, 0.3), (0.9, 0.3), (0.3, 0.9), (0.9, 0.9)]
SLAB = {
    "specimen_length_m": None,
    "specimen": {
        "size_m": [1.2, 1.2],
        "supports_m": [[0, 0], [1.2, 0], [0, 1.2], [1.2, 1.2]],
        "load_points_m": [[0.6, 0.6]],
        "photo": "slab.png",
    },
    "sweep": {"points": 601, "stop_hz": 40000, "baseline_repeats": 6},
    "sensors": [
        {"name": str(n), "position_m": list(at_m), "channel": 100 + n} for n, at_m in enumerate(CORNERS_M, 1)
    ],
    "daq": VIBRATION["daq"],
    "accelerometers": [
        sensor | {"position_m": [0.6, y_m], "face": "bottom"}
        for sensor, y_m in zip(VIBRATION["accelerometers"], (0.2, 1.0), strict=True)
    ],
    "simulation": {"specimen": "slab"},
}


@pytest.fixture(scope="module")
def slab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slab")
    Image.linear_gradient("L").save(folder / "slab.png")
    for _ in ("started", "found finished"):
        Operator().run(folder, **SLAB)
    return open_run(folder / "run.h5")


def test_the_run_holds_the_shape(slab):
    assert [sensor.position_m for sensor in slab.sensors] == CORNERS_M
    assert (slab.specimen.size_m, slab.specimen.load_points_m) == ((1.2, 1.2), ((0.6, 0.6),))
    assert [photo.name for photo in slab.specimen_photos] == ["slab.png"]
    assert slab.plan == load_plan(slab.path.with_name("plan.toml"))
    with h5py.File(slab.path) as file:
        assert file["impedance/2"].attrs["position_m"].tolist() == [0.9, 0.3]


def test_the_results_give_the_region_of_the_damage(slab, monkeypatch):
    monkeypatch.setattr("loadstep.analysis.study._fit_map", lambda *_: None)
    monkeypatch.setattr("loadstep.analysis.study._fit_joint", lambda *_: None)
    study = study_run(slab)
    document = json.loads(json.dumps(result_document(slab, study)))
    last, origin_m = document["step_verdicts"][-1], np.array(Slab(seed=3).damage_origin_m)
    low_m, high_m = np.array(last["position_range_m"])
    assert ((low_m <= origin_m) & (origin_m <= high_m)).all()
    assert np.prod(high_m - low_m) < 0.5 * 1.2**2
    assert "centred at ({:.2f}, {:.2f}) m".format(*last["position_m"]) in document["headline"]
    row = result_tables(slab, study)["step_verdicts"][-1]
    assert [row["position_to_m"], row["position_to_y_m"]] == high_m.tolist()

    axes = specimen_figure(TimelineBuilder().update(slab, study.verdicts, None)).axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel(), len(axes.images)) == ("x (m)", "y (m)", 1)
    assert axes.patches[1].get_bbox().get_points() == pytest.approx(np.array([low_m, high_m]))


def test_a_click_on_the_slab_chooses_a_patch(slab, open_window, wait, no_fitting, qtbot):
    window = open_window(slab.path, read_only=True)
    wait(lambda: window.findChild(SpecimenView))
    drawing = window.findChild(SpecimenView).drawing
    wait(lambda: drawing.sketch and drawing.sketch.has_patch_place)
    for name, at_m in zip("1234", CORNERS_M, strict=True):
        qtbot.mouseClick(
            drawing, Qt.MouseButton.LeftButton, pos=drawing.outline_painter().to_px(at_m).toPoint()
        )
        wait(lambda name=name: window.dashboard.frame.sensor == name)
    assert not drawing.grab().isNull()


def test_the_exports_carry_the_coordinates(slab, tmp_path):
    for suffix in ("csv", "mat", "uff"):
        export_run(slab, tmp_path / f"{suffix}.{suffix}")
    import_files(sorted(tmp_path.glob("csv*.csv")), tmp_path / "back.h5")
    back = open_run(tmp_path / "back.h5")
    assert (back.sensors, back.accelerometers) == (slab.sensors, slab.accelerometers)
    positions = loadmat(tmp_path / "mat.mat", simplify_cells=True)["positions"]
    assert positions["position_y_m"].tolist() == [0.3, 0.3, 0.9, 0.9, 0.2, 1.0]
    assert pyuff.UFF(str(tmp_path / "uff.uff")).read_sets(1)["y"] == pytest.approx([0.2, 1.0])


def test_a_manifest_gives_coordinates_without_a_gap(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Frequency (Hz),R (ohm)\n" + "".join(f"{n}000,{n}\n" for n in range(1, 30))
    )

    def imported(*position):
        with (tmp_path / "list.csv").open("w", newline="") as file:
            headings = ["file", "sensor", "step", "position_m", "Position y (m)", "position_z_m"]
            csv.writer(file).writerows([headings, ["a.csv", "P", "0", *position]])
        import_files(tmp_path / "list.csv", tmp_path / "run.h5")
        return open_run(tmp_path / "run.h5").sensors[0].position_m

    with pytest.raises(InputError, match="lacks position_y_m"):
        imported(0.1, "", 2)
    assert imported(0.1, 0, 2) == (0.1, 0, 2)


@pytest.mark.parametrize(
    ("position_m", "message"),
    [
        ([0.3, 1.3], r"sensors\[1\].position_m: lies outside"),
        ([1, 1, 1, 1], r"position_m: must be a number, \[x, y\]"),
        ([0.3, "left"], r"sensors\[1\].position_m: .*number"),
        (0.3, "same number of coordinates"),
    ],
)
def test_a_wrong_position_is_named(position_m, message, tmp_path):
    sensors = [SLAB["sensors"][0] | {"position_m": position_m}, *SLAB["sensors"][1:]]
    with pytest.raises(InputError, match=message):
        load_plan(write_plan(tmp_path, **SLAB | {"sensors": sensors}))


def test_a_script_describes_a_sensor_in_space(tmp_path):
    with extend_run(tmp_path / "run.h5") as writer:
        writer.describe_sensor("P", [0.1, 0, 2])
        writer.describe_sensor("Q", [0.5])
    assert [sensor.position_m for sensor in open_run(tmp_path / "run.h5").sensors] == [(0.1, 0, 2), 0.5]


def test_neighbours_are_in_order_along_any_row():
    assert along_row_m([(0.1, 0, 2), (0.1, 0, 0.5), (0.1, 0, 1)]) == [2, 0.5, 1]
    assert np.argsort(along_row_m([(2, 0), (0, 0.2), (3, 0.2), (1, 0)])).tolist() == [1, 3, 0, 2]
    assert along_row_m(CORNERS_M) is None


def test_a_column_stands_and_shows_both_of_two_patches_in_line():
    patches = [Sensor("front", (0.15, 0, 1)), Sensor("back", (0.15, 0.3, 1)), Sensor("left", (0, 0.15, 2))]
    outline = outline_of(Specimen((0.3, 0.3, 2.4)), [*patches, Sensor("right", (0.3, 0.15, 2))], [], None)
    assert (outline.axis_names, outline.body) == (("x", "z"), ((0, 0), (0.3, 2.4)))
    assert len(set(outline.patches)) == 4


def test_a_beam_has_its_patches_on_their_faces():
    patches = [Sensor("1", 0.5), Sensor("2", 0.5)]
    assert outline_of(Specimen((2,)), patches, [], None) is None
    beam = Specimen((2, 0.15, 0.25), supports_m=(0.1,), faces={"1": "top", "2": "bottom"})
    outline = outline_of(beam, patches, [], None)
    assert (outline.patches, outline.supports) == (((0.5, 0.25), (0.5, 0)), ((0.1, 0),))
