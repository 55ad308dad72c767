"""Everything that can be verified before loading starts."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...instruments import InstrumentError
from ..plans import Plan, sentence_of_durations, stages_of, unjudged_loading
from .bench import Bench, Site
from .patches import Spot, capacitance_doubt, verify_fixture, verify_open_circuit

# The parts, the run file, and the next run file while it is being written.
_COPIES_ON_DISK = 3.5
_LISTEN_S = 2.0
_SILENCE_V = 10e-6


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "FAILED"]
    subject: str
    text: str


def check_bench(
    plan: Plan,
    site: Site,
    folder: Path,
    have_leads_moved: Callable[[str], bool],
    transcript: Path | None = None,
) -> Iterator[Finding]:
    """`have_leads_moved` is for a bench with no switch; it says whether that patch is now connected."""
    yield Finding("ok", "plan", sentence_of_durations(plan))
    if warning := unjudged_loading(plan):
        yield Finding("warning", "plan", warning)
    yield _disk("disk", folder, plan)
    if plan.mirror:
        yield _disk("mirror", folder / plan.mirror, plan)
    identities: list[Finding] = []

    def connected(role: str, identity: str, is_simulated: bool) -> None:
        is_surprise = is_simulated and not site.simulated
        identities.append(
            Finding("warning" if is_surprise else "ok", role, identity + " (simulated)" * is_simulated)
        )

    with Bench(plan, None, site, connected, transcript) as bench:
        checks = [("impedance", _patches(plan, bench, site, have_leads_moved))] if plan.sensors else []
        checks += [("vibration", _accelerometers(plan, bench))] if plan.daq else []
        for subject, findings in checks:
            found = []
            try:
                found.extend(findings)
            except InstrumentError as error:
                found.append(Finding("FAILED", subject, str(error)))
            yield from identities + found
            identities.clear()


def _disk(subject: str, folder: Path, plan: Plan) -> Finding:
    stages = stages_of(plan)
    size = 0.0
    if plan.sweep:
        size += (
            sum(stage.sweep_repeats for stage in stages)
            * len(plan.sensors)
            * plan.sweep.frequency_hz.size
            * 16
        )
    if plan.daq:
        samples = plan.daq.duration_s * plan.daq.sample_rate_hz * len(plan.accelerometers)
        size += sum(stage.recording_repeats for stage in stages) * samples * 4
    try:
        nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
        free, needed = shutil.disk_usage(nearest).free, size * _COPIES_ON_DISK
    except (OSError, StopIteration):
        return Finding(
            "FAILED", subject, f"{folder} cannot be written to. Connect its disk, or choose another folder."
        )
    text = f"{free / 1e9:.1f} GB free in {nearest}; the test needs up to {needed / 1e9:.2f} GB."
    return Finding("ok" if free > needed else "FAILED", subject, text)


def _patches(
    plan: Plan, bench: Bench, site: Site, have_leads_moved: Callable[[str], bool]
) -> Iterator[Finding]:
    switch, analyzer = bench.switch, bench.analyzer
    yield _compensation(analyzer.compensation())
    readings: dict[str, tuple[Spot, float]] = {}
    for sensor in plan.sensors:
        stray_nf = 0.0
        if switch:
            stray_nf = verify_open_circuit(analyzer, switch, plan)
            switch.select(sensor.channel or 0)
        elif site.simulated or len(plan.sensors) == 1 or have_leads_moved(sensor.name):
            site.leads_moved(sensor.name)
        else:
            yield Finding("warning", f"sensor {sensor.name}", "not checked: somebody has to connect it.")
            continue
        readings[sensor.name] = (Spot.read(analyzer, plan.sweep_settings.level_v), stray_nf)

    planned_nf = {sensor.name: sensor.capacitance_nf for sensor in plan.sensors if sensor.capacitance_nf}
    found_nf = {name: spot.capacitance_nf for name, (spot, _) in readings.items()}
    for name, (spot, stray_nf) in readings.items():
        others_nf = [value for other, value in found_nf.items() if other != name and value > 0]
        if doubt := capacitance_doubt(spot, planned_nf.get(name), stray_nf, planned_nf):
            yield Finding("FAILED", f"sensor {name}", doubt)
        elif name not in planned_nf and _is_like_a_pair(spot.capacitance_nf, others_nf):
            yield Finding(
                "warning", f"sensor {name}", f"{spot.capacitance_nf:.3g} nF, like two patches in parallel."
            )
        else:
            yield Finding("ok", f"sensor {name}", f"{spot.capacitance_nf:.3g} nF")
    if switch:
        yield Finding("ok", "all channels open", f"{verify_open_circuit(analyzer, switch, plan):.2g} nF")
        for kind in ("open", "short") if plan.switch and plan.switch.open_channel is not None else ():
            yield Finding(
                "ok", f"{kind} channel", f"{verify_fixture(analyzer, switch, plan, kind)} reads as {kind}"
            )


def _compensation(state: dict[str, Any]) -> Finding:
    text = ", ".join(f"{key} {value}" for key, value in state.items()) or "none"
    if state.get("frequencies") == "USER" and any(state.get(kind) for kind in ("open", "short", "load")):
        advice = "It holds only for the sweep that it was taken on. Take it again at the fixed frequencies."
        return Finding("warning", "compensation", f"{text}. {advice}")
    return Finding("ok", "compensation", text)


def _is_like_a_pair(found_nf: float, others_nf: list[float]) -> bool:
    """Unlike any other patch, yet close to the sum of two."""
    if any(abs(found_nf / other_nf - 1) < 0.25 for other_nf in others_nf):
        return False
    return any(abs(found_nf / (first + second) - 1) < 0.15 for first, second in combinations(others_nf, 2))


def _accelerometers(plan: Plan, bench: Bench) -> Iterator[Finding]:
    daq = bench.daq([sensor.name for sensor in plan.accelerometers])
    yield Finding("ok", "sample rate", f"{daq.sample_rate_hz:g} Hz")
    with contextlib.closing(daq.record(_LISTEN_S)) as stream:
        blocks = list(stream)
    levels_g = np.concatenate([block.samples_g for block in blocks], axis=1).std(axis=1)
    for sensor, level_g in zip(daq.accelerometers, levels_g, strict=True):
        subject, text = f"accelerometer {sensor.name}", f"{level_g:.2g} g rms"
        if any(sensor.name in block.clipped for block in blocks):
            yield Finding("FAILED", subject, f"{text}, and it clips. Check its lead and the gain.")
        elif level_g * sensor.volts_per_g < _SILENCE_V or level_g < 0.03 * levels_g.max():
            yield Finding(
                "warning",
                subject,
                f"{text}, which is next to no signal. Tap the specimen and check its lead.",
            )
        else:
            yield Finding("ok", subject, text)
