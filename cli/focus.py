"""The options with which `analyze`, `report` and `export` narrow what is judged."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..analysis import Focus

Band = tuple[float, float] | None
SweepBand = Annotated[
    Band, typer.Option("--band-hz", metavar="LOW HIGH", help="Judge the sweeps within this band only.")
]
VibrationBand = Annotated[
    Band,
    typer.Option(
        "--vibration-band-hz", metavar="LOW HIGH", help="Judge the vibration within this band only."
    ),
]
DroppedModes = Annotated[
    list[float] | None,
    typer.Option("--drop-mode-hz", metavar="HZ", help="Leave out the mode at this frequency. Repeatable."),
]
RawLatent = Annotated[
    bool, typer.Option("--raw-latent", help="Leave the weather in the latent maps, as the paper does.")
]


def focus_of(sweep_band_hz: Band, vibration_band_hz: Band, dropped_modes_hz: list[float] | None) -> "Focus":
    from ..analysis import Focus

    for option, band_hz in (("--band-hz", sweep_band_hz), ("--vibration-band-hz", vibration_band_hz)):
        if band_hz and not 0 <= band_hz[0] < band_hz[1] < math.inf:
            raise typer.BadParameter("give the lower frequency, then the higher, in Hz", param_hint=option)
    if not all(0 < hz < math.inf for hz in dropped_modes_hz or ()):
        raise typer.BadParameter("give the mode's frequency in Hz", param_hint="--drop-mode-hz")
    return Focus(sweep_band_hz, vibration_band_hz, tuple(sorted(dropped_modes_hz or ())))
