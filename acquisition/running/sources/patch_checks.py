"""What `check` says of the analyzer, the switch and each patch."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

from ....instruments import Analyzer, Switch
from ...plans import Plan
from ...survey import describe_survey, proposed_bands_hz, survey_grid_hz
from .patches import SpotImpedance, capacitance_problem, verify_fixture, verify_open_circuit
from .source import CheckResult

# Patches of one type differ by up to the first share, and a pair reads within the second of its sum.
_SAME_TYPE = 0.25
_NEAR_THE_SUM = 0.15
_ON_OFF = {"True": "on", "False": "off", "OFF": "off"}


def check_patches(
    plan: Plan,
    switch: Switch | None,
    analyzer: Analyzer,
    connect_by_hand: Callable[[str], bool],
    surveys: bool,
) -> Iterator[CheckResult]:
    yield _compensation(analyzer.compensation())
    readings: dict[str, tuple[SpotImpedance, float]] = {}
    surveyed, settings = [], plan.sweep_settings
    for sensor in plan.sensors:
        stray_nf = 0.0
        if switch:
            stray_nf = verify_open_circuit(analyzer, switch, plan)
            switch.select(sensor.channel or 0)
        elif not connect_by_hand(sensor.name):
            yield CheckResult("warning", f"sensor {sensor.name}", "not checked: somebody has to connect it.")
            continue
        readings[sensor.name] = (SpotImpedance.read(analyzer, plan.sweep_settings.level_v), stray_nf)
        if surveys:
            spectrum = analyzer.sweep(
                survey_grid_hz(settings.frequency_hz), settings.level_v, settings.precision
            )
            level = "ok" if proposed_bands_hz(spectrum) else "warning"
            surveyed.append(CheckResult(level, f"survey of sensor {sensor.name}", describe_survey(spectrum)))
    yield from _capacitances(plan, readings)
    yield from surveyed
    if switch:
        yield CheckResult("ok", "all channels open", f"{verify_open_circuit(analyzer, switch, plan):.2g} nF")
        for kind in ("open", "short") if plan.switch and plan.switch.open_channel is not None else ():
            channel = verify_fixture(analyzer, switch, plan, kind)
            yield CheckResult("ok", f"{kind} channel", f"{channel} reads as {kind}")


def _capacitances(plan: Plan, readings: dict[str, tuple[SpotImpedance, float]]) -> Iterator[CheckResult]:
    planned_nf = {sensor.name: sensor.capacitance_nf for sensor in plan.sensors if sensor.capacitance_nf}
    found_nf = {name: spot.capacitance_nf for name, (spot, _) in readings.items()}
    for name, (spot, stray_nf) in readings.items():
        subject, text = f"sensor {name}", f"{spot.capacitance_nf:.3g} nF"
        others_nf = [value for other, value in found_nf.items() if other != name and value > 0]
        if problem := capacitance_problem(spot, planned_nf.get(name), stray_nf, planned_nf):
            yield CheckResult("FAILED", subject, problem)
        elif name not in planned_nf and _is_like_a_pair(spot.capacitance_nf, others_nf):
            yield CheckResult("warning", subject, f"{text}, like two patches in parallel.")
        else:
            yield CheckResult("ok", subject, text)


def _compensation(state: dict[str, Any]) -> CheckResult:
    words = {key.replace("_", " "): _ON_OFF.get(str(value), value) for key, value in state.items()}
    text = ", ".join(f"{key} {value}" for key, value in words.items()) or "none"
    if state.get("frequencies") == "USER" and any(state.get(kind) for kind in ("open", "short", "load")):
        advice = "It holds only for the sweep that it was taken on. Take it again at the fixed frequencies."
        return CheckResult("warning", "compensation", f"{text}. {advice}")
    return CheckResult("ok", "compensation", text)


def _is_like_a_pair(found_nf: float, others_nf: list[float]) -> bool:
    """Unlike any other patch, yet close to the sum of two."""
    if any(abs(found_nf / other_nf - 1) < _SAME_TYPE for other_nf in others_nf):
        return False
    return any(abs(found_nf / sum(pair) - 1) < _NEAR_THE_SUM for pair in combinations(others_nf, 2))
