"""A slab with 3 x 3 patches: whether the region named holds the damage, and how much of the slab it takes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from loadstep.acquisition.geometry import Specimen
from loadstep.analysis.verdicts.locate import locate
from loadstep.sim.specimen import Slab

from .figures import Figure
from .verdict_trials import loaded_trial, seeds

LOADS_KN = (6, 20, 35, 50, 65, 80)
POINTS = 901


def measure(scratch: Path) -> Iterator[Figure]:
    are_held, shares, errors_m = [], [], []
    for slab in map(Slab, seeds(20, block=23)):
        positions_m = list(zip(slab.positions_m, slab.across_m, strict=True))
        judged = replace(loaded_trial(slab, LOADS_KN, POINTS), positions_m=positions_m).judge(scratch)
        # A trial has no plan, and so no size: the last step's verdicts are placed again, with the slab's.
        patches = list(judged.verdicts.steps.values())[-1].kinds["impedance"].sensors
        place = locate(patches, Specimen((slab.length_m, slab.width_m)))
        low_m, high_m = np.array(place.range_m) if place else np.full((2, 2), np.nan)
        are_held.append(bool(np.all((low_m <= slab.damage_origin_m) & (slab.damage_origin_m <= high_m))))
        shares.append(round(100 * np.prod(high_m - low_m) / (slab.length_m * slab.width_m), 6))
        errors_m.append(
            np.linalg.norm(np.subtract(place.position_m, slab.damage_origin_m)) if place else np.inf
        )
    yield Figure(
        "regions that hold the origin of the damage", sum(are_held), f"of {len(are_held)}", "18 of 20"
    )
    yield Figure("largest region", float(np.nanmax(shares)), "% of the slab", "at most 25")
    yield Figure("median region", float(np.nanmedian(shares)), "% of the slab")
    yield Figure("median distance from the origin of the damage", float(np.median(errors_m)), "m")
