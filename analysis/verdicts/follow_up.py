"""Which patches to sweep in full once a step's quick looks are judged."""

from ...acquisition import Run
from .decide import SIGNS
from .results import SensorVerdict, Verdicts


def most_changed_first(verdicts: Verdicts, step: str) -> tuple[str, ...]:
    return tuple(patch.sensor for patch in verdicts.steps[step].ranking)


def worth_sweeping(run: Run, verdicts: Verdicts, step: str) -> tuple[str, ...]:
    """Those whose look left a doubt, or shows a change that their last whole sweep did not."""
    kinds = verdicts.steps[step].kinds
    patches = kinds["impedance"].sensors if "impedance" in kinds else ()
    last_whole = {sweep.sensor: sweep.sequence for sweep in run.sweeps if sweep.is_whole}
    return tuple(
        patch.sensor
        for patch in patches
        if not patch.is_judged
        or patch.status == "unconfirmed"
        or (patch.status in SIGNS and _is_news(patch, verdicts, last_whole.get(patch.sensor, -1)))
    )


def _is_news(patch: SensorVerdict, verdicts: Verdicts, last_whole: int) -> bool:
    before = verdicts.sweeps.get(last_whole)
    if patch.trend == "jumped" or before is None or before.status != "changed":
        return True
    then, now = before.evidence.change_percent, patch.evidence and patch.evidence.change_percent
    return not (then and now) or now.low > then.high or now.high < then.low
