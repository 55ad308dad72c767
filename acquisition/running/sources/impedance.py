"""Sweeps of each patch, through an analyzer and perhaps a switch."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ....instruments import Analyzer, Spectrum, Switch, analyzer_class, switch_class
from ...plans import Plan, Stage, expected_durations
from ...storage import Ledger
from ..bench import Bench
from ..dialogue import Choice, Prompt
from .patch_checks import check_patches
from .patches import PatchMemory, Spot, verify_fixture, verify_open_circuit
from .source import Attempt, CheckResult, Source, SuspectSensorError, Task, active_sensors

# Before this share of a sweep, its pace says less than the estimate does.
_SHARE_THAT_SHOWS_PACE = 0.02


class ImpedanceSource(Source):
    name = "impedance"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._settings = plan.sweep_settings
        self._channels = {sensor.name: sensor.channel or 0 for sensor in plan.sensors}
        self._memory: PatchMemory | None = None
        self._leads_on = plan.sensors[0].name if len(plan.sensors) == 1 else None

    @staticmethod
    def is_in(plan: Plan) -> bool:
        return plan.sweep is not None

    def check(self, bench: Bench, have_leads_moved: Callable[[str], bool]) -> Iterator[CheckResult]:
        def connect_by_hand(name: str) -> bool:
            if is_connected := bench.site.simulated or name == self._leads_on or have_leads_moved(name):
                bench.site.leads_moved(name)
            return is_connected

        yield from check_patches(self.plan, *self._instruments(bench), connect_by_hand)

    def expected_task_s(self) -> float:
        return expected_durations(self.plan).sweep_s

    def task_count(self, stage: Stage) -> int:
        patches = self._channels.keys() & stage.renews if stage.renews else self._channels
        return stage.sweep_repeats * len(patches)

    @property
    def task_bytes(self) -> float:
        return 16 * self._settings.frequency_hz.size

    def is_baseline(self, stage: Stage, ledger: Ledger) -> bool:
        # The disk says, since a planned baseline may have been skipped.
        return any(ledger.is_baseline(stage.name, name) for name in self._patches(stage, ledger))

    def tasks(self, stage: Stage, ledger: Ledger) -> list[Task]:
        tasks = []
        for name in self._patches(stage, ledger):
            count = stage.sweeps.count(ledger.is_baseline(stage.name, name))
            count += ledger.course.confirmations[stage.name, name]
            tasks += [Task(self, name, repeat, f"sensor {name}") for repeat in range(count)]
        if switch := self.plan.switch:
            # Round by round, so that each patch's repeats span the time and temperature of the whole step.
            tasks.sort(key=lambda task: task.repeat)
            if switch.open_channel is not None and self.is_baseline(stage, ledger):
                tasks[:0] = [Task(self, name, 0, f"the {name} channel", True) for name in ("open", "short")]
        return tasks

    def saved_at(self, task: Task, step: str, ledger: Ledger) -> int | None:
        if task.is_fixture:
            return ledger.fixtures.get((step, task.sensor), {}).get("sequence")
        sweep = ledger.sweeps.get((step, task.sensor, task.repeat))
        return sweep and sweep.sequence

    def connect(self, bench: Bench) -> None:
        self._instruments(bench)

    def step_began(self, stage: Stage, bench: Bench) -> None:
        if stage.renews:
            # The analyzer may have been replaced or compensated anew.
            bench.close("analyzer")

    def reconsider(self) -> None:
        self._memory = None

    def measure(self, attempt: Attempt) -> None:
        if attempt.task.is_fixture:
            self._sweep_fixture(attempt)
        else:
            self._sweep_patch(attempt)

    def rest(self, bench: Bench) -> None:
        """Disconnects the patches, whose charge under load can harm the analyzer."""
        if switch := bench.opened("switch"):
            switch.open_all()

    def _patches(self, stage: Stage, ledger: Ledger) -> list[str]:
        return active_sensors(self._channels, stage, ledger) if stage.sweep_repeats else []

    def _instruments(self, bench: Bench) -> tuple[Switch | None, Analyzer]:
        """The switch comes first, since opening it opens all of its channels."""
        plan, switch = self.plan, None
        if plan.switch:
            switch = bench.connect("switch", switch_class, plan.switch, channels=plan.switch_channels)
        return switch, bench.connect("analyzer", analyzer_class, plan.analyzer_settings)

    def _sweep_patch(self, attempt: Attempt) -> None:
        name, stage, memory = attempt.task.sensor, attempt.stage, self._patch_memory(attempt)
        switch, analyzer = self._instruments(attempt.bench)
        if switch is None:
            self._have_leads_moved(attempt)
        started_s, stray_nf = time.monotonic(), 0.0
        if switch:
            stray_nf = verify_open_circuit(analyzer, switch, self.plan)
            switch.select(self._channels[name])
        spot = Spot.read(analyzer, self._settings.level_v)
        problem = None if attempt.is_trusted else memory.problem_before(name, spot, stray_nf, analyzer)
        # With nobody to ask, a suspect sweep is taken all the same, and can be accepted later.
        if problem and not stage.every_s:
            raise SuspectSensorError(name, problem)
        spectrum = self._sweep(analyzer, attempt)
        if switch:
            switch.confirm(self._channels[name])
        problem = problem or memory.problem_after(name, spectrum.frequency_hz, spectrum.impedance_ohm, spot)
        source = _source_of(spectrum, analyzer) | {"capacitance_nf": spot.capacitance_nf}
        sequence = _save(attempt, spectrum, source, set_aside=problem and f"Sensor {name} {problem}")
        if problem:
            raise SuspectSensorError(name, f"{problem} The sweep was set aside.", sequence)
        attempt.interaction.attendant.saved(stage.name, name, attempt.task.repeat)
        memory.remember(name, spectrum.frequency_hz, spectrum.impedance_ohm, source)
        self.task_s = time.monotonic() - started_s

    def _sweep_fixture(self, attempt: Attempt) -> None:
        switch, analyzer = self._instruments(attempt.bench)
        if switch:
            channel = verify_fixture(analyzer, switch, self.plan, attempt.task.sensor)
            spectrum = self._sweep(analyzer, attempt)
            switch.confirm(channel)
            _save(attempt, spectrum, _source_of(spectrum, analyzer))

    def _patch_memory(self, attempt: Attempt) -> PatchMemory:
        self._memory = self._memory or PatchMemory(attempt.writer.run, self.plan)
        for name in attempt.stage.renews:
            if (attempt.stage.name, name, 0) not in attempt.writer.ledger.sweeps:
                self._memory.forget(name)
        return self._memory

    def _have_leads_moved(self, attempt: Attempt) -> None:
        name, site = attempt.task.sensor, attempt.bench.site
        if self._leads_on != name:
            self._leads_on = None
            text = f"Connect the analyzer's leads to sensor {name}."
            prompt = Prompt("leads", text, (Choice("connected", "Connected"),))
            attempt.interaction.ask(prompt, assumable=site.simulated)
            self._leads_on = name
        site.leads_moved(name)

    def _sweep(self, analyzer: Analyzer, attempt: Attempt) -> Spectrum:
        settings, started_s = self._settings, time.monotonic()
        frequency_hz = settings.frequency_hz

        def on_progress(partial: Spectrum) -> None:
            share, elapsed_s = partial.frequency_hz.size / frequency_hz.size, time.monotonic() - started_s
            if attempt.report(share, elapsed_s / share if share > _SHARE_THAT_SHOWS_PACE else self.task_s):
                points = np.array([partial.frequency_hz, partial.impedance_ohm])
                attempt.interaction.link.publish_partial(points)

        return analyzer.sweep(frequency_hz, settings.level_v, settings.precision, on_progress)


def _source_of(spectrum: Spectrum, analyzer: Analyzer) -> dict[str, Any]:
    return {"analyzer": analyzer.identity, "settings": spectrum.settings}


def _save(attempt: Attempt, spectrum: Spectrum, source: dict[str, Any], set_aside: str | None = None) -> int:
    impedance_ohm = spectrum.impedance_ohm
    return attempt.writer.add_sweep(
        attempt.task.sensor,
        attempt.stage.name,
        attempt.task.repeat,
        spectrum.frequency_hz,
        {"resistance_ohm": np.real(impedance_ohm), "reactance_ohm": np.imag(impedance_ohm)},
        time_utc=attempt.bench.site.now_utc(),
        source=source,
        set_aside=set_aside,
        fixture=attempt.task.is_fixture,
    )
