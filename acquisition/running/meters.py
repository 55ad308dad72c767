"""Opens the meters of a plan."""

from collections.abc import Callable
from typing import cast

from ...instruments import Meter, meter_class
from ..plans import Connection
from ..plans.meters import MeteredPlan, is_in_switch, meter_channels
from .bench import Bench


def open_meter(bench: Bench, plan: MeteredPlan, name: str) -> Meter:
    """The bench keeps it under the role "meter NAME"."""
    meter = next(meter for meter in plan.meters if meter.name == name)
    role, channels = f"meter {name}", meter_channels(plan, meter)
    driver = cast(Callable[..., Meter], meter_class(meter.model))
    if plan.switch and is_in_switch(plan, meter):
        return bench.connect(
            role, lambda _: driver, plan.switch, channels=channels, switch_channels=plan.switch_channels
        )
    if meter.resource:
        connection = Connection.model_construct(**meter.model_dump(include=set(Connection.model_fields)))
        return bench.connect(role, lambda _: driver, connection, channels=channels)
    return bench.open(role, lambda: driver(channels))
