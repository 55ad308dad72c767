"""A hammer test's frequency responses, with their coherence."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...drawing.responses import ResponsePair
from ...frequency_response import FrequencyResponse
from ...thinning import envelope
from .canvas import key, legend, panels, styled
from .labels import short
from .scales import log_ticks
from .spectra import BASELINE_LINE, LATEST_LINE
from .vibration import MOST_CHANNELS

_WEAK = {"facecolor": "#e8ebee", "linewidth": 0}


@styled()
def response_figure(pair: ResponsePair) -> Figure:
    """For each accelerometer, the latest response of the `pair` over the baseline's."""
    latest = pair.latest
    channels = latest.channels[:MOST_CHANNELS]
    height_in = 1.2 if len(channels) < 3 else 0.72
    figure, axes = panels(2 * len(channels), height_in, columns=2, left_in=0.7, gap_in=(0.6, 0.4))
    entries: dict[str, Artist] = {}
    for row, (magnitude, coherence) in enumerate(zip(axes[::2], axes[1::2], strict=True)):
        for response, line in ((latest, LATEST_LINE), (pair.baseline, BASELINE_LINE)):
            if response:
                _draw_response(magnitude, coherence, response, row, line)
                entries[f"step {short(response.step, 1.5)}"] = key(**line)
        name = short(channels[row], 1.2)
        magnitude.set(title=f"{name}: magnitude", ylabel=short(latest.units[row], 0.6), yscale="log")
        log_ticks(magnitude.yaxis, 4, ".0e")
        coherence.set(title=f"{name}: coherence", ylim=(0, 1.05), yticks=[0, 0.5, 1])
        for panel in (magnitude, coherence):
            panel.set_xlim(0, latest.frequency_hz[-1])
            if pair.weak_band_hz:
                panel.axvspan(*pair.weak_band_hz, **_WEAK, zorder=0)
                entries["too little force"] = Patch(**_WEAK)
    for panel in axes[-2:]:
        panel.set_xlabel("Frequency (Hz)")
    legend(figure, entries)
    return figure


def _draw_response(
    magnitude: Axes, coherence: Axes, response: FrequencyResponse, row: int, line: dict[str, Any]
) -> None:
    # A dead channel has nothing to draw on a logarithmic axis.
    if (sizes := np.abs(response.response[row])).any():
        magnitude.plot(*envelope(response.frequency_hz, sizes), **line)
    if response.coherence is not None:
        coherence.plot(*envelope(response.frequency_hz, response.coherence[row]), **line)
