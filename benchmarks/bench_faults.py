"""The whole runner on a bench where everything goes wrong: wires, relays, leads and patches."""

import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np

from loadstep.acquisition import open_run, plan_template
from loadstep.acquisition.running import run_plan
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.instruments import InstrumentError, Timing
from loadstep.sim import FAULTS, LASTING_FAULTS, FrpBeam
from loadstep.sim.specimen import STEP_INTERVAL_H

from .figures import Figure


def measure(scratch: Path) -> Iterator[Figure]:
    # Interference is truly on the leads, so it is rightly stored, but could not be told from a fault here.
    with patch("loadstep.sim.specimen.leads.INTERFERENCE_CHANCE", 0):
        yield from _trials(scratch)


def _trials(scratch: Path) -> Iterator[Figure]:
    sweeps = wrong = struck = stops = 0
    started_s = time.perf_counter()
    for seed in range(3):
        plan, out, site = scratch / f"{seed}.toml", scratch / f"{seed}.h5", SimulatedSite()
        text = plan_template(seed=seed)
        # The first round of the baseline is where each patch is learnt, so it is taken on a sound bench.
        plan.write_text(
            text.partition('[[steps]]\nname = "6kN"')[0].replace("repeats = 10", "repeats = 1")
            + f"[simulation]\nseed = {seed}\n"
        )
        run_plan(plan, out, site=site, assume_yes=True)
        chances = ", ".join(f"{name} = 0.04" for name in {**FAULTS, **dict.fromkeys(LASTING_FAULTS)})
        plan.write_text(f"{text}faults = {{ {chances} }}\n")
        is_finished = False
        while not is_finished:
            try:
                with patch("loadstep.acquisition.running.bench.INSTANT", Timing(reply_s=0.25, pace=0)):
                    is_finished = run_plan(plan, out, site=site, assume_yes=True) == "finished"
            except InstrumentError:
                stops += 1
            struck += len(site.bench.struck) if site.bench else 0
        run, beam = open_run(out), FrpBeam(seed=seed)
        steps = {step.name: (index, step.planned_load_kn or 0) for index, step in enumerate(run.steps)}
        for sweep in run.sweeps:
            spectra, (index, load_kn) = run.spectra([sweep]), steps[sweep.step]
            conditions = (spectra.frequency_hz, load_kn, beam.ambient_c(index, sweep.repeat))
            expected_ohm = beam.measure(
                int(sweep.sensor) - 1,
                *conditions,
                np.random.default_rng(0),
                elapsed_h=index * STEP_INTERVAL_H,
            )
            # Noise is 0.1 % of |Z|, in each of the two.
            wrong += bool(np.abs(spectra.impedance_ohm / expected_ohm - 1).max() > 0.01)
            sweeps += 1
    yield Figure(f"Faults struck over {sweeps} sweeps", struck, "")
    yield Figure("Sweeps stored wrong or under the wrong sensor", wrong, "", "0")
    yield Figure("Times that the run stopped with the fault named, and was resumed", stops, "")
    yield Figure("Time for all of it", time.perf_counter() - started_s, "s")
