"""Which panels stand on each page, and where."""

from collections.abc import Callable

from PyQt6.QtWidgets import QGridLayout, QLayout, QSizePolicy, QWidget

from ...analysis.drawing.outline import outline_of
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

# The overview's specimen, spectrum, heat map, latent map and change: row, column, height and width in a grid.
Cells = tuple[tuple[int, int, int, int], ...]
_ROWS, _COLUMNS = 10, 18
_LYING: Cells = ((0, 0, 4, 10), (0, 10, 4, 8), (4, 0, 6, 6), (4, 6, 6, 6), (4, 12, 6, 6))
_STANDING: Cells = ((0, 0, 10, 6), (0, 12, 5, 6), (0, 6, 5, 6), (5, 6, 5, 6), (5, 12, 5, 6))
_WITHOUT_PATCHES: Cells = ((0, 0, 4, 18), (0, 0, 1, 1), (4, 0, 6, 9), (0, 0, 1, 1), (4, 9, 6, 9))
# Of a specimen's width: a greater height would make it too small across the top.
_TALL_SHARE = 0.4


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
    """A long specimen lies across the top. A slab or a column needs height, and stands at the left."""

    def __init__(self, selection: Selection) -> None:
        spectrum, latent_map = self._of_patches = SweepPanel(selection), LatentMap(selection)
        self._cards = SpecimenView(selection), spectrum, HeatMap(selection), latent_map, Change(selection)
        self._grid, self._cells = QGridLayout(), None
        self._grid.setSpacing(8)
        self._arrange(_LYING)
        super().__init__(self._grid)

    def show_frame(self, frame: Frame) -> None:
        timeline = frame.timeline
        outline = outline_of(timeline.specimen, timeline.sensors, timeline.accelerometers, None)
        is_tall = outline is not None and outline.height_share > _TALL_SHARE
        has_patches = _has_patches(timeline)
        self._arrange((_STANDING if is_tall else _LYING) if has_patches else _WITHOUT_PATCHES)
        for panel in self._of_patches:
            panel.setVisible(has_patches)
        super().show_frame(frame)

    def _arrange(self, cells: Cells) -> None:
        if cells is not self._cells:
            self._cells = cells
            for card, cell in zip(self._cards, cells, strict=True):
                self._grid.removeWidget(card)
                card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
                self._grid.addWidget(card, *cell)
            for index in range(_COLUMNS):
                self._grid.setColumnStretch(index, 1)
            for index in range(_ROWS):
                self._grid.setRowStretch(index, 1)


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
