from dataclasses import replace

import numpy as np
import pyqtgraph as pg
import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QColor, QImage
from PyQt6.QtWidgets import QLabel
from scipy.signal import lfilter

from loadstep.acquisition import Step, extend_run, open_run
from loadstep.analysis.drawing.marks import Mark
from loadstep.analysis.drawing.step_table import StepTable
from loadstep.analysis.study import study_run
from loadstep.analysis.timeline import Grid
from loadstep.gui.theme import THEMES
from loadstep.gui.views.finding import FullFinding
from loadstep.gui.views.heatmap import HeatMap
from loadstep.gui.views.latent import LatentMap
from loadstep.gui.views.modes import ModeShape, ModeTable
from loadstep.gui.views.pages import PAGES
from loadstep.gui.views.picture import save_picture
from loadstep.gui.views.responses import Response
from loadstep.gui.views.specimen import SpecimenView
from loadstep.gui.views.spectra import SpectrumDetail
from loadstep.gui.views.trends import Change, Drift
from loadstep.gui.views.vibration import Trace

pytestmark = pytest.mark.usefixtures("no_fitting")
LEFT = Qt.MouseButton.LeftButton


def record(writer, step, repeats, frequency_hz):
    rng = np.random.default_rng(len(writer.run.recordings))
    poles = [1, -2 * 0.99 * np.cos(2 * np.pi * frequency_hz / 256), 0.99**2]
    for repeat in range(repeats):
        with writer.recording(step, repeat, ["A1"], ["g"], 256) as recording:
            recording.add([0.01 * lfilter([1], poles, rng.normal(size=16384))])


@pytest.fixture(scope="module")
def studied(tmp_path_factory, save_step):
    path = tmp_path_factory.mktemp("views") / "run.h5"
    with extend_run(path, title="Beam <1>", simulated=True) as writer:
        for step, load_kn, repeats, shift in (("baseline", 0, 6, 0), ("6kN", 6, 1, 0), ("14kN", 14, 1, 1)):
            save_step(writer, step, load_kn, repeats, shift)
            record(writer, step, repeats, 30 - shift)
    study_run(open_run(path))
    return path


@pytest.fixture
def view(open_window, wait):
    def open_dashboard(path):
        window = open_window(path, read_only=True)
        wait(lambda: window.dashboard.frame and window.dashboard.frame.timeline.verdicts)
        window.follower._refitter._answer = study_run(open_run(path))
        wait(lambda: window.dashboard.frame.timeline.models)
        window.grab()
        return window.dashboard

    return open_dashboard


@pytest.fixture
def turn_to(wait):
    def turn(dashboard, name):
        dashboard.turn_to(list(PAGES).index(name))
        dashboard.refresh()
        wait(lambda: all(panel.title.text() for panel in dashboard.page.panels))
        dashboard.grab()
        return dashboard.page

    return turn


def curves(plot):
    return [
        item.getData()
        for item in plot.box.allChildren()
        if isinstance(item, pg.PlotCurveItem) and item.isVisible()
    ]


def test_every_page_has_data_and_labelled_axes_and_fits_a_laptop(studied, view, turn_to):
    dashboard = view(studied)
    for name in PAGES:
        plots = turn_to(dashboard, name).findChildren(pg.PlotWidget)
        assert bool(plots) == (name not in ("Finding", "Log")), name
        for plot in plots:
            assert all(axis.labelText for axis in plot.axes.values())
            assert plot.note == "" or name == "Vibration"
    for theme in THEMES:
        dashboard.window().set_theme(theme)
        page = turn_to(dashboard, "Overview")
        assert page.findChild(Change).plot.backgroundBrush().color() == QColor(THEMES[theme].card)
    least = dashboard.window().minimumSizeHint()
    assert least.width() <= 1366
    assert least.height() <= 700


def test_what_is_drawn_is_what_was_saved_and_studied(studied, view, turn_to):
    dashboard, run = view(studied), open_run(studied)
    change, leader = dashboard.page.findChild(Change), study_run(run).verdicts.steps["14kN"].ranking[0]
    assert curves(change.plot)[-1][1][-1] == leader.change_percent.value
    assert (change.title.text(), "95&nbsp;%" in change.key.text()) == ("Change at sensor 4: jumped", True)

    turn_to(dashboard, "Latent")
    found = study_run(run).maps["4", "baseline"]
    np.testing.assert_allclose(
        curves(dashboard.page.findChild(Drift).plot)[-1][1], found.step_means(found.drift)
    )

    detail = turn_to(dashboard, "Spectra").findChild(SpectrumDetail)
    z = run.spectra([sweep for sweep in run.sweeps if sweep.sensor == "4"]).impedance_ohm
    for index, of in enumerate(
        (
            np.real,
            np.imag,
            lambda z: 1e3 * (1 / z).real,
            lambda z: 1e3 * (1 / z).imag,
            abs,
            lambda z: np.angle(z, True),
        )
    ):
        detail.quantity.setCurrentIndex(index)
        detail.draw(dashboard.frame)
        baseline, sweep = (y for _, y in curves(detail.plot))
        np.testing.assert_allclose([baseline, sweep], [of(z[:6].mean(axis=0)), of(z[-1])])
        np.testing.assert_allclose(curves(detail.difference)[0][1], sweep - baseline)

    trace = curves(turn_to(dashboard, "Vibration").findChild(Trace).plot)[0][1]
    assert trace.max() == run.samples(run.recordings[-1]).max()


def test_a_choice_made_anywhere_holds_everywhere(qtbot, studied, view, wait):
    dashboard = view(studied)
    page = dashboard.page

    def chosen():
        dashboard.refresh()
        assert all(panel.frame is dashboard.frame for panel in page.panels)
        return dashboard.sensor.currentText(), dashboard.slider.value()

    assert chosen() == ("4", 2)
    change = page.findChild(Change).plot
    cells, drawing = page.findChild(HeatMap).cells, page.findChild(SpecimenView).drawing
    qtbot.mouseClick(cells, LEFT, pos=cells.centre_of(2, 1).toPoint())
    assert chosen() == ("5", 1)
    qtbot.mouseClick(drawing, LEFT, pos=QPointF(drawing.centres_px(drawing.sketch.patches)[0], 40).toPoint())
    assert chosen() == ("3", 1)
    dashboard.slider.setValue(2)
    assert chosen() == ("3", 2)
    point = change.box.mapViewToScene(QPointF(2, dashboard.frame.timeline.grid.change_percent[1, 2]))
    qtbot.mouseClick(change.viewport(), LEFT, pos=change.mapFromScene(point))
    assert chosen() == ("4", 2)

    dashboard.window().activateWindow()
    wait(dashboard.isActiveWindow)
    for key, expected in (
        (Qt.Key.Key_Left, ("4", 1)),
        (Qt.Key.Key_Down, ("5", 1)),
        (Qt.Key.Key_End, ("4", 2)),
    ):
        qtbot.keyClick(dashboard, key)
        assert chosen() == expected


def test_a_replay_shows_nothing_that_came_later(studied, view, turn_to):
    dashboard = view(studied)
    dashboard.slider.setValue(1)
    dashboard.refresh()
    assert dashboard.headline.step.text() == "Replay: 6kN"
    assert dashboard.headline.headline.text() == "No change at 6 kN"
    assert {x.max() for x, _ in curves(dashboard.page.findChild(Change).plot)} == {1}
    assert {len(x) for x, _ in curves(turn_to(dashboard, "Latent").findChild(Drift).plot)} == {2}
    assert "14kN" not in turn_to(dashboard, "Finding").findChild(FullFinding).text.toPlainText()
    assert turn_to(dashboard, "Modes").findChild(ModeTable).title.text() == "Modes at 6kN, against baseline"


def test_modes_show_without_a_fit_of_the_maps(studied, open_window, wait, turn_to):
    dashboard = open_window(studied, read_only=True).dashboard
    wait(lambda: dashboard.frame and dashboard.frame.timeline.verdicts)
    page, (track,) = turn_to(dashboard, "Modes"), study_run(open_run(studied)).vibration.modes
    assert dashboard.frame.timeline.models is None
    cells = page.findChild(ModeTable).text.toPlainText().split()
    assert {f"{track.baseline_hz:.2f}", f"{track.frequency_hz[-1]:.2f}"} <= set(cells)
    assert track.frequency_hz[-1] == pytest.approx(29, abs=0.2)
    assert [y.tolist() for _, y in curves(page.findChild(ModeShape).plot)] == [[1], [1]]


def test_the_latent_space_turns(studied, view):
    dashboard = view(studied)
    space, latent = dashboard.page.findChild(LatentMap), dashboard.frame.timeline.trails[1].latent
    space.plot.box.dragged.emit(np.pi / 2, 0)
    assert any(len(x) == 3 and np.allclose([x, y], latent[:, [2, 1]].T) for x, y in curves(space.plot))
    space.face_on()
    for scope, trail_count in (("Each sensor", 3), ("One sensor", 1), ("Joint model", 3)):
        space.scope.setCurrentText(scope)
        space.draw(dashboard.frame)
        assert sum(len(x) == 3 for x, _ in curves(space.plot)) == trail_count


def test_pictures_are_saved_and_say_that_they_are_simulated(studied, view, tmp_path):
    dashboard = view(studied)
    panel = dashboard.page.findChild(LatentMap)
    assert save_picture(panel, dashboard.frame, tmp_path / "map.svg")
    assert "SIMULATED · Beam &lt;1&gt;" in (tmp_path / "map.svg").read_text("utf-8")
    assert save_picture(panel, dashboard.frame, tmp_path / "map.png")
    assert QImage(str(tmp_path / "map.png")).width() == 2 * panel.width()
    assert not save_picture(panel, dashboard.frame, tmp_path / "absent" / "map.png")


def test_an_imported_run_with_conductance_only_and_odd_names(tmp_path, view, turn_to):
    name, frequency_hz = "<img src=x>", np.linspace(1e3, 2e3, 50)
    with extend_run(tmp_path / "run.h5") as writer:
        for number, step in enumerate(("<b>new</b>", "<b>old</b>")):
            writer.begin_step(step)
            values = np.where(frequency_hz > 1.9e3, np.nan, 2e-3 + 1e-3 * np.sin(frequency_hz / 50 + number))
            writer.add_sweep(name, step, 0, frequency_hz, {"conductance_s": values})
    dashboard = view(tmp_path / "run.h5")
    assert dashboard.headline.headline.text() == "Possible change (uncalibrated)"
    assert dashboard.headline.gist.text() == f"Seen at sensor {name}"
    assert not dashboard.headline.badge.isVisible()
    assert "Unchanged" not in dashboard.page.findChild(HeatMap).key.text()
    assert name in turn_to(dashboard, "Finding").findChild(FullFinding).text.toPlainText()
    for page in ("Latent", "Indicators", "Log", "Spectra"):
        turn_to(dashboard, page)
    detail = dashboard.page.findChild(SpectrumDetail)
    assert [detail.quantity.itemText(index) for index in range(detail.quantity.count())] == ["Conductance"]
    np.testing.assert_allclose(curves(detail.plot)[1][1], 1e3 * values)
    assert name in detail.title.text()
    for label in dashboard.findChildren(QLabel):
        assert label.textFormat() == Qt.TextFormat.PlainText or "<img" not in label.text()


def test_a_run_of_vibration_alone_has_only_its_own_pages(tmp_path, view):
    with extend_run(tmp_path / "run.h5") as writer:
        writer.begin_step("before")
        record(writer, "before", 1, 30)
    dashboard = view(tmp_path / "run.h5")
    assert [name for index, name in enumerate(PAGES) if dashboard.tabs.isTabVisible(index)] == [
        "Overview",
        "Finding",
        "Vibration",
        "Modes",
        "Log",
    ]
    assert dashboard.page.findChild(SpecimenView).drawing.sketch.accelerometers[0].mark == Mark.BASELINE
    assert not dashboard.page.findChild(LatentMap).isVisible()


def test_a_hammer_test_shows_its_response_over_the_baselines(tmp_path, view, turn_to):
    force_n = np.eye(1, 1024, 20)[0]
    with extend_run(tmp_path / "run.h5") as writer:
        for step, g_per_n, repeats in (("before", 2, 2), ("after", 3, 1)):
            writer.begin_step(step)
            for repeat in range(repeats):
                with writer.recording(step, repeat, ["A1", "hammer"], ["g", "N"], 256) as recording:
                    recording.add([g_per_n * force_n, force_n])
    panel = turn_to(view(tmp_path / "run.h5"), "Hammer").findChild(Response)
    assert [10 ** y.mean() for _, y in curves(panel.magnitude)] == pytest.approx([2, 3])
    assert panel.coherence.note == "Coherence needs two blows or more."


def test_an_empty_run_says_so_on_every_page(tmp_path, view, turn_to):
    with extend_run(tmp_path / "run.h5"):
        pass
    dashboard = view(tmp_path / "run.h5")
    assert dashboard.headline.headline.text() == "Nothing measured yet"
    for name in ("Overview", "Latent", "Spectra", "Indicators"):
        assert {bool(plot.note) for plot in turn_to(dashboard, name).findChildren(pg.PlotWidget)} == {True}


def test_one_alarm_among_thousands_of_steps_is_still_seen(studied, view):
    dashboard = view(studied)
    marks = np.full((3, 2000), Mark.UNCHANGED)
    marks[1, 1234] = Mark.CHANGED
    grid = Grid(marks, np.full((3, 2000), ""), *np.ones((4, 3, 2000)))
    steps = [Step(f"hold-{number}") for number in range(2000)]
    table = StepTable.of([(step, (), ()) for step in steps], [], [], {})
    index = {step.name: number for number, step in enumerate(steps)}
    timeline = replace(
        dashboard.frame.timeline, grid=grid, steps=steps, step_index=index, table=table, accelerometers=[]
    )
    heat_map = dashboard.page.findChild(HeatMap)
    heat_map.draw(replace(dashboard.frame, timeline=timeline, step=1999))
    image = heat_map.cells.grab().toImage()
    at = (heat_map.cells.centre_of(1, 1234) + QPointF(0, 8)).toPoint()
    assert QColor(dashboard.theme.heat[-1]) in [image.pixelColor(at.x() + dx, at.y()) for dx in (-1, 0, 1)]


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_text_has_enough_contrast(theme):
    def luminance(colour):
        channels = np.array(QColor(colour).getRgbF()[:3])
        return np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4) @ [
            0.2126,
            0.7152,
            0.0722,
        ]

    for ink in (theme.text, theme.muted, theme.accent, theme.good, theme.partial, theme.warning, theme.alarm):
        for paper in (theme.card, theme.window):
            dark, light = sorted(map(luminance, (ink, paper)))
            assert (light + 0.05) / (dark + 0.05) >= 4.5
