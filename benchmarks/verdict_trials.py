"""Whole tests on both simulated specimens, written as run files.

The method was developed on seeds below 5000. LOADSTEP_BENCH_SEED picks the first seed here, and
LOADSTEP_BENCH_QUICK=1 takes a quarter of the specimens.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from loadstep.acquisition import Position, Run, RunWriter, extend_run, open_run
from loadstep.analysis.verdicts import Judge, Verdicts
from loadstep.sim.specimen import PAPER_LOADS_KN, STEP_INTERVAL_H, BeamPatch, FrpBeam, Rod

IS_QUICK = bool(os.environ.get("LOADSTEP_BENCH_QUICK"))
FIRST_SEED = int(os.environ.get("LOADSTEP_BENCH_SEED", "7000"))
MODELS = {"beam": BeamPatch, "rod": Rod}
PATCHES, STEPS, BASELINE_REPEATS = 9, 16, 10
SWING_K = 4
_START = datetime(2025, 1, 6, tzinfo=UTC)


def seeds(count: int, block: int = 0) -> range:
    """A quarter as many in quick mode. Blocks share no seed."""
    first = FIRST_SEED + 100 * block
    return range(first, first + (max(2, count // 4) if IS_QUICK else count))


@dataclass(frozen=True)
class SweepTrial:
    """Impedances, [sweep, patch, point]: the baseline's repeats, and one sweep at each later step."""

    frequency_hz: np.ndarray
    baseline_ohm: np.ndarray
    later_ohm: np.ndarray
    later_h: np.ndarray
    positions_m: Sequence[Position] = ()

    def write(self, path: Path) -> Run:
        with extend_run(path, simulated=True) as writer:
            for patch, position_m in enumerate(self.positions_m):
                writer.describe_sensor(str(patch + 1), position_m=position_m)
            steps = [(0.0, self.baseline_ohm), *zip(self.later_h, self.later_ohm[:, None], strict=True)]
            for step, (elapsed_h, repeats) in enumerate(steps):
                writer.begin_step(str(step), time_utc=clock(elapsed_h))
                for repeat, patch in np.ndindex(repeats.shape[:2]):
                    add_sweep(
                        writer, patch, step, repeat, elapsed_h, self.frequency_hz, repeats[repeat, patch]
                    )
        return open_run(path)

    def judge(self, scratch: Path) -> "Judged":
        run = self.write(scratch / "trial.h5")
        verdicts = Judge().update(run)
        later = [verdicts.sweeps[sweep.sequence] for sweep in run.sweeps if not sweep.is_baseline]
        run.path.unlink()
        status, trend, score = (
            np.reshape(column, self.later_ohm.shape[:2])
            for column in zip(*((v.status, v.trend or "", v.score or 0.0) for v in later), strict=True)
        )
        return Judged(verdicts, status, trend, score)


@dataclass(frozen=True)
class Judged:
    """The arrays are [step, patch], without the baseline."""

    verdicts: Verdicts
    status: np.ndarray
    trend: np.ndarray
    score: np.ndarray


def clock(elapsed_h: float) -> str:
    return (_START + timedelta(hours=float(elapsed_h))).isoformat()


def add_sweep(
    writer: RunWriter, patch: int, step: int, repeat: int, elapsed_h: float, hz: np.ndarray, ohm: np.ndarray
) -> None:
    values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
    writer.add_sweep(str(patch + 1), str(step), repeat, hz, values, time_utc=clock(elapsed_h))


def imposed_trial(
    model: str | Callable[..., Any],
    seed: int,
    damage_percent: np.ndarray,
    is_spanning: bool = False,
    kind: str = "damage",
) -> SweepTrial:
    """`damage_percent` is [step, patch]. The ambient is anywhere within the swing, and is not stored."""
    rng = np.random.default_rng([seed, 1])
    patches = [MODELS.get(model, model)(seed, patch=patch) for patch in range(damage_percent.shape[1])]
    baseline_k = np.resize(
        rng.uniform(-SWING_K, SWING_K, BASELINE_REPEATS if is_spanning else 1), BASELINE_REPEATS
    )
    later_k = rng.uniform(-SWING_K, SWING_K, len(damage_percent))
    later_h = STEP_INTERVAL_H * np.arange(1, len(damage_percent) + 1)
    later_ohm = [
        [
            patch.measure(rng, warming_k, elapsed_h=elapsed_h, **{kind: size / 100})
            for patch, size in zip(patches, sizes, strict=True)
        ]
        for warming_k, elapsed_h, sizes in zip(later_k, later_h, damage_percent, strict=True)
    ]
    baseline_ohm = [[patch.measure(rng, warming_k) for patch in patches] for warming_k in baseline_k]
    return SweepTrial(patches[0].frequency_hz, np.array(baseline_ohm), np.array(later_ohm), later_h)


def loaded_trial(
    beam: FrpBeam, loads_kn: Sequence[float] = PAPER_LOADS_KN[1:], points: int = 1801
) -> SweepTrial:
    """The demo's test."""
    rng, frequency_hz = np.random.default_rng([beam.seed, 1]), np.linspace(10e3, 100e3, points)

    def sweeps(load_kn: float, step: int, repeat: int) -> list[np.ndarray]:
        conditions = (load_kn, beam.ambient_c(step, repeat), rng, 0, step * STEP_INTERVAL_H)
        return [beam.measure(patch, frequency_hz, *conditions) for patch in range(PATCHES)]

    return SweepTrial(
        frequency_hz,
        np.array([sweeps(0, 0, repeat) for repeat in range(BASELINE_REPEATS)]),
        np.array([sweeps(load_kn, step, 0) for step, load_kn in enumerate(loads_kn, 1)]),
        STEP_INTERVAL_H * np.arange(1, len(loads_kn) + 1),
        beam.positions_m,
    )


def percent(flags: np.ndarray | Sequence[bool]) -> float:
    return 100 * float(np.mean(flags)) if len(flags) else np.nan
