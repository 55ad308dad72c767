"""Matplotlib figures, one page wide. Each function gives None where the run has nothing for it."""

from .canvas import MOST_PANELS, figure_svg, save_figure
from .comparison import compared_change_figure, compared_deflection_figure
from .indicators import indicator_figure, overlap_figure
from .latent import drift_figure, joint_figure, trail_figure
from .loading import load_deflection_figure, stiffness_figure
from .modes import MOST_MODES, mode_figure, shape_figure
from .paper import save_paper_figures
from .responses import response_figure
from .scales import MOST_MARKS
from .specimen import specimen_figure
from .spectra import band_figure, overlay_figure, spectra_figure
from .verdicts import change_figure, history_figure, index_figure
from .vibration import MOST_CHANNELS, TRACE_SAMPLES, novelty_figure, record_figure

__all__ = [
    "MOST_CHANNELS",
    "MOST_MARKS",
    "MOST_MODES",
    "MOST_PANELS",
    "TRACE_SAMPLES",
    "band_figure",
    "change_figure",
    "compared_change_figure",
    "compared_deflection_figure",
    "drift_figure",
    "figure_svg",
    "history_figure",
    "index_figure",
    "indicator_figure",
    "joint_figure",
    "load_deflection_figure",
    "mode_figure",
    "novelty_figure",
    "overlap_figure",
    "overlay_figure",
    "record_figure",
    "response_figure",
    "save_figure",
    "save_paper_figures",
    "shape_figure",
    "specimen_figure",
    "spectra_figure",
    "stiffness_figure",
    "trail_figure",
]
