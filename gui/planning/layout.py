"""Which keys the form shows, and in what words. All others are edited in the text."""

from collections.abc import Callable
from typing import Any, get_args

from ...acquisition.geometry import AXES, Face
from ...acquisition.plans.draft import PlanDraft
from ...acquisition.plans.model import Mode
from ...instruments import Switch34970A
from ...instruments.slow_channels import BridgeKind, ThermocoupleKind, TransducerKind
from .fields import SIDES, Choices, PlanField

_ADDRESS_TIP = (
    "GPIB: GPIB0::17::INSTR\nLAN: TCPIP0::HOST::INSTR\nLAN, 4294A: TCPIP0::HOST::5025::SOCKET\n"
    "RS-232: ASRL3::INSTR"
)
_ADAPTER_TIP = "The serial port or host name of a Prologix adapter, if the bus is reached through one."
_YES_NO = {"yes": True, "no": False}


def _text(path: str, name: str, **options: Any) -> PlanField:
    return PlanField(tuple(path.split(".")), name, **options)


def _number(path: str, name: str, unit: str = "", **options: Any) -> PlanField:
    return _text(path, name, unit=unit, kind="number", **options)


def _same(*names: str) -> Choices:
    return {name: name for name in names}


def _has(key: str) -> Callable[[PlanDraft], object]:
    return lambda draft: draft.get(key)


def _sensor_is(*kinds: str) -> Callable[[PlanDraft], object]:
    return lambda draft: any(str(kind).lower() in kinds for kind in draft.column("readings", "sensor"))


def _place(key: str) -> tuple[PlanField, ...]:
    return (
        *(
            _number("position_m", name, "m", axis=n, is_wanted=lambda draft, n=n: n < draft.axis_count(key))
            for n, name in enumerate(AXES)
        ),
        _text("face", "Face", choices={"": None, **_same(*get_args(Face))}),
    )


def _side(axis: int, name: str) -> PlanField:
    return PlanField(SIDES, name, "m", "number", axis=axis, is_wanted=lambda draft: axis < len(draft.sides))


def _points(key: str, name: str) -> PlanField:
    tip = "For the drawing. On a beam: 0.1; 2.9\nOn a slab, x and y of each: 0.1 0.1; 1.9 0.1"
    return _text(f"specimen.{key}", name, unit="m", kind="points", example="optional", tip=tip)


def _meter_names(draft: PlanDraft) -> Choices:
    return {"(typed)": None, **_same(*(str(name) for name in draft.column("meters", "name") if name))}


def _has_both_kinds(draft: PlanDraft) -> object:
    return draft.get("sensors") and draft.get("accelerometers")


SHAPES = ("Beam", "Slab or wall", "Column or block")
TEST = (
    _text("title", "Title"),
    _text("test.specimen", "Specimen", example="optional"),
    _text("test.project", "Project", example="optional"),
    _text("test.operator", "Operator", example="optional"),
    _text(
        "mirror",
        "Mirror folder",
        kind="path",
        example="optional",
        tip="On a second disk. It gets a copy of the run after each step.",
    ),
)
SHAPE = (
    _side(0, "Length, x"),
    _side(1, "Width, y"),
    _side(2, "Height, z"),
    _points("supports_m", "Supports"),
    _points("load_points_m", "Load points"),
)
PATCHES = (
    _text("name", "Name"),
    *_place("sensors"),
    _number("channel", "Channel", is_wanted=_has("switch"), tip="Of the switch. 101 is the first in slot 1."),
    _number("capacitance_nf", "Capacitance", "nF", example="optional", tip="Lets swapped leads be noticed."),
)
ACCELEROMETERS = (
    _text("name", "Name"),
    *_place("accelerometers"),
    _text("channel", "Channel", tip="As NI MAX names it."),
    _number("sensitivity_mv_per_g", "Sensitivity", "mV/g", tip="From the sensor's calibration sheet."),
    _number("gain", "Gain", tip="Of the conditioner."),
)
READINGS = (
    _text("name", "Name"),
    _text("unit", "Unit"),
    _text("meter", "Read by", choices=_meter_names, tip="Without a meter, you type it at each step."),
    _text("channel", "Channel", is_wanted=_has("meters"), tip="Such as 201 or cDAQ1Mod2/ai0."),
    _text("sensor", "Sensor", choices=_same(*get_args(TransducerKind)), is_wanted=_has("meters")),
    _number("scale", "Scale", is_wanted=_sensor_is("voltage", "bridge"), tip="Units for each V or mV/V."),
    _text("excitation_channel", "Supply channel", is_wanted=_sensor_is("bridge"), tip="On a mainframe."),
    _number("gauge_factor", "Gauge factor", is_wanted=_sensor_is("strain")),
    _number("gauge_ohm", "Gauge", "Ω", is_wanted=_sensor_is("strain")),
    _text("bridge", "Bridge", choices=_same(*get_args(BridgeKind)), is_wanted=_sensor_is("strain")),
    _text(
        "thermocouple",
        "Type",
        choices=_same(*get_args(ThermocoupleKind)),
        is_wanted=_sensor_is("thermocouple"),
    ),
)
USUAL_READINGS = {
    "Deflection": "mm",
    "Crack width": "mm",
    "Strain": "µm/m",
    "Load": "kN",
    "Temperature": "°C",
}
METERS = (
    _text("name", "Name"),
    _text("model", "Model", choices=_same(*Switch34970A.mainframes, "NI")),
    _text("resource", "Address", example="none for NI, or for the switch's own meter", tip=_ADDRESS_TIP),
    _text("prologix", "Prologix adapter", example="none", tip=_ADAPTER_TIP),
)
STEPS = (
    _text("name", "Name"),
    _number("load_kn", "Load", "kN"),
    _number("displacement_mm", "Displacement", "mm", tip="In place of a load."),
    _number(
        "cycles", "Cycles", goes_with=("load_kn", "displacement_mm"), tip="Times that the load is applied."
    ),
    _text("unload", "Measured", choices={"unloaded": True, "under load": False}),
    _number("every_min", "Every", "min", tip="With a count: measure unattended, by the clock."),
    _number("count", "Count", tip="Of the measurements by the clock."),
    _text("impedance", "Sweep", choices=_YES_NO, is_wanted=_has_both_kinds, tip="The patches."),
    _text("vibration", "Record", choices=_YES_NO, is_wanted=_has_both_kinds, tip="The accelerometers."),
)
ANALYZER = (
    _text("analyzer.model", "Model", choices=_same("4294A", "E4990A", "4192A")),
    _text("analyzer.resource", "Address", tip=_ADDRESS_TIP),
    _text("analyzer.prologix", "Prologix", example="none", tip=_ADAPTER_TIP),
)
SWITCH = (
    _text(
        "switch.model", "Model", choices={"none: I move the leads": None, **_same(*Switch34970A.mainframes)}
    ),
    _text("switch.resource", "Address", is_wanted=_has("switch"), tip=_ADDRESS_TIP),
    _text("switch.prologix", "Prologix", is_wanted=_has("switch"), example="none", tip=_ADAPTER_TIP),
    *(
        _number(
            f"switch.{kind}_channel",
            f"{kind.title()} channel",
            is_wanted=_has("switch"),
            example="none",
            tip="Two spare channels, one open and one shorted, correct for the switch and leads.",
        )
        for kind in ("open", "short")
    ),
)
SWEEP = (
    _number("sweep.start_hz", "From", "Hz"),
    _number("sweep.stop_hz", "To", "Hz"),
    _number("sweep.step_hz", "Step", "Hz", example="or points"),
    _number("sweep.points", "Points", example="or a step"),
    _number("sweep.level_v", "Level", "V"),
    _number("sweep.precision", "Precision", tip="1 is the fastest, and 5 the most precise."),
    _number("sweep.baseline_repeats", "Baseline sweeps", tip="Verdicts need 3, and get sharper with more."),
    _number("sweep.repeats", "Sweeps a step"),
    _text(
        "sweep.mode",
        "Mode",
        choices=_same(*get_args(Mode)),
        example="full",
        tip="full sees the smallest damage.\n"
        "quick-first judges a tenth of the points before the full sweeps.\n"
        "quick takes full sweeps only where something changed.",
    ),
)
DAQ = (
    _text("daq.module", "NI module", choices=_same("9234", "9215"), tip="A 9234 powers IEPE sensors."),
    _number("daq.sample_rate_hz", "Sample rate", "Hz"),
    _number("daq.duration_s", "Duration", "s"),
    _text("daq.excitation", "Excitation", choices=_same("ambient", "shaker", "hammer")),
    _number(
        "daq.trigger_g",
        "Trigger",
        "g",
        is_wanted=lambda draft: draft.get("daq", "excitation") == "hammer" or draft.get("daq", "trigger_g"),
    ),
    _number("daq.baseline_repeats", "Baseline recordings"),
    _number("daq.repeats", "Recordings a step"),
)
SIMULATOR = (
    _number("simulation.failure_load_kn", "Fails at", "kN"),
    _text("simulation.realtime", "Speed", choices={"at once": False, "as real instruments": True}),
)
