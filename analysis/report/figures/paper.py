"""The FRP paper's kinds of figure, as files."""

from pathlib import Path

from ...study import Study
from .canvas import save_figure
from .indicators import indicator_figure, overlap_figure
from .latent import drift_figure, joint_figure, trail_figure

_FIGURES = {
    "latent-all-sensors": joint_figure,
    "latent-by-sensor": trail_figure,
    "drift": drift_figure,
    "indicators": indicator_figure,
    "overlap-matrix": overlap_figure,
}


def save_paper_figures(study: Study, folder: Path, simulated: bool, suffix: str = ".png") -> list[Path]:
    """Saves those that the `study` has results for in `folder`, which must exist, and gives their paths.

    They are stamped if `simulated`. `suffix` is ".png", ".svg" or ".pdf".
    """
    paths = []
    for name, draw in _FIGURES.items():
        if figure := draw(study):
            paths.append(folder / f"{name}{suffix}")
            save_figure(figure, paths[-1], simulated)
    return paths
