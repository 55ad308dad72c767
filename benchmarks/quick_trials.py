"""The verdicts' trials with most of their points left out, as the quick modes would measure them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from loadstep.acquisition import Run, extend_run, open_run
from loadstep.acquisition.looks import LookShape, choose_points
from loadstep.instruments import analyzer_class

from .verdict_trials import SweepTrial, clock


@dataclass(frozen=True)
class LookedTrial(SweepTrial):
    """`marks` is [patch, point]. Sweeps are looks, but for the baseline repeats and steps named here."""

    marks: np.ndarray | None = None
    whole_repeats: tuple[int, ...] = (0,)
    whole_steps: tuple[int, ...] = ()

    def write(self, path: Path) -> Run:
        with extend_run(path, simulated=True) as writer:
            steps = [(0.0, self.baseline_ohm), *zip(self.later_h, self.later_ohm[:, None], strict=True)]
            for step, (elapsed_h, repeats) in enumerate(steps):
                writer.begin_step(str(step), time_utc=clock(elapsed_h))
                for repeat, patch in np.ndindex(repeats.shape[:2]):
                    is_whole = step in self.whole_steps if step else repeat in self.whole_repeats
                    marks = self.marks[patch] | is_whole
                    ohm = repeats[repeat, patch, marks]
                    writer.add_sweep(
                        str(patch + 1),
                        str(step),
                        repeat,
                        self.frequency_hz,
                        {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag},
                        time_utc=clock(elapsed_h),
                        is_measured=marks,
                    )
        return open_run(path)


def chosen_marks(trial: SweepTrial, analyzer: str, share: float) -> np.ndarray:
    shape = LookShape.of(analyzer_class(analyzer), trial.frequency_hz, 2, share)
    return np.array([choose_points(trial.frequency_hz, ohm, shape) for ohm in trial.baseline_ohm[0]])


def even_marks(trial: SweepTrial, share: float) -> np.ndarray:
    marks = np.zeros(trial.baseline_ohm.shape[1:], bool)
    marks[:, :: round(1 / share)] = True
    return marks


def looked(trial: SweepTrial, marks: np.ndarray, **wholes: tuple[int, ...]) -> LookedTrial:
    return LookedTrial(**vars(trial), marks=marks, **wholes)
