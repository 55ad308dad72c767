"""Axes, overlaid steps, and the comparison of runs."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
import pytest
from PyQt6.QtGui import QAction, QDesktopServices
from PyQt6.QtWidgets import QFileDialog

from loadstep.acquisition import ReadingChannel, extend_run, open_run
from loadstep.analysis import study_run
from loadstep.analysis.timeline import timeline_of
from loadstep.gui.views.indicators import Indicator
from loadstep.gui.views.pages import PAGES
from loadstep.gui.views.spectra import SpectrumDetail
from loadstep.gui.views.trends import Change, RmsdPlot


@pytest.fixture
def path(tmp_path, save_step, no_fitting):
    with extend_run(tmp_path / "run.h5") as writer:
        writer.describe_reading(ReadingChannel("w", "mm", "deflection"))
        save_step(writer, "baseline", 0, repeats=6)
        for load_kn, peak_mm, shift in ((6, 1, 0), (10, None, 1), (14, 4, 1), (18, 7, 2)):
            save_step(writer, f"{load_kn}kN", load_kn, 2, shift)
            if peak_mm:
                writer.set_step_readings(f"{load_kn}kN", {"w": peak_mm / 10}, {"w": peak_mm})
    return tmp_path / "run.h5"


def lines_of(plot):
    items = (item for item in plot.box.allChildren() if isinstance(item, pg.PlotCurveItem))
    return [item.getData() for item in sorted(items, key=lambda item: item.zValue()) if item.isVisible()]


@pytest.mark.parametrize(("page", "kind"), [("Overview", Change), ("Indicators", RmsdPlot)])
def test_a_plot_against_load_or_a_reading_with_a_gap(path, open_window, wait, page, kind):
    dashboard = open_window(path, read_only=True).dashboard
    wait(lambda: dashboard.frame and dashboard.frame.timeline.verdicts)
    dashboard.turn_to(list(PAGES).index(page))
    dashboard.refresh()
    panel = dashboard.page.findChild(kind)
    expected = {"by load": [10, 14, 18], "by w at peak": [1, 4, 7], "by w when measured": [0.1, 0.4, 0.7]}
    for name, places in expected.items():
        panel.against.setCurrentText(name)
        panel.against.activated.emit(panel.against.currentIndex())
        dashboard.refresh()
        dashboard.grab()
        x, y = lines_of(panel.plot)[-1]
        assert x[-3:] == pytest.approx(places)
        assert y[-1] > y[-2]


def test_an_indicators_bounds_follow_its_axis(path, open_window, wait):
    dashboard, run = open_window(path, read_only=True).dashboard, open_run(path)
    wait(lambda: dashboard.frame and dashboard.frame.timeline.verdicts)
    frame = replace(dashboard.frame, timeline=timeline_of(run, study_run(run)))
    panel = Indicator(dashboard.selection, "Density")
    panel.show_frame(frame)
    panel.against.setCurrentText("by load")
    panel.show_frame(frame)
    assert [list(x) for x, _ in lines_of(panel.plot)] == [[0, 6, 10, 14, 18]] * 3


def test_all_steps_are_overlaid_up_to_the_replayed_one(path, open_window, wait):
    dashboard = open_window(path, read_only=True).dashboard
    wait(lambda: dashboard.frame and dashboard.frame.timeline.verdicts)
    dashboard.turn_to(list(PAGES).index("Spectra"))
    panel = dashboard.page.findChild(SpectrumDetail)
    panel.every_sensor.setChecked(True)
    panel.every_step.setChecked(True)
    wait(lambda: panel.title.text() == "Sensor 4 at all steps up to 18kN")
    sizes = [np.abs(y).mean() for _, y in lines_of(panel.difference)]
    assert len(lines_of(panel.plot)) == len(sizes) == 5
    assert sizes[1] < sizes[2] < sizes[4]
    assert not panel.every_sensor.isChecked()
    dashboard.step_by(-1)
    wait(lambda: len(lines_of(panel.plot)) == 4)


def test_runs_are_compared_and_the_report_is_opened(path, open_window, wait, monkeypatch):
    other, out, opened = path.with_name("other [2].h5"), path.with_name("series.html"), []
    with extend_run(other) as writer:
        writer.set_details(specimen="Beam two")
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path), str(other)], ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(out), ""))
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    next(a for a in open_window().findChildren(QAction) if a.text() == "Compare runs…").trigger()
    assert not out.exists()
    wait(lambda: opened)
    assert out.samefile(opened[0].toLocalFile())
    assert "Beam two" in out.read_text("utf-8")
