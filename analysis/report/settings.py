"""Settings in words. A run stores them under the plan's keys and the instruments' own mnemonics."""

from collections.abc import Mapping
from typing import Any

# A key names its unit at its end.
_UNITS = {
    "_mv_per_g": "mV/g",
    "_mv_per_n": "mV/N",
    "_n": "N",
    "_m": "m",
    "_hz": "Hz",
    "_s": "s",
    "_v": "V",
    "_a": "A",
    "_g": "g",
    "_nf": "nF",
    "_percent": "%",
    "_percent_per_k": "%/K",
    "_percent_per_day": "% a day",
    "_c": "°C",
}
# A mnemonic's key among those of `_LABELS`, which gives its unit too.
_MNEMONICS = {
    # The 4294A
    "TRGS": "trigger",
    "SWPP": "swept_quantity",
    "MEAS": "measured_quantity",
    "TRAC": "trace_read",
    "POWMOD": "signal_set_as",
    "POWE": "level_v",
    "BWFACT": "precision",
    "PAVER": "point_averaging",
    "AVER": "sweep_averaging",
    "PDELT": "delay_before_each_point_s",
    "SDELT": "delay_before_each_sweep_s",
    "DCO": "DC_bias",
    # The E4990A
    ":TRIG:SOUR": "trigger",
    ":TRIG:POIN": "trigger_for_each_point",
    ":INIT1:CONT": "always_ready_for_a_trigger",
    ":SENS1:SWE:DIR": "sweep_direction",
    ":CALC1:PAR:COUN": "traces",
    ":CALC1:PAR1:DEF": "first_trace",
    ":CALC1:PAR2:DEF": "second_trace",
    ":CALC1:PAR1:SEL;:CALC1:MATH:FUNC": "arithmetic_on_the_first_trace",
    ":CALC1:PAR2:SEL;:CALC1:MATH:FUNC": "arithmetic_on_the_second_trace",
    ":SOUR1:MODE": "signal_set_as",
    ":SOUR1:ALC": "automatic_level_control",
    ":SOUR1:VOLT": "level_v",
    ":SENS1:APER": "precision",
    ":SENS1:AVER:STAT": "point_averaging",
    ":CALC1:AVER": "sweep_averaging",
    ":SOUR:BIAS:STAT": "DC_bias",
}
# Where a key alone would not tell a reader what it is.
_LABELS = {
    "resource": "address",
    "start_hz": "from",
    "stop_hz": "to",
    "step_hz": "in steps of",
    "level_v": "signal level",
    "precision": "precision, from 1 (fast) to 5 (slow)",
    "baseline_repeats": "repeats in the baseline",
    "repeats": "repeats in later steps",
    "max_open_nf": "a lead counts as open below",
    "quick_share": "share of the points in a quick look",
    "baseline_full_sweeps": "full sweeps in the baseline",
    "open_channel": "channel left open",
    "short_channel": "channel that is shorted",
    "segments": "segments in a sweep",
    "worst_seam_percent": "largest mismatch between segments",
    "compensation": "analyzer's own compensation",
    "frequencies": "at frequencies",
    "codes": "measuring mode",
    "retries": "stretches that were read again",
    "range_v": "input range",
    "iepe_current_a": "sensors' supply (IEPE)",
    "acquisition_rate_hz": "converter's rate",
    "decimation": "samples filtered into one",
    "passband_hz": "usable up to",
    # The verdicts' limits
    "false_sign_rate": "share of sound measurements that may show a sign",
    "false_alarm_rate": "share of sound tests that may alarm",
    "fewest_baseline_count": "fewest baseline measurements",
    "drift_percent": "drift of a sound patch",
    "common_drift_percent": "most drift that all patches may share",
    "weather_percent": "shift on an ordinary day",
    "most_unevenness": "most uneven part of a shift by warmth",
    "weather_misfit": "share of a day's response that is its own",
    "shift_per_capacitance": "typical shift for a rise in capacitance",
    "shift_percent_per_k": "typical shift with warmth",
    "debonded_capacitance_percent": "rise in capacitance of a debonded patch",
    "broken_capacitance_percent": "fall in capacitance of a broken patch",
    "lone_sweep_ratio": "times its limit at which one sweep confirms",
    "jump_ratio": "times the recent growth that makes a jump",
}
_HP4192A_SET_UP = "ANBNA1B1C2R8W0T3F1D0I0ZO0ZS0"
_REPLIES = {
    "trigger": {"INT": "internal", "BUS": "by the computer"},
    "swept_quantity": {"FREQ": "frequency"},
    "measured_quantity": {"COMP": "complex impedance"},
    "signal_set_as": {"VOLT": "a voltage"},
    "sweep_direction": {"UP": "upwards"},
    "first_trace": {"R": "resistance"},
    "second_trace": {"X": "reactance"},
    "arithmetic_on_the_first_trace": {"NORM": "none"},
    "arithmetic_on_the_second_trace": {"NORM": "none"},
    "adapter": {"OFF": "none", "NONE": "none", "M1": "1 m extension", "M2": "2 m extension"},
    "frequencies": {"FIXED": "preset", "FIX": "preset", "USER": "of the sweep"},
    # The 4192A's set-up, and then its speed.
    "codes": {
        f"{_HP4192A_SET_UP}{code}": f"magnitude and phase, series circuit, automatic range, {speed}"
        for code, speed in (("V0H1", "high speed"), ("V0H0", "normal speed"), ("V1H0", "averaged"))
    },
}


def in_words(table: Mapping[str, Any]) -> dict[str, str]:
    """Each setting's label, and its value with its unit."""
    return {label_of(name): text_of(value, name) for name, value in table.items() if value is not None}


def label_of(name: str) -> str:
    name = _MNEMONICS.get(name, name)
    return _LABELS.get(name) or name.removesuffix(_suffix(name)).replace("_", " ")


def unit_of(name: str) -> str:
    """With a space before it, or empty."""
    suffix = _suffix(_MNEMONICS.get(name, name))
    return f" {_UNITS[suffix]}" if suffix else ""


def text_of(value: Any, name: str = "") -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:.10g}{unit_of(name)}"
        case dict():
            return ", ".join(f"{label} {text}" for label, text in in_words(value).items()) or "none"
        case [int() | float() as low, int() | float() as high] if name == "bands_hz":
            return f"{low:.10g} to {text_of(high, name)}"
        case list() | tuple():
            return "; ".join(text_of(item, name) for item in value) or "none"
    return _REPLIES.get(_MNEMONICS.get(name, name), {}).get(str(value), str(value))


def _suffix(name: str) -> str:
    return next((suffix for suffix in _UNITS if name.endswith(suffix)), "")
