import numpy as np
import pyqtgraph as pg
import pytest

from loadstep.acquisition import ReadingChannel, extend_run
from loadstep.gui.views.loading import LoadDeflection, Stiffness
from loadstep.gui.views.pages import PAGES


def line_of(panel):
    items = panel.plot.box.allChildren()
    (line,) = (item for item in items if isinstance(item, pg.PlotCurveItem) and item.isVisible())
    return line.getData()


def test_the_logged_curve_with_its_first_change_and_its_replay(
    tmp_path, open_window, wait, save_step, no_fitting
):
    share = np.array([0, 0.5, 1, 0.5, 0])
    with extend_run(tmp_path / "run.h5") as writer:
        writer.describe_reading(ReadingChannel("F", "kN", "load"))
        writer.describe_reading(ReadingChannel("w", "mm", "deflection"))
        save_step(writer, "baseline", 0, repeats=6)
        for step, load_kn, peak_mm, shift in (("6kN", 6, 1, 0), ("14kN", 14, 4, 1)):
            writer.add_readings(
                step, 100 * load_kn + np.arange(5), {"F": load_kn * share, "w": peak_mm * share}
            )
            save_step(writer, step, load_kn, 2, shift)
            writer.set_step_readings(step, {}, {"F": load_kn, "w": peak_mm})
        writer.set_failure_load(15)
    dashboard = open_window(tmp_path / "run.h5", read_only=True).dashboard
    wait(lambda: dashboard.frame and dashboard.frame.timeline.verdicts)
    dashboard.turn_to(list(PAGES).index("Load"))
    panel, stiffness = (dashboard.page.findChild(kind) for kind in (LoadDeflection, Stiffness))
    wait(lambda: "logged" in panel.key.text())
    dashboard.grab()
    assert np.max(line_of(panel), axis=1) == pytest.approx([4, 14])
    assert line_of(stiffness)[1] == pytest.approx([6, 3.5])
    assert "first change, 14kN" in panel.key.text().replace("&nbsp;", " ")
    assert "failure" in panel.key.text()

    dashboard.step_by(-1)
    dashboard.refresh()
    assert np.max(line_of(panel), axis=1) == pytest.approx([1, 6])
    assert "change" not in panel.key.text()
    assert "failure" not in panel.key.text()
