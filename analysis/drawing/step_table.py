"""What the plots need of each step, as arrays. A growing run's earlier steps are worked out only once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from ...acquisition import Recording, Step, Sweep
from ..verdicts import MeasurementVerdict

Floats = NDArray[np.floating]
# A step with its sweeps and its recordings.
StepContents = tuple[Step, Sequence[Sweep], Sequence[Recording]]


@dataclass(frozen=True)
class StepTable:
    """[step], and NaN where a step has no such value."""

    # As typed, measured or planned; and as typed or measured.
    load_kn: Floats
    applied_load_kn: Floats
    # Of its first measurement, since 1970. The step's own time may be only that of an import.
    time_s: Floats
    # [step, channel]
    readings: Floats
    peak_readings: Floats
    # [step, patch]: the mean over the step's sweeps.
    rmsd_percent: Floats

    @classmethod
    def of(
        cls,
        steps: Sequence[StepContents],
        channels: Sequence[str],
        patches: Sequence[str],
        verdicts: Mapping[int, MeasurementVerdict],
    ) -> "StepTable":
        def by_channel(tables: list[dict[str, float]]) -> Floats:
            rows = [[table.get(name) for name in channels] for table in tables]
            return np.array(rows, float).reshape(len(steps), len(channels))

        rmsd_percent = [_mean_rmsd_percent(sweeps, patches, verdicts) for _, sweeps, _ in steps]
        return cls(
            load_kn=np.array([step.load_kn for step, _, _ in steps], float),
            applied_load_kn=np.array([step.applied_load_kn for step, _, _ in steps], float),
            time_s=np.array([_first_time_s(*sweeps[:1], *recordings[:1]) for _, sweeps, recordings in steps]),
            readings=by_channel([step.readings for step, _, _ in steps]),
            peak_readings=by_channel([step.peak_readings for step, _, _ in steps]),
            rmsd_percent=np.reshape(rmsd_percent, (len(steps), len(patches))),
        )

    def after(self, earlier: "StepTable", count: int) -> "StepTable":
        """The first `count` steps of `earlier`, and then these."""
        pairs = ((getattr(earlier, field.name), getattr(self, field.name)) for field in fields(self))
        return StepTable(*(np.concatenate([old[:count], new]) for old, new in pairs)) if count else self


def _first_time_s(*measurements: Sweep | Recording) -> float:
    times = (measurement.time_utc for measurement in measurements)
    return min((datetime.fromisoformat(time).timestamp() for time in times if time), default=np.nan)


def _mean_rmsd_percent(
    sweeps: Sequence[Sweep], patches: Sequence[str], verdicts: Mapping[int, MeasurementVerdict]
) -> list[float]:
    found: dict[str, list[float]] = {patch: [] for patch in patches}
    for sweep in sweeps:
        if (verdict := verdicts.get(sweep.sequence)) and verdict.details.rmsd_percent is not None:
            found[sweep.sensor].append(verdict.details.rmsd_percent)
    return [sum(values) / len(values) if values else np.nan for values in found.values()]
