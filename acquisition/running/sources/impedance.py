"""Sweeps of each patch, through an analyzer and perhaps a switch."""

import functools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ....instruments import Analyzer, Spectrum, Switch, analyzer_class, switch_class
from ...looks import Mask, Reals
from ...plans import Durations, Plan, Stage, expected_durations, look_shape
from ...storage import STOPPED, Ledger
from ..bench import Bench
from ..dialogue import Choice, Prompt
from .look_points import look_points
from .patch_checks import check_patches
from .patches import Appearance, PatchMemory, SpotImpedance, verify_fixture, verify_open_circuit
from .source import Attempt, CheckResult, Source, SuspectSensorError, Task, active_sensors

# Before this share of a sweep, its pace says less than the estimate does.
_SHARE_THAT_SHOWS_PACE = 0.02


class ImpedanceSource(Source):
    name = "impedance"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._settings = plan.sweep_settings
        self._channels = {sensor.name: sensor.channel or 0 for sensor in plan.sensors}
        self._shapes = functools.cache(functools.partial(look_shape, plan))
        self._has_looked = False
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

        yield from check_patches(self.plan, *self._instruments(bench), connect_by_hand, self.surveys)

    def expected_task_s(self) -> float:
        return self._pace.sweep_s

    @functools.cached_property
    def _pace(self) -> Durations:
        """As estimated, until it is measured."""
        return expected_durations(self.plan)

    def duration_s(self, task: Task) -> float:
        return (task.is_look and self._pace.look_s) or self._pace.sweep_s

    def stage_s(self, stage: Stage) -> float:
        return self._patch_count(stage) * self._pace.of_patch(stage)

    def task_count(self, stage: Stage) -> int:
        return self._patch_count(stage) * stage.sweep_repeats * (2 if stage.mode == "quick-first" else 1)

    def _patch_count(self, stage: Stage) -> int:
        return len(self._channels.keys() & stage.renews if stage.renews else self._channels)

    @property
    def task_bytes(self) -> float:
        return 16 * self._mean_points

    def is_baseline(self, stage: Stage, ledger: Ledger) -> bool:
        # The disk says, since a planned baseline may have been skipped.
        return any(ledger.is_baseline(stage.name, name) for name in self._patches(stage, ledger))

    def tasks(self, stage: Stage, ledger: Ledger) -> list[Task]:
        names = self._patches(stage, ledger)
        by_patch = {name: self._patch_tasks(name, stage, ledger) for name in names}
        tasks = [task for own in by_patch.values() for task in own]
        if switch := self.plan.switch:
            # Round by round, so that each patch's repeats span the time and temperature of the whole step.
            tasks.sort(key=lambda task: task.repeat)
            if switch.open_channel is not None and self.is_baseline(stage, ledger):
                tasks[:0] = [Task(self, name, 0, f"the {name} channel", True) for name in ("open", "short")]
        planned = names if stage.mode == "quick-first" else ()
        order = ledger.course.full_sweeps.get(stage.name, (0, planned))[1]
        return tasks + [
            replace(task, is_look=False, is_follow_up=True, is_optional=True)
            for name in order
            for task in by_patch.get(name, ())
            if self._is_followed_up(task, stage, ledger)
        ]

    def follow_ups(self, stage: Stage, ledger: Ledger) -> list[str]:
        if stage.mode == "full":
            return []
        chosen_at = ledger.course.full_sweeps.get(stage.name, (-1, ()))[0]
        looks = [
            sweep
            for name in self._patches(stage, ledger)
            for task in self._patch_tasks(name, stage, ledger)
            if self._is_followed_up(task, stage, ledger)
            and (sweep := ledger.sweeps.get((stage.name, name, task.repeat)))
            and not sweep.is_whole
        ]
        is_decided = all(look.sequence < chosen_at for look in looks)
        return [] if is_decided else list(dict.fromkeys(look.sensor for look in looks))

    def _patch_tasks(self, name: str, stage: Stage, ledger: Ledger) -> list[Task]:
        """Without the full sweeps that follow quick looks."""
        is_baseline = ledger.is_baseline(stage.name, name)
        count = stage.sweeps.count(is_baseline) + ledger.course.confirmations[stage.name, name]
        tasks = [Task(self, name, repeat, f"sensor {name}") for repeat in range(count)]
        if stage.mode != "full" and self._shapes(name):
            # A short baseline's whole sweeps are the first and, if there are more, spread to the last.
            wholes = np.linspace(0, count - 1, self._pace.baseline_full_sweeps if is_baseline else 0).round()
            fewest = stage.sweeps.fewest_in_baseline if is_baseline else count
            tasks = [
                replace(task, is_look=task.repeat not in wholes, is_optional=task.repeat >= fewest)
                for task in tasks
            ]
        if is_baseline and stage.name in ledger.course.cut_short:
            fewest = stage.sweeps.fewest_in_baseline
            return [t for t in tasks if t.repeat < fewest or (stage.name, name, t.repeat) in ledger.sweeps]
        return tasks

    def _is_followed_up(self, task: Task, stage: Stage, ledger: Ledger) -> bool:
        is_open = stage.name not in ledger.course.cut_short
        return task.is_look and is_open and not ledger.is_baseline(stage.name, task.sensor)

    def saved_at(self, task: Task, step: str, ledger: Ledger) -> int | None:
        if task.is_fixture:
            return ledger.fixtures.get((step, task.sensor), {}).get("sequence")
        sweep = ledger.sweeps.get((step, task.sensor, task.repeat))
        return sweep.sequence if sweep and (sweep.is_whole or task.is_look) else None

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
        spot = SpotImpedance.read(analyzer, self._settings.level_v)
        problem = None if attempt.is_trusted else memory.problem_before(name, spot, stray_nf, analyzer)
        # With nobody to ask, a suspect sweep is taken all the same, and can be accepted later.
        if problem and not stage.every_s:
            raise SuspectSensorError(name, problem)
        grid_hz, is_measured = self.plan.frequency_hz(name), self._look_points(attempt)
        spectrum = self._sweep(analyzer, attempt, grid_hz, is_measured)
        if switch:
            switch.confirm(self._channels[name])
        seen = Appearance.of(grid_hz, spectrum.impedance_ohm, is_measured)
        problem = problem or memory.problem_after(name, seen, spot)
        source = _source_of(spectrum, analyzer) | {"capacitance_nf": spot.capacitance_nf}
        if bands_hz := self.plan.bands_hz(name):
            source["bands_hz"] = [list(band) for band in bands_hz]
        sequence = _save(
            attempt, spectrum, source, grid_hz, is_measured, problem and f"Sensor {name} {problem}"
        )
        if problem:
            raise SuspectSensorError(name, f"{problem} The sweep was set aside.", sequence)
        attempt.interaction.attendant.saved(stage.name, name, attempt.task.repeat)
        memory.remember(name, seen, source)
        self._take_pace(name, is_measured is not None, time.monotonic() - started_s)

    def _look_points(self, attempt: Attempt) -> Mask | None:
        name, writer = attempt.task.sensor, attempt.writer
        shape = self._shapes(name) if attempt.task.is_look else None
        return shape and look_points(writer.run, writer.ledger, attempt.stage.name, name, shape)

    def _take_pace(self, name: str, is_look: bool, took_s: float) -> None:
        """The patches' mean follows from one patch's time, by their numbers of points."""
        took_s *= self._mean_points / self.plan.frequency_hz(name).size
        if is_look:
            self._pace, self._has_looked = replace(self._pace, look_s=took_s), True
        else:
            look_s = self._pace.look_s
            if look_s and not self._has_looked:
                look_s *= took_s / self._pace.sweep_s
            self._pace = replace(self._pace, sweep_s=took_s, look_s=look_s)

    @functools.cached_property
    def _mean_points(self) -> float:
        return float(np.mean([self.plan.frequency_hz(name).size for name in self._channels]))

    def _sweep_fixture(self, attempt: Attempt) -> None:
        switch, analyzer = self._instruments(attempt.bench)
        if switch:
            channel = verify_fixture(analyzer, switch, self.plan, attempt.task.sensor)
            spectrum = self._sweep(analyzer, attempt, self._settings.frequency_hz)
            switch.confirm(channel)
            _save(attempt, spectrum, _source_of(spectrum, analyzer), spectrum.frequency_hz)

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

    def _sweep(
        self, analyzer: Analyzer, attempt: Attempt, grid_hz: Reals, is_measured: Mask | None = None
    ) -> Spectrum:
        settings, started_s = self._settings, time.monotonic()
        frequency_hz = grid_hz if is_measured is None else grid_hz[is_measured]

        def on_progress(partial: Spectrum) -> None:
            share, elapsed_s = partial.frequency_hz.size / frequency_hz.size, time.monotonic() - started_s
            whole_s = elapsed_s / share if share > _SHARE_THAT_SHOWS_PACE else self.duration_s(attempt.task)
            try:
                is_shown = attempt.report(share, whole_s)
            except Exception:
                # The operator has cut it short.
                if not attempt.task.is_fixture:
                    source, so_far = _source_of(partial, analyzer), np.isin(grid_hz, partial.frequency_hz)
                    _save(attempt, partial, source, grid_hz, so_far, STOPPED)
                raise
            if is_shown:
                points = np.array([partial.frequency_hz, partial.impedance_ohm])
                attempt.interaction.link.publish_partial(points)

        return analyzer.sweep(frequency_hz, settings.level_v, settings.precision, on_progress)


def _source_of(spectrum: Spectrum, analyzer: Analyzer) -> dict[str, Any]:
    return {"analyzer": analyzer.identity, "settings": spectrum.settings}


def _save(
    attempt: Attempt,
    spectrum: Spectrum,
    source: dict[str, Any],
    grid_hz: Reals,
    is_measured: Mask | None = None,
    set_aside: str | None = None,
) -> int:
    impedance_ohm = spectrum.impedance_ohm
    return attempt.writer.add_sweep(
        attempt.task.sensor,
        attempt.stage.name,
        attempt.task.repeat,
        grid_hz,
        {"resistance_ohm": np.real(impedance_ohm), "reactance_ohm": np.imag(impedance_ohm)},
        time_utc=attempt.bench.site.now_utc(),
        source=source,
        set_aside=set_aside,
        fixture=attempt.task.is_fixture,
        is_measured=is_measured,
    )
