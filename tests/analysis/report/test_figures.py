from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from loadstep.acquisition import open_run
from loadstep.analysis import study_run
from loadstep.analysis.drawing.marks import LOOKS, Mark
from loadstep.analysis.report import figures, rows, save_paper_figures
from loadstep.analysis.report.figures.canvas import styled
from loadstep.analysis.report.figures.labels import short, text_in
from loadstep.analysis.thinning import envelope
from loadstep.analysis.timeline import timeline_of
from loadstep.analysis.verdicts import Estimate

BY_SENSOR = (
    figures.trail_figure,
    figures.drift_figure,
    figures.indicator_figure,
    figures.overlap_figure,
    figures.index_figure,
)


@pytest.fixture(scope="module")
def studied(awkward_run):
    run = open_run(awkward_run)
    return run, study_run(run)


@pytest.fixture
def faults(monkeypatch):
    """Draws a figure, and lists the texts that are cut off or cover one another."""
    boxes, draw = [], Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            boxes.append((text.get_text(), text.get_window_extent(renderer), text.get_rotation() % 90 == 0))

    def find(figure):
        boxes.clear()
        with styled():
            FigureCanvasAgg(figure).draw()
        page = figure.bbox.padded(1)
        assert boxes
        cut = [text for text, box, _ in boxes if not all(page.contains(*point) for point in box.corners())]
        # The box of slanted text is much larger than its letters.
        level = [(text, box.padded(-1)) for text, box, is_level in boxes if is_level]
        return cut + [(a[0], b[0]) for a, b in combinations(level, 2) if a[1].overlaps(b[1])]

    monkeypatch.setattr(Text, "draw", noting)
    return find


def test_long_names_are_neither_cut_off_nor_covered(studied, faults):
    run, study = studied
    step, timeline = list(study.verdicts.steps.values())[-1], timeline_of(run, study)
    ((series, recordings),) = rows.vibration_series(study).items()
    drawn = [
        *(draw(study) for draw in BY_SENSOR),
        figures.specimen_figure(timeline),
        figures.change_figure(timeline),
        figures.history_figure(timeline),
        figures.spectra_figure(run, study),
        figures.band_figure(run, study, step),
        figures.novelty_figure(timeline, recordings),
        figures.mode_figure(timeline, series),
        figures.record_figure(run, recordings),
    ]
    assert [faults(figure) for figure in drawn] == [[]] * len(drawn)


@pytest.mark.parametrize("count", [1, 7, 40])
def test_any_number_of_sensors_fits_a_page(studied, faults, count):
    _, study = studied
    models = list(study.maps.values())[::-1]
    maps = {(f"P{n}", "new"): replace(models[n % 3], label=f"P{n}") for n in range(count)}
    for draw in BY_SENSOR:
        figure = draw(replace(study, maps=maps))
        assert faults(figure) == [], draw.__name__
        assert figure.get_figheight() < 9.3, draw.__name__


def test_drift_is_drawn_at_each_sensors_own_steps(studied):
    _, study = studied
    renewed = list(study.maps.values())[1]
    places, drifts = figures.drift_figure(study).axes[1].lines[0].get_data()
    assert places.tolist() == [3, 4]
    assert drifts.tolist() == renewed.step_means(renewed.drift).tolist()


def test_every_status_is_drawn_with_its_own_shape(studied):
    run, study = studied
    lines = {line.get_label(): line for line in figures.change_figure(timeline_of(run, study)).axes[0].lines}
    names = [sensor.name for sensor in run.sensors]
    cells = [
        (LOOKS[Mark.of(patch.status)].label, [place, names.index(patch.sensor)])
        for place, step in enumerate(study.verdicts.steps.values())
        for patch in step.kinds["impedance"].sensors
        if patch.is_judged or patch.status == "baseline"
    ]
    assert {"Baseline", "Unchanged", "Changed"} <= {label for label, _ in cells}
    assert all(cell in lines[label].get_xydata().tolist() for label, cell in cells)
    shapes = {
        (str(line.get_marker()), line.get_fillstyle(), line.get_markerfacecolor()) for line in lines.values()
    }
    assert len(shapes) == len(lines)


def test_the_history_is_drawn_as_now_known_with_its_jumps(studied):
    run, study = studied
    sweep = [sweep for sweep in run.sweeps if sweep.sensor == run.sensors[1].name][-1]
    timeline = timeline_of(run, replace(study, hindsight={sweep.sequence: Estimate(42, 41, 43)}))
    lines = figures.history_figure(timeline).axes[1].lines
    assert lines[0].get_xydata()[-1].tolist() == [4, 42]
    assert (lines[-1].get_label(), lines[-1].get_xydata()[-1].tolist()) == ("jumped", [4, 42])


def test_saves_the_papers_figures(studied, tmp_path):
    paths = save_paper_figures(studied[1], tmp_path, simulated=True, suffix=".svg")
    assert sorted(paths) == sorted(tmp_path.iterdir())
    assert len(paths) == 5
    assert all("SIMULATED" in path.read_text("utf-8") for path in paths)


def test_thinning_a_curve_loses_no_peak():
    values = np.zeros(100_000)
    values[[12_345, 77_777, 50_000]] = 9, -4, np.nan
    x, y = envelope(np.arange(len(values)), values)
    assert (len(y), y.max(), y.min()) == (800, 9, -4)
    assert x[y.argmax()] == pytest.approx(12_345, abs=250)


def test_shortened_names_keep_the_end_that_tells_them_apart():
    first, second = (short(f"weekend monitoring under held load-{n:04d}") for n in (1, 2))
    assert first != second
    assert text_in([first]) <= 0.9
    assert short("25.6kN") == "25.6kN"
