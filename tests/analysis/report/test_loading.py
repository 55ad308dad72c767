import io

import numpy as np
import pytest
from PIL import Image

from loadstep.acquisition import ReadingChannel, extend_run, open_run
from loadstep.analysis import study_run
from loadstep.analysis.drawing.loading import logged_curve, step_points
from loadstep.analysis.report import figures
from loadstep.analysis.timeline import timeline_of
from loadstep.sim.specimen import Bending
from tests.lab import SMALL_PLAN, Operator
from tests.sim.test_slow_sensors import PLANS

LOAD, DEFLECTION = ReadingChannel("F", "N", "load"), ReadingChannel("w", "µm", "deflection")


@pytest.mark.parametrize("meter", ["switch", "ni"])
def test_a_metered_test_opens_with_the_specimens_own_curve(tmp_path, report_of, meter):
    steps = [*SMALL_PLAN["steps"][:2], {"name": "88kN", "load_kn": 88}]
    plan = PLANS[meter] | {
        "sensors": SMALL_PLAN["sensors"][:2],
        "sweep": {"baseline_repeats": 8},
        "steps": steps,
    }
    Operator().run(tmp_path, assume_yes=True, **plan)
    page, run = report_of(tmp_path / "run.h5"), open_run(tmp_path / "run.h5")
    assert list(page.figures)[:2] == ["Load against deflection", "Secant stiffness"]
    for title in ("The history of the change", "RMSD and CCD", "Drift from the baseline"):
        assert "Load reached (kN)" in page.figures[title]
    assert "Meter m" in page.text("setup")
    assert float(page.rows("steps")[-1][3]) == pytest.approx(88, abs=0.05)

    timeline = timeline_of(run, study_run(run))
    lines = {line.get_label(): line for line in figures.load_deflection_figure(timeline).axes[0].lines}
    truth = {kn: (Bending(94).at(kn, kn).deflection_mm, kn) for kn in (20, 88)}
    first_kn = run.steps[timeline.first_change].planned_load_kn
    assert lines["first change"].get_xydata()[0] == pytest.approx(truth[first_kn], abs=0.02)
    assert np.nanmax(lines["log"].get_xydata(), axis=0) == pytest.approx(truth[88], abs=0.05)
    stiffness = figures.stiffness_figure(timeline).axes[0].lines[0].get_ydata()
    assert stiffness == pytest.approx([kn / mm for mm, kn in truth.values()], rel=0.01)


def test_two_meters_that_count_downwards_make_one_curve_with_its_gap(tmp_path):
    time_s = np.arange(100.0)
    with extend_run(tmp_path / "run.h5") as writer:
        writer.describe_reading(LOAD)
        writer.describe_reading(DEFLECTION)
        writer.add_readings(None, time_s, {"F": -1000 * time_s})
        writer.add_readings(None, time_s - 0.4, {"w": np.where(time_s < 80, -100 * (time_s - 0.4), np.nan)})
    run = open_run(tmp_path / "run.h5")
    curve = logged_curve(run, run.reading_channels)
    assert curve.load_kn == pytest.approx(time_s)
    assert curve.deflection_mm[:79] == pytest.approx(time_s[:79] / 10)
    assert np.isnan(curve.deflection_mm[81:]).all()


def test_a_deflection_after_unloading_gives_no_stiffness(tmp_path, report_of):
    with extend_run(tmp_path / "run.h5") as writer:
        writer.describe_reading(DEFLECTION)
        for load_kn in (0, 10, 20):
            writer.begin_step(f"{load_kn}kN", reached_load_kn=load_kn)
            writer.set_step_readings(f"{load_kn}kN", {"w": 5 * load_kn})
    page, run = report_of(tmp_path / "run.h5"), open_run(tmp_path / "run.h5")
    assert "Deflection when measured (mm)" in page.figures["Load against deflection"]
    assert "Secant stiffness" not in page.figures
    assert step_points(run.steps, run.reading_channels).deflection_mm == pytest.approx([0, 0.05, 0.1])


def test_the_corrected_failure_load_is_the_highest_reached(tmp_path, report_of):
    with extend_run(tmp_path / "run.h5") as writer:
        writer.begin_step("60kN", reached_load_kn=60)
        writer.set_failure_load(763)
        writer.set_failure_load(76.3)
    page = report_of(tmp_path / "run.h5")
    assert "The specimen failed at 76.3 kN." in page.text("finding")
    assert "Highest load reached76.3 kN" in page.text("finding")
    assert "763" not in page.text("finding")
    assert "Load against deflection" not in page.figures


def test_details_stay_text_and_photos_are_small_upright_and_bare(tmp_path, report_of):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"
    Image.new("RGB", (2000, 1000), "red").save(tmp_path / "a&amp;'b.jpg", exif=exif)
    Image.effect_noise((200, 200), 50).save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:5000])
    with extend_run(tmp_path / "run.h5") as writer:
        writer.begin_step("<u>")
        writer.set_details("<script>x</script>", "B3", "{{ 7 * 7 }}", {"<i>Mix": "C30/37"})
        writer.add_photo("<u>", tmp_path / "a&amp;'b.jpg")
        writer.add_photo(None, tmp_path / "cut.png")
    page = report_of(tmp_path / "run.h5")
    assert not page.tags & {"script", "i", "u"}
    assert "Project {{ 7 * 7 }} Specimen B3 Operator <script>x</script> <i>Mix C30/37" in page.text("top")
    assert "The specimen. cut.png cannot be shown" in page.text("photos")
    assert "Step <u>. a&amp;'b.jpg" in page.text("photos")
    assert Image.open(io.BytesIO(page.photos["a&amp;'b.jpg"])).size == (500, 1000)
    assert b"Camera maker" not in page.photos["a&amp;'b.jpg"]
