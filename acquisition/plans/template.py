"""The commented plans that `loadstep init` writes."""

import textwrap
from importlib.resources import files
from string import Template

from ...instruments import analyzer_class
from ..errors import InputError
from .model import Mode
from .reading import parse_plan
from .schedule import sentence_of_durations

EXAMPLES = ("frp", "viaduct")
_LOADS_KN = (0, 6, 14, 16, 25.6, 26.3, 31.3, 32, 38, 44, 47.9, 53.4, 63.8, 70, 85.5, 92, 94)
_DAQ = """\
[daq]
module = "9234"   # 9234 powers IEPE sensors; 9215 reads volts from a conditioner
sample_rate_hz = 512
duration_s = 32
excitation = "ambient"   # or "shaker", or "hammer" with trigger_g = 0.5
baseline_repeats = 10
repeats = 1
"""
_ACCELEROMETER = """
[[accelerometers]]
name = "A{number}"
channel = "cDAQ1Mod1/ai{input}"
position_m = {position_m}
sensitivity_mv_per_g = 1000   # take it from the sensor's calibration sheet
"""


def plan_template(
    example: str = "frp",
    analyzer: str = "4294A",
    *,
    vibration: bool = False,
    seed: int = 0,
    mode: Mode = "full",
) -> str:
    """The commented text of one of the EXAMPLES.

    `example` is its name, `analyzer` a model, `mode` the sweep's and `seed` the simulated specimen's.
    `vibration` puts accelerometers on the beam.
    """
    if example.lower() not in EXAMPLES:
        raise InputError(f"There is no example {example!r}. Choose {' or '.join(EXAMPLES)}.")
    try:
        analyzer_class(analyzer)
    except ValueError as error:
        raise InputError(str(error)) from None
    positions_m = (0.25, 0.55, 0.85, 1.15) if vibration else (0.55,)
    daq = _DAQ + "".join(
        _ACCELEROMETER.format(number=i + 1, input=i, position_m=at) for i, at in enumerate(positions_m)
    )
    values = {
        "model": analyzer,
        "resource": "GPIB0::17::INSTR",
        "seed": seed,
        "mode": mode,
        "sensors": "\n".join(
            f'[[sensors]]\nname = "{n}"\nposition_m = {0.16 * n - 0.085:.3f}\nchannel = {100 + n}\n'
            for n in range(1, 10)
        ),
        "vibration": daq if vibration else _commented(daq),
        "steps": "\n".join(
            f'[[steps]]\nname = "{f"{load_kn}kN" if load_kn else "baseline"}"\nload_kn = {load_kn}\n'
            for load_kn in _LOADS_KN
        ),
    }
    template = Template(files(__package__ or "").joinpath(f"{example.lower()}.toml").read_text("utf-8"))
    duration = sentence_of_durations(parse_plan(template.substitute(values, duration="")))
    return template.substitute(values, duration=_commented(textwrap.fill(duration, 110)))


def _commented(text: str) -> str:
    return textwrap.indent(text, "# ")
