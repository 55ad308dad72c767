"""What a run should hold after each act of the random walk. It shares no code with the product."""

import unicodedata
from dataclasses import dataclass, field

NAMES = [
    "a",
    "A",
    "b c",
    "B  c",
    "short",
    "open",
    "../x",
    ".",
    "a/b",
    "%2F",
    "é",
    "e\u0301",
    "=1+1",
    "梁",
    "0",
]
NAMES += ["x" * 64, "y" * 65, "two\nlines", "<b>", "baseline-2", "NaN", "~", 'q"\\']
ACCELEROMETERS = ["deck", "pier/1"]
BASELINE_REPEATS = {"full": 2, "quick-first": 4, "quick": 4}


def key(name):
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


def is_free(name, taken):
    return len(name) <= 64 and "\n" not in name and key(name) not in map(key, taken)


@dataclass
class ModelStep:
    name: str
    load_kn: float | None = None
    held: bool = False
    renews: list = field(default_factory=list)
    is_planned: bool = False
    reached_kn: float | None = None
    # The load that it is compared under; None is unloaded.
    under: float | None = None
    follows_a_closed_step: bool = False


class Model:
    """Each act returns whether it is allowed, and takes effect only then."""

    def __init__(self, rng, mode):
        self.mode = mode
        self.patches = []
        while len(self.patches) < 3:
            name = rng.choice(NAMES)
            self.patches += [name] * is_free(name, self.patches)
        self.planned = [ModelStep("first", is_planned=True)] + [
            ModelStep(f"load {n}", rng.choice([10, 20]), rng.random() < 0.4, is_planned=True)
            for n in range(5)
        ]
        self.renewals, self.added, self.steps, self.notes = [], [], [], []
        self.dropped, self.retired, self.recorded = set(), set(), set()
        # The sequence and the first value of each, by (step, patch, repeat).
        self.sweeps = {}
        self.is_closed = False
        # The sequences of quick looks; steps that were cut short; and steps with a retake or a skip.
        self.looks, self.cut_short, self.disturbed = set(), set(), set()
        self.ended_at, self.has_undone = set(), False

    @property
    def known(self):
        return self.renewals + self.added + self.planned

    @property
    def upcoming(self):
        return [step for step in self.known if step not in self.steps and step.name not in self.dropped]

    def begin(self):
        step, before = self.upcoming[0], self.steps[-1].under if self.steps else None
        step.under = (step.load_kn or before or "unknown") if step.held else None
        self.steps.append(step)
        self.retired -= set(step.renews)
        step.follows_a_closed_step, self.is_closed, self.has_undone = self.is_closed, False, False

    def undo(self):
        step = self.steps.pop()
        self.sweeps = {key: value for key, value in self.sweeps.items() if key[0] != step.name}
        self.recorded = {key for key in self.recorded if key[0] != step.name}
        self.cut_short.discard(step.name)
        self.dropped |= {step.name} & self.ended_at
        step.reached_kn, self.is_closed, self.has_undone = None, step.follows_a_closed_step, step.name
        again = "" if step.name in self.ended_at else ", and ask for that step again"
        return f"Set aside all that was measured as step {step.name}{again}? Nothing is deleted."

    def is_measured(self, sensor):
        idle = self.retired.union(*(step.renews for step in self.upcoming))
        return sensor not in idle and sensor in (self.steps[-1].renews or [sensor]) and not self.is_closed

    def baseline_of(self, step, patch):
        first = step
        for earlier in reversed(self.steps[: self.steps.index(step) + 1]):
            if earlier.under == step.under and any(k[:2] == (earlier.name, patch) for k in self.sweeps):
                first = earlier
            if patch in earlier.renews:
                break
        return first

    def lacking(self):
        found = {(step.name, None) for step in self.planned if step.name in self.dropped}
        for step in self.steps:
            for sensor in step.renews or self.patches + ACCELEROMETERS:
                count = 3 if step.name in self.cut_short else BASELINE_REPEATS[self.mode]
                count = count if self.baseline_of(step, sensor) is step else 1
                is_swept = all((step.name, sensor, repeat) in self.sweeps for repeat in range(count))
                if not (is_swept or (step.name, sensor) in self.recorded):
                    found.add((step.name, sensor))
        return found

    def note(self, notes):
        self.notes.append(f"Note: {notes}")
        return True

    def retire(self, sensor):
        self.retired.add(sensor)
        return True

    def restore(self, name):
        group = self.retired if name in self.retired else self.dropped
        return name in group and not group.remove(name)

    def retake(self, sensor):
        self.disturbed.update(step.name for step in self.steps[-1:])
        return bool(self.steps) and self.is_measured(sensor)

    def baseline(self, sensor):
        if not self.steps:
            return False
        sensors = [sensor] if sensor in self.patches else list({sensor, *set(ACCELEROMETERS) - self.retired})
        names = (f"baseline-{n}" for n in range(2, 99))
        name = next(name for name in names if is_free(name, [step.name for step in self.known]))
        self.renewals.append(ModelStep(name, held=self.steps[-1].held and not self.is_closed, renews=sensors))
        return True

    def add(self, name, load_kn, hold):
        if not (self.steps and is_free(name, [step.name for step in self.known])):
            return False
        self.added.append(ModelStep(name, float(load_kn), hold == "yes"))
        return True

    def end(self):
        self.dropped |= {step.name for step in self.upcoming}
        self.ended_at.add(self.steps[-1].name)
        self.is_closed = True
        return True

    def correct(self, step, reached_load_kn):
        found = [each for each in self.steps if each.name == step]
        for each in found:
            each.reached_kn = float(reached_load_kn)
        return bool(found)

    def swap(self, sensor, other, step):
        swept = {patch for _, patch, _ in self.sweeps}
        if sensor == other or not {sensor, other} <= swept:
            return False
        self._relabel({sensor: other, other: sensor}, step)
        return True

    def rename(self, sensor, name):
        if name == sensor or not is_free(name, {*self.patches, *ACCELEROMETERS} - {sensor}):
            return False
        self.patches[self.patches.index(sensor)] = name
        self.retired = {name if each == sensor else each for each in self.retired}
        self._relabel({sensor: name}, "")
        return True

    def _relabel(self, names, only_step):
        self.sweeps = {
            (step, names.get(patch, patch) if only_step in ("", step) else patch, repeat): value
            for (step, patch, repeat), value in self.sweeps.items()
        }
        for step in [] if only_step else self.renewals:
            step.renews = [names.get(name, name) for name in step.renews]
