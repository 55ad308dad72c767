"""What `check` says of the readings, and of the instruments' calibration."""

from collections.abc import Iterator
from datetime import date

from ....instruments import InstrumentError
from ...plans import Plan
from ..bench import Bench
from ..meters import open_meter
from ..sources import CheckResult

# Makers state their accuracy for a year, and most laboratories recalibrate as often.
_CALIBRATION_LASTS_DAYS = 365


def check_readings(plan: Plan, bench: Bench) -> Iterator[CheckResult]:
    """Reads each meter of the `plan` once, on the `bench`, and gives a result for each reading."""
    values: dict[str, float | str] = {}
    for meter in plan.meters:
        try:
            scan = open_meter(bench, plan, meter.name).read()
            values |= scan.values | scan.faults
        except InstrumentError as error:
            yield CheckResult("FAILED", f"meter {meter.name}", str(error))
    for reading in plan.readings:
        subject, value = f"reading {reading.name}", values.get(reading.name)
        channel = reading.reading_channel()
        what = channel.kind.replace("_", " ")
        if reading.meter is None:
            yield CheckResult("ok", subject, f"Typed at each step, in {reading.unit} ({what}).")
        elif isinstance(value, str):
            yield CheckResult("FAILED", subject, f"Channel {reading.channel}: {value}. Check its wiring.")
        elif value is not None:
            zero = ", to be zeroed at the baseline" if reading.is_zeroed else ""
            yield CheckResult("ok", subject, f"{channel.spoken(value)} ({what}){zero}.")


def check_calibrations(plan: Plan) -> Iterator[CheckResult]:
    """For each calibration date in the `plan`, a result: a warning if over a year old or still to come."""
    for name, day in plan.calibrations.items():
        age_days = (date.today() - date.fromisoformat(day)).days
        if age_days < 0:
            yield CheckResult("warning", "calibration", f"{name}: {day} is still to come. Correct the plan.")
        elif age_days > _CALIBRATION_LASTS_DAYS:
            yield CheckResult("warning", "calibration", f"{name}: {day}, over a year ago.")
        else:
            yield CheckResult("ok", "calibration", f"{name}: {day}.")
