"""Which points a patch's next quick look measures. It follows from the run, so a resume finds the same."""

from ...looks import LookShape, Mask, choose_points, still_suit
from ...storage import Ledger, Run


def look_points(run: Run, ledger: Ledger, step: str, sensor: str, shape: LookShape) -> Mask | None:
    """None while the patch's series has no whole sweep to choose from."""
    series = sensor, ledger.baseline_of(step, sensor)
    sweeps = [sweep for sweep in run.sweeps if sweep.series == series]
    wholes = [sweep for sweep in sweeps if sweep.is_whole]
    if not wholes:
        return None
    spectra = run.spectra([wholes[0], wholes[-1]], corrected=False)
    if spectra.impedance_ohm is None:
        return None
    frequency_hz, (first_ohm, newest_ohm) = spectra.frequency_hz, spectra.impedance_ohm
    fresh = choose_points(frequency_hz, newest_ohm, shape)
    # The weather's effect is learnt at the points that were measured, so they stay for as long as they suit.
    looks = [sweep for sweep in sweeps if not sweep.is_whole and sweep.points == fresh.sum()]
    last = run.spectra(looks[-1:]).is_measured if looks else None
    kept = choose_points(frequency_hz, first_ohm, shape) if last is None else last[0]
    return kept if still_suit(kept, fresh, frequency_hz, newest_ohm) else fresh
