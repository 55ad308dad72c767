"""What the operator has decided about the course of a test, folded from its log."""

from collections import Counter
from dataclasses import replace
from typing import Any

from .. import events
from ..records import Entry


class OperatorDecisions:
    """Sensors go by their present names."""

    def __init__(self) -> None:
        self.added: list[dict[str, Any]] = []
        self.renewals: dict[str, events.BaselineRequested] = {}
        # Planned steps that were skipped, and steps whose state the specimen has left early.
        self.dropped: set[str] = set()
        self.closed: set[str] = set()
        self.reviewed: set[str] = set()
        # By (step, sensor, repeat); a repeat of None stands for all.
        self.skipped: set[tuple[str, str, int | None]] = set()
        self.skipped_fixtures: set[tuple[str, str]] = set()
        # The sequence of the newest request, by (step, sensor, repeat), and of the newest fault.
        self.retakes: dict[tuple[str, str, int], int] = {}
        self.faults: dict[tuple[str, str], int] = {}
        self.confirmations: Counter[tuple[str, str]] = Counter()
        # By step: the sequence of the newest choice of full sweeps, and its patches.
        self.full_sweeps: dict[str, tuple[int, tuple[str, ...]]] = {}
        self.cut_short: set[str] = set()
        self.was_stopped = False

    def is_skipped(self, step: str, sensor: str, repeat: int) -> bool:
        return (step, sensor, None) in self.skipped or (step, sensor, repeat) in self.skipped

    def take(self, entry: Entry) -> None:
        self._take_of_steps(entry.event)
        self._take_of_measurements(entry.event, entry.sequence)
        match entry.event:
            case events.FullSweepsChosen(step, sensors):
                self.full_sweeps[step] = entry.sequence, sensors
            case events.WentOn(step):
                self.cut_short.add(step)

    def _take_of_steps(self, event: events.Event) -> None:
        match event:
            case events.StepAdded():
                self.added.append(event.step)
            case events.BaselineRequested():
                self.renewals[event.name] = event
            case events.StepsSkipped():
                self.dropped.update(event.steps)
            case events.StepsRestored():
                self.dropped.difference_update(event.steps)
            case events.EndedEarly():
                self.dropped.update(event.steps)
                self.closed.add(event.closes)
            case events.StepUndone():
                self.closed.difference_update(event.steps)
                self.dropped.update(event.dropped)
            case events.StateChanged():
                self.closed.add(event.closes)
            case events.Reviewed():
                self.reviewed.add(event.step)
            case events.RunnerBegan() | events.Stopped():
                self.was_stopped = isinstance(event, events.Stopped)

    def _take_of_measurements(self, event: events.Event, sequence: int) -> None:
        match event:
            case events.Skipped(step, sensor, repeat, fixture):
                if not fixture:
                    self.skipped.add((step, sensor, repeat))
                if fixture is not False:
                    self.skipped_fixtures.add((step, sensor))
            case events.Faulted(str(step), str(sensor)) if not event.fixture:
                self.faults[step, sensor] = sequence
            case events.RetakeRequested(step, tasks):
                self.reviewed.discard(step)
                for sensor, repeat in tasks:
                    self.skipped -= {(step, sensor, None), (step, sensor, repeat)}
                    self.retakes[step, sensor, repeat] = sequence
            case events.ConfirmationRequested(step, sensors):
                self.confirmations.update((step, sensor) for sensor in sensors)
            case events.Renamed(old, new):
                self._relabel({old: new})
            case events.Swapped(first, second, None):
                self._relabel({first: second, second: first})

    def _relabel(self, names: dict[str, str]) -> None:
        def now(sensor: str) -> str:
            return names.get(sensor, sensor)

        self.renewals = {k: replace(r, sensors=tuple(map(now, r.sensors))) for k, r in self.renewals.items()}
        self.full_sweeps = {k: (at, tuple(map(now, each))) for k, (at, each) in self.full_sweeps.items()}
        self.skipped = {(step, now(sensor), repeat) for step, sensor, repeat in self.skipped}
        self.retakes = {(step, now(s), repeat): at for (step, s, repeat), at in self.retakes.items()}
        self.faults = {(step, now(sensor)): at for (step, sensor), at in self.faults.items()}
        self.confirmations = Counter((step, now(sensor)) for step, sensor in self.confirmations.elements())
