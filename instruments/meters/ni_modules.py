"""Which NI module reads what, and the limits of the 9237's bridges."""

from collections.abc import Sequence

from ..slow_channels import MeterChannel

MODULES_FOR = {
    "voltage": ("9215", "9234"),
    "bridge": ("9237",),
    "strain": ("9237",),
    "thermocouple": ("9211", "9213"),
}
BRIDGE_RANGE_V_PER_V = 0.025
_EXCITATIONS_V = (2.5, 3.3, 5.0, 10.0)
_MOST_EXCITATION_W = 0.150
# Of the 9944 and the 9945, which complete a quarter bridge.
_COMPLETIONS_OHM = (120, 350)


def excitation_v(wanted: MeterChannel) -> float:
    return wanted.excitation_v or _EXCITATIONS_V[0]


def check_bridges(channels: Sequence[MeterChannel]) -> None:
    """Of those on one module."""
    first, power_w = channels[0], 0.0
    for wanted in channels:
        if excitation_v(wanted) not in _EXCITATIONS_V:
            raise ValueError(f"{wanted.name}: excitation_v on an NI 9237 is 2.5, 3.3, 5 or 10")
        if excitation_v(wanted) != excitation_v(first):
            raise ValueError(f"{first.name} and {wanted.name} are on one module, so they share excitation_v")
        if wanted.bridge == "quarter" and wanted.gauge_ohm not in _COMPLETIONS_OHM:
            raise ValueError(f"{wanted.name}: a quarter bridge on an NI 9237 has 120 or 350 as gauge_ohm")
        # A full bridge has two legs of two gauges each across the supply, and the others one leg.
        power_w += excitation_v(wanted) ** 2 / (wanted.gauge_ohm * (1 if wanted.bridge == "full" else 2))
    if power_w > _MOST_EXCITATION_W:
        raise ValueError(
            f"the bridges on the module of {first.name} would draw {1000 * power_w:.0f} mW, and an NI 9237 "
            f"supplies {1000 * _MOST_EXCITATION_W:.0f} mW. Lower excitation_v"
        )
