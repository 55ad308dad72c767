"""Which panels stand on each page, and where."""

from collections.abc import Callable

from PyQt6.QtWidgets import QLayout, QWidget

from ...analysis.timeline import Timeline
from ..widgets import choice_box, column, fill, label, row, say
from .finding import FullFinding
from .frame import Frame, Selection
from .heatmap import HeatMap
from .indicators import Indicator, OverlapMatrix, reading
from .latent import LatentMap
from .loading import LoadDeflection, Stiffness
from .log import Log
from .modes import ModeChoice, ModePlot, ModeShape, ModeTable
from .panel import Panel
from .responses import Response
from .specimen import SpecimenView
from .spectra import SpectrumDetail, SweepPanel
from .trends import Change, Drift, RmsdPlot, ScorePlot
from .vibration import Density, Trace, VibrationMap, fault_words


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


class _Overview(Page):
    def __init__(self, selection: Selection) -> None:
        spectrum, latent_map = self._of_patches = SweepPanel(selection), LatentMap(selection)
        above = row((SpecimenView(selection), 11), (spectrum, 9))
        below = row((HeatMap(selection), 1), (latent_map, 1), (Change(selection), 1))
        super().__init__(column((above, 2), (below, 3)))

    def show_frame(self, frame: Frame) -> None:
        for panel in self._of_patches:
            panel.setVisible(_has_patches(frame.timeline))
        super().show_frame(frame)


def _finding(_: Selection) -> Page:
    return Page(column(FullFinding()))


def _latent(selection: Selection) -> Page:
    return Page(row((LatentMap(selection), 3), (column((Drift(selection), 1), (ScorePlot(selection), 1)), 2)))


def _spectra(selection: Selection) -> Page:
    return Page(column(SpectrumDetail(selection)))


def _indicators(selection: Selection) -> Page:
    density, hull, overlap = (Indicator(selection, name) for name in ("Density", "Hull volume", "Overlap"))
    above = row((density, 1), (hull, 1), (overlap, 1))
    below = row((RmsdPlot(selection), 1), (OverlapMatrix(selection), 1))
    return Page(column((above, 1), (below, 1)), reading)


def _vibration(selection: Selection) -> Page:
    channel = choice_box([], selection.changed.emit)
    above = row((Trace(selection, channel), 1), (Density(selection, channel), 1))
    change, score = Change(selection, of_vibration=True), ScorePlot(selection, of_vibration=True)
    below = row((change, 1), (score, 1), (VibrationMap(selection), 1))
    return Page(column((above, 1), (below, 1)), fault_words)


class _ModePage(Page):
    def __init__(self, selection: Selection) -> None:
        choice = self.choice = ModeChoice(selection)
        above = row((ModeTable(choice), 1), (ModeShape(selection, choice), 1))
        below = row(*((ModePlot(selection, choice, of_damping), 1) for of_damping in (False, True)))
        super().__init__(column((above, 1), (below, 1)))

    def show_frame(self, frame: Frame) -> None:
        self.choice.update(frame)
        super().show_frame(frame)


def _hammer(selection: Selection) -> Page:
    return Page(column(Response(selection)))


def _load(selection: Selection) -> Page:
    return Page(row((LoadDeflection(selection), 3), (Stiffness(selection), 2)))


def _log(_: Selection) -> Page:
    return Page(column(Log()))


def _has_accelerometers(timeline: Timeline) -> bool:
    return bool(timeline.accelerometers)


def _has_deflection(timeline: Timeline) -> bool:
    return any(channel.kind == "deflection" for channel in timeline.reading_channels)


def _has_patches(timeline: Timeline) -> bool:
    return bool(timeline.sensors or not timeline.accelerometers)


# How to build each page, and whether a run has anything for it.
PAGES: dict[str, tuple[Callable[[Selection], Page], Callable[[Timeline], bool]]] = {
    "Overview": (_Overview, lambda _: True),
    "Finding": (_finding, lambda _: True),
    "Latent": (_latent, _has_patches),
    "Spectra": (_spectra, _has_patches),
    "Indicators": (_indicators, _has_patches),
    "Vibration": (_vibration, _has_accelerometers),
    "Modes": (_ModePage, _has_accelerometers),
    "Hammer": (_hammer, lambda timeline: timeline.has_force),
    "Load": (_load, _has_deflection),
    "Log": (_log, lambda _: True),
}
