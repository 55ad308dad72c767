"""Which panels stand on each page, and where."""

from collections.abc import Callable

from PyQt6.QtWidgets import QLayout, QWidget

from ..following.scene import Scene
from ..widgets import choice_box, column, fill, label, row, say
from .frame import Frame, Selection
from .heatmap import HeatMap
from .indicators import Indicator, OverlapMatrix, reading
from .latent import LatentMap
from .log import Log
from .panel import Panel
from .specimen import Specimen
from .spectra import Spectrum, SpectrumDetail
from .trends import Drift, Score
from .vibration import Density, Frequencies, Trace, VibrationMap, VibrationScore


class Page(QWidget):
    """Panels, under a sentence if there is one."""

    def __init__(self, panels: QLayout, sentence: Callable[[Frame], str] = lambda _: "") -> None:
        super().__init__()
        self._sentence, self.words = sentence, label(wrap=True)
        fill(self, column(self.words, (panels, 1)))
        self.panels = self.findChildren(Panel)

    def show_frame(self, frame: Frame) -> None:
        say(self.words, self._sentence(frame))
        for panel in self.panels:
            panel.show_frame(frame)


def _overview(selection: Selection) -> Page:
    above = row((Specimen(selection), 11), (Spectrum(selection), 9))
    below = row((HeatMap(selection), 6), (LatentMap(selection), 8), (Drift(selection), 6))
    return Page(column((above, 7), (below, 13)))


def _latent(selection: Selection) -> Page:
    return Page(row((LatentMap(selection), 3), (column((Drift(selection), 1), (Score(selection), 1)), 2)))


def _spectra(selection: Selection) -> Page:
    return Page(column(SpectrumDetail(selection)))


def _indicators(selection: Selection) -> Page:
    density, hull, overlap = (Indicator(selection, name) for name in ("Density", "Hull volume", "Overlap"))
    rows = row((density, 1), (hull, 1)), row((overlap, 1), (OverlapMatrix(selection), 1))
    return Page(column((rows[0], 1), (rows[1], 1)), reading)


def _vibration(selection: Selection) -> Page:
    channel = choice_box([], selection.changed.emit)
    above = row((Trace(selection, channel), 1), (Density(selection, channel), 1))
    below = row((Frequencies(selection), 1), (VibrationScore(selection), 1), (VibrationMap(selection), 1))
    return Page(column((above, 1), (below, 1)))


def _log(_: Selection) -> Page:
    return Page(column(Log()), _whole_finding)


def _whole_finding(frame: Frame) -> str:
    scene = frame.scene
    return scene.verdicts.finding if scene.verdicts else ""


def _has_patches(scene: Scene) -> bool:
    return bool(scene.sensors or not scene.accelerometers)


# How to build each page, and whether a run has anything for it.
PAGES: dict[str, tuple[Callable[[Selection], Page], Callable[[Scene], bool]]] = {
    "Overview": (_overview, _has_patches),
    "Latent": (_latent, _has_patches),
    "Spectra": (_spectra, _has_patches),
    "Indicators": (_indicators, _has_patches),
    "Vibration": (_vibration, lambda scene: bool(scene.accelerometers)),
    "Log": (_log, lambda _: True),
}
